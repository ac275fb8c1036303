"""How fast the Author page answers in Chromium: a long pipeline, and a large factory."""

import json
import os
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.race import Verdict
from benchmarks.serving import serving
from tests.support.servers.launch import ProgramMissing

Json = dict[str, Any]

TIMES = 5
LAYERS, IN_A_LAYER = 20, 6
SERVICES, PIPELINES = 50, 650

# Both give the seconds up to the frame after the one in which the result was there.
_PRESS = """async ([button, result]) => {
  const began = performance.now();
  document.querySelector(button).click();
  do await new Promise(requestAnimationFrame); while (!document.querySelector(result));
  await new Promise(requestAnimationFrame);
  return (performance.now() - began) / 1000;
}"""
_NOTE_LOAD = """addEventListener("load", () => {
  window.shownAt = new Promise((done) => requestAnimationFrame(() =>
    requestAnimationFrame(() => done(performance.now() / 1000))));
})"""


def run(scratch: Path) -> list[Verdict]:
    print(f"\nStudio (load average {os.getloadavg()[0]:.1f})")
    long, large = scratch / "long", scratch / "large"
    _write_long_pipeline(long)
    _write_large_factory(large)
    with _author(long, "Long") as page:
        words = f"Studio, {LAYERS * IN_A_LAYER} activities"
        verdicts = [
            _judge(f"{words}: s to open", lambda: _open(page), 1),
            _judge(f"{words}: s to Debug's first status", lambda: _debug(page), 0.5),
            _judge(f"{words}: s for an edit", lambda: _edit(page), 1),
        ]
    with _author(large, "Load0") as page:
        words = f"Studio, {len(list(large.glob('*/*.json'))):,} resources"
        return [
            *verdicts,
            _judge(f"{words}: s to open one", lambda: _open(page), 1),
            _judge(f"{words}: s for an edit", lambda: _edit(page), 1),
            _judge(f"{words}: s to save", lambda: _save(page), 1),
            _judge(f"{words}: s to the Publish dialog", lambda: _review(page), 1),
        ]


def _judge(label: str, timed: Callable[[], float], most: float) -> Verdict:
    first, *others = (timed() for _ in range(TIMES + 1))
    print(f"  {label:56}first {first:.2f}, then", *(f"{each:.2f}" for each in others), flush=True)
    return Verdict(label, statistics.median(others), most)


def _open(page: Page) -> float:
    page.goto(page.url)
    seconds = float(page.evaluate("window.shownAt"))
    page.locator(".box").first.wait_for()
    return seconds


def _press(page: Page, button: str, result: str) -> float:
    page.wait_for_selector("#design:not([aria-busy=true])")
    return float(page.evaluate(_PRESS, [button, result]))


def _edit(page: Page) -> float:
    added = f"#box-a{page.locator('.box').count()}"
    return _press(page, "[data-adds-activity*=Wait]", added)


def _debug(page: Page) -> float:
    seconds = _press(page, "#debug", ".box[data-state]")
    page.locator("#pane-head").get_by_text("Succeeded").wait_for()
    page.locator("#close-pane").click()
    return seconds


def _save(page: Page) -> float:
    _edit(page)
    return _press(page, "#save", "json-editor:not(:state(unsaved))")


def _review(page: Page) -> float:
    seconds = _press(page, "#review", "dialog.review[open]")
    page.keyboard.press("Escape")
    page.locator("dialog.review").wait_for(state="detached")
    return seconds


@contextmanager
def _author(folder: Path, pipeline: str) -> Iterator[Page]:
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        raise ProgramMissing("Chromium is not installed. Run scripts/install-test-servers.")
    home = folder.with_name(f"{folder.name}-home")
    with serving(home, str(folder), "--local") as server, sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        for name, value in server.cookies.items():
            page.context.add_cookies([{"name": name, "value": value, "url": server.url("/")}])
        page.add_init_script(_NOTE_LOAD)
        page.goto(server.url(f"/factories/{folder.name}/author/pipeline/{pipeline}/"))
        yield page
        browser.close()


def _write_long_pipeline(folder: Path) -> None:
    """Each activity follows two of the layer before. Waits and copies take turns, by layer."""
    _write_service(folder, 0)
    (folder / "local/storage/lake0/inputs").mkdir(parents=True)
    copies = [_copy(folder, place, 0) for place in range(IN_A_LAYER)]
    activities = []
    for layer, place in product(range(LAYERS), range(IN_A_LAYER)):
        (folder / f"local/storage/lake0/inputs/{place}.csv").write_text("1\n", encoding="utf-8")
        before = [f"Step {layer - 1}-{(place + n) % IN_A_LAYER}" for n in (0, 1) if layer]
        needs = [{"activity": each, "dependencyConditions": ["Succeeded"]} for each in before]
        wait = {"type": "Wait", "typeProperties": {"waitTimeInSeconds": int(not layer)}}
        work = copies[place] if layer % 2 else wait
        activities.append({"name": f"Step {layer}-{place}", "dependsOn": needs, **work})
    _write(folder, "pipeline", "Long", {"activities": activities})


def _write_large_factory(folder: Path) -> None:
    for number in range(SERVICES):
        _write_service(folder, number)
    for number in range(PIPELINES):
        copy = {"name": "Copy", **_copy(folder, number, number % SERVICES)}
        _write(folder, "pipeline", f"Load{number}", {"activities": [copy]})


def _write_service(folder: Path, number: int) -> None:
    settings = {"connectionString": f"AccountName=lake{number};AccountKey=**********"}
    service = {"type": "AzureBlobStorage", "typeProperties": settings}
    _write(folder, "linkedService", f"Lake{number}", service)


def _copy(folder: Path, number: int, service: int) -> Json:
    """An activity with no name. Its two datasets are written."""
    sides = {"source": {"type": "DelimitedTextSource"}, "sink": {"type": "DelimitedTextSink"}}
    copy: Json = {"type": "Copy", "typeProperties": sides}
    for side in ("inputs", "outputs"):
        location = {"container": side, "fileName": f"{number}.csv"}
        dataset = {
            "type": "DelimitedText",
            "linkedServiceName": _reference("LinkedService", f"Lake{service}"),
            "typeProperties": {"location": {"type": "AzureBlobStorageLocation", **location}},
        }
        _write(folder, "dataset", f"{side}{number}", dataset)
        copy[side] = [_reference("Dataset", f"{side}{number}")]
    return copy


def _reference(kind: str, name: str) -> Json:
    return {"referenceName": name, "type": f"{kind}Reference"}


def _write(folder: Path, kind: str, name: str, properties: Json) -> None:
    (folder / kind).mkdir(parents=True, exist_ok=True)
    text = json.dumps({"name": name, "properties": properties}, indent=4)
    (folder / kind / f"{name}.json").write_text(text, encoding="utf-8")
