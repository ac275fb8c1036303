"""Other people's factories, taken the user's way: validate, local init, fill in, run."""

import json

import pytest

from tests.support.needs import shared
from tests.support.readiness import command, put, report, snapshot


class Factory:
    def __init__(self, headrace, name):
        self._headrace = headrace
        source = shared(f"corpus/{name}")
        self.folder = headrace.folder / "factory"
        files = [source] if source.is_file() else filter(lambda f: f.is_file(), source.rglob("*"))
        root = source.parent if source.is_file() else source
        put(self.folder, {file.relative_to(root): file.read_bytes() for file in files})
        self._original = snapshot(self.folder)

    def scaffold(self, *pipelines):
        before = report(self.folder)
        assert all(before[name]["runnable"] for name in pipelines)
        assert not all(before[name]["ready"] for name in pipelines)
        for name in pipelines:
            command("local", "init", self.folder, "--pipeline", name)

    def fill(self, files):
        """Only what `local init` has made."""
        assert all((self.folder / "local" / path).is_file() for path in files)
        self.add(files)

    def add(self, files):
        put(self.folder / "local", files)

    def passes(self, *tests):
        """Each runs to Succeeded, with nothing mocked but calls to outside services."""
        after = report(self.folder)
        for test in tests:
            needs = after[test["pipeline"]]["needs"]
            assert all(e["note"].startswith("It calls ") for e in needs if e["kind"] == "mock")
            assert not [each for each in needs if each["state"] == "missing"]
        named = [{"name": test["pipeline"], **test} for test in tests]
        put(self.folder, {"tests/corpus.yaml": json.dumps(named)})
        self._headrace("test", self.folder)
        assert self._original.items() <= snapshot(self.folder).items()


@pytest.fixture
def corpus(headrace):
    return lambda name: Factory(headrace, name)
