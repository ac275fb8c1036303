"""A server that is kept full of runs while people work in its studio."""

import json
import os
import random
import re
import statistics
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import requests

from benchmarks import factory
from benchmarks.factory import SET_VARIABLE, Json, reference_to
from benchmarks.race import Verdict
from benchmarks.serving import Person, Refused, Server, serving, variables_for

RUNS, PEOPLE, COPIES_IN_A_RUN = 200, 20, 3
MOST_GROWTH_PERCENT = 5

_FACTORY = "factories/crowd"
_STUDIO = f"/{_FACTORY}/"
_VARIABLES = {"v": {"type": "String"}}


@dataclass
class _Tally:
    seconds: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def timed(self, request: Callable[[], str]) -> str:
        began = time.perf_counter()
        reply = request()
        self.seconds.append(time.perf_counter() - began)
        return reply


def run(scratch: Path, minutes: float) -> list[Verdict]:
    home, data, tally = scratch / "home", scratch / "data", _Tally()
    _write_factory(scratch / "factory", data)
    with serving(home, HEADRACE_FILE_ROOTS=str(data)) as server:
        server.put_folder(_FACTORY, scratch / "factory")
        people = [_invite(server, home, number) for number in range(PEOPLE)]
        over = threading.Event()
        with ThreadPoolExecutor(PEOPLE + 1) as pool:
            filling = pool.submit(_keep_full, server, over)
            days = [pool.submit(_work, each, n, tally, over) for n, each in enumerate(people)]
            try:
                memory, counts = _sample(server, minutes * 60)
            finally:
                over.set()
        begun = filling.result()
        for each in days:
            each.result()
        while server.count_runs(_FACTORY, Status="InProgress"):
            time.sleep(1)
        succeeded = server.count_runs(_FACTORY, Status="Succeeded", PipelineName="Work")
        tally.errors += server.log.splitlines()
    files = len(list((data / "out").iterdir()))
    # The first fifth warms the caches up.
    fifth = len(memory) // 5
    early, late = statistics.median(memory[fifth : 2 * fifth]), statistics.median(memory[-fifth:])
    usual, slow = statistics.median(tally.seconds), statistics.quantiles(tally.seconds, n=20)[-1]
    print(f"\n{RUNS} runs and {PEOPLE} people for {minutes:g} minutes", end=" ")
    print(f"(load average {os.getloadavg()[0]:.1f})")
    print(f"  {begun:,} runs, which wrote {files:,} files")
    print(f"  {len(tally.seconds):,} requests: median {usual:.2f} s, 95% within {slow:.2f} s")
    print("  MB in each fifth:", *(f"{memory[n * fifth + fifth - 1]:.0f}" for n in range(5)))
    for error in tally.errors[:20]:
        print(f"  {error[:300]}")
    return [
        Verdict("Crowd: runs at once, the median", statistics.median(counts), RUNS, is_floor=True),
        Verdict("Crowd: refused requests, and lines in the log", len(tally.errors), 0),
        Verdict("Crowd: runs that did not succeed", begun - succeeded, 0),
        Verdict("Crowd: files too many or too few", abs(begun * COPIES_IN_A_RUN - files), 0),
        Verdict("Crowd: % growth in memory", 100 * (late / early - 1), MOST_GROWTH_PERCENT),
    ]


def _running(server: Server) -> int:
    return server.count_runs(_FACTORY, Status="InProgress", PipelineName="Work")


def _keep_full(server: Server, over: threading.Event) -> int:
    """Gives how many runs it began. It aims a tenth higher, since runs end between its looks."""
    begun = 0
    while not over.wait(0.5):
        for _ in range(RUNS + RUNS // 10 - _running(server)):
            server.call("POST", f"{_FACTORY}/pipelines/Work/createRun")
            begun += 1
    return begun


def _sample(server: Server, seconds: float) -> tuple[list[float], list[int]]:
    """The server's megabytes, and its count of runs, every few seconds."""
    memory, counts, end = [], [], time.monotonic() + seconds
    while time.monotonic() < end:
        memory.append(server.megabytes)
        counts.append(_running(server))
        time.sleep(3)
    return memory, counts


def _invite(server: Server, home: Path, number: int) -> Person:
    add = [factory.PROGRAM, "user", "add", f"person{number}", "--role", "Contributor", "--json"]
    link = json.loads(subprocess.check_output(add, env=variables_for(home)))["link"]
    return Person(server.url(urlsplit(link).path))


def _work(person: Person, number: int, tally: _Tally, over: threading.Event) -> None:
    chance = random.Random(number)

    def pause() -> None:
        over.wait(chance.uniform(1, 5))

    while not over.is_set():
        try:
            chance.choice([_watch, _watch, _edit])(person, f"Own{number}", tally, pause)
        except (Refused, requests.RequestException) as error:
            tally.errors.append(str(error))


def _watch(person: Person, own: str, tally: _Tally, pause: Callable[[], None]) -> None:
    for page in ("monitor/", "monitor/pipelines/Work/", "monitor/runs/"):
        shown = tally.timed(partial(person.open, _STUDIO + page))
        pause()
    if newest := re.search(r'href="([^"?]*/monitor/runs/[\w-]{36}/)', shown):
        tally.timed(partial(person.open, newest[1]))
        pause()


def _edit(person: Person, own: str, tally: _Tally, pause: Callable[[], None]) -> None:
    shown = tally.timed(partial(person.open, f"{_STUDIO}author/pipeline/{own}/"))
    text = json.dumps(
        {"name": own, "properties": _short_pipeline() | {"description": time.ctime()}}
    )
    for button in ("save", "debug", "review", "publish"):
        pause()
        [tag] = re.findall(r'name="tag" value="([^"]*)"', shown)
        form = {"kind": "pipeline", "opened_as": own, "tag": tag, "text": text}
        shown = tally.timed(partial(person.press, f"{_STUDIO}author/{button}/", form))


def _short_pipeline() -> Json:
    return {"activities": [{"name": "Set", **SET_VARIABLE}], "variables": _VARIABLES}


def _write_factory(folder: Path, data: Path) -> None:
    (data / "out").mkdir(parents=True)
    (data / "in.csv").write_text("id,name\n" + "".join(f"{n},a\n" for n in range(COPIES_IN_A_RUN)))
    sink = factory.on_disk("Parquet", data / "out", "@{guid()}.parquet")
    copy = factory.copy_activity(folder, factory.csv_file(data / "in.csv"), sink)
    source = {"source": {"type": "DelimitedTextSource"}, "dataset": copy["inputs"][0]}
    loop = {"items": "@activity('A0').output.value", "activities": [{"name": "Copy", **copy}]}
    chain: dict[str, Json] = {
        "Lookup": {**source, "firstRowOnly": False},
        "ForEach": loop,
        "Wait": {"waitTimeInSeconds": 30},
        "ExecutePipeline": {
            "pipeline": reference_to("Child", "Pipeline"),
            "waitOnCompletion": True,
        },
    }
    activities = factory.chained([{"type": kind, "typeProperties": s} for kind, s in chain.items()])
    factory.write_resource(folder, "pipeline", "Work", {"activities": activities})
    for name in ("Child", *(f"Own{number}" for number in range(PEOPLE))):
        factory.write_resource(folder, "pipeline", name, _short_pipeline())
