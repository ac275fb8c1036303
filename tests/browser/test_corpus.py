"""Real pipelines in Chromium: a sample, or all of them with HEADRACE_TEST_WHOLE_CORPUS=1."""

import os
import random
from urllib.parse import quote

from playwright.sync_api import expect

from factories.definitions.folder import read_folder
from factories.definitions.resources import Kind
from tests.support.corpus import contents, copy_corpus


def some(things, count):
    if os.environ.get("HEADRACE_TEST_WHOLE_CORPUS") == "1":
        return things
    return random.Random(7).sample(things, min(count, len(things)))


def test_real_pipelines_open_with_no_error_and_save_unchanged(headrace, page, studio, tmp_path):
    errors = []
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    for folder in some(copy_corpus(tmp_path / "corpus"), 2):
        before = contents(folder)
        server, link = headrace.serve(folder, "--local")
        page.goto(link)
        studio.go("Author")
        page.wait_for_url("**/author/")
        author = page.url
        for pipeline in some(read_folder(folder).definitions.of_kind(Kind.PIPELINE), 3):
            page.goto(f"{author}pipeline/{quote(pipeline.name)}/")
            activities = page.locator(".box.activity .face")
            expect(activities).to_have_count(len(pipeline.properties.get("activities").items()))
            if activities.count():
                page.locator("#stage").press("n")
                expect(page.get_by_role("tab", name="User properties")).to_be_visible()
            with page.expect_response("**/author/edit/"), page.expect_response("**/save/") as saved:
                studio.press("Save")
            assert saved.value.status == 200
            studio.settle()
        page.goto("about:blank")
        server.stop()
        assert (contents(folder), errors) == (before, [])
