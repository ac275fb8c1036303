"""Real Chromium, against a real `headrace serve`."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import PROJECT, unavailable

expect.set_options(timeout=30_000)

AXE = PROJECT / ".tools/axe/node_modules/axe-core/axe.min.js"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page():
    # It lasts for one test, as Django refuses to query while Playwright's event loop runs.
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not program:
        unavailable("Chromium is not installed. Run scripts/install-test-servers.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        faults = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        browser.close()
    assert faults == []


class Studio:
    def __init__(self, page):
        self.page = page
        self.barriers = []
        self.editor = page.get_by_role("textbox", name="JSON")

    def go(self, section):
        self.page.get_by_role("navigation", name="Sections").get_by_role(
            "link", name=section
        ).click()

    def press(self, name):
        self.page.get_by_role("button", name=re.compile(f"^{name}")).first.click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()
        self.page.wait_for_load_state()

    def create_factory(self, name, adf_version):
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label(f"Version {adf_version}").check()
        self.press("Create factory")

    def begin(self, kind_label):
        self.page.get_by_label(f"New {kind_label}").click()
        with self.page.expect_navigation():
            self.page.locator(".menu[open] a").first.click()

    def show_json(self):
        expect(self.page.locator("json-editor .cm-editor")).to_be_attached()
        if not self.editor.is_visible():
            self.page.get_by_role("button", name="JSON", exact=True).click()

    def settle(self):
        """Wait until the canvas and the form show every edit."""
        expect(self.page.locator("#design[aria-busy=true]")).to_have_count(0)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        expect(self.page.get_by_role("tabpanel", name=name)).to_be_visible()

    def control(self, label):
        return self.page.locator("#panel").get_by_label(label, exact=True)

    def fill(self, label, text):
        self.control(label).fill(text)
        self.control(label).blur()
        self.settle()

    def choose(self, label, option):
        self.control(label).select_option(option)
        self.settle()

    def document(self):
        self.settle()
        return json.loads(self.page.locator("json-editor").evaluate("editor => editor.text"))

    def paste(self, text):
        self.show_json()
        self.editor.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def save(self):
        self.press("Save")
        expect(self.page.get_by_text("Saved", exact=True)).to_be_visible()

    def photograph(self, name):
        """Check the screen with axe-core.

        With HEADRACE_TEST_SCREENSHOTS set to a folder, also keep pictures to look at: as it is, and
        wide and dark, which is then checked too.
        """
        self._check(name)
        if folder := os.environ.get("HEADRACE_TEST_SCREENSHOTS"):
            page, size = self.page, self.page.viewport_size
            page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled")
            page.set_viewport_size({"width": 1920, "height": 1080})
            page.emulate_media(color_scheme="dark")
            page.screenshot(path=Path(folder, f"{name}-wide.png"), animations="disabled")
            self._check(f"{name}-wide")
            page.emulate_media(color_scheme="light")
            page.set_viewport_size(size)

    def _check(self, name):
        if not AXE.exists():
            unavailable("axe-core is not installed. Run scripts/install-test-servers.")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text(encoding="utf-8") + "; null")
        violations = self.page.evaluate(
            "axe.run({resultTypes: ['violations'], preload: false}).then((all) => all.violations)"
        )
        self.barriers += [
            f"{name}: {each['id']}: {node['html'][:160]}: {node['failureSummary'][:260]}"
            for each in violations
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"][:3]
        ]


@pytest.fixture
def studio(page):
    studio = Studio(page)
    yield studio
    if studio.barriers:
        pytest.fail("\n".join(studio.barriers))


@pytest.fixture
def example(headrace, page, studio):
    folder = headrace.example("bike-hire")
    page.goto(headrace.serve(folder, "--local")[1])
    studio.go("Author")
    return folder
