"""What a test file says."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Field, choice, integer, raw, section, sections, text, time
from factories.definitions.fields import timespan as time_span
from factories.definitions.node import Node
from factories.definitions.yaml_text import read_yaml
from runner.mocks.effects import Effects, by_service
from runner.mocks.mock import Mock
from runner.mocks.reading import Strict, one_or_many

TESTS_FOLDER = "tests"
SUFFIXES = (".yaml", ".yml")

_ENDINGS = ("Succeeded", "Failed", "TimedOut", "Cancelled", "Skipped", "Inactive")


class ExpectedActivity(Strict):
    status = choice("status", "How it ended.", *_ENDINGS).optional()
    runs = integer("runs", "How often it ran, retries aside.").optional()
    attempts = integer("attempts", "How often it was tried, retries included.").optional()
    input = raw("input", "Some of its evaluated input.")
    output = raw("output", "Some of its output.")
    error = text("error", "Words in its error's message or code.").optional()

    @property
    def wanted_status(self) -> str:
        return self.status or ("Failed" if self.error else "Succeeded")


def _expected_activity(node: Node) -> ExpectedActivity:
    whole = node if isinstance(node.value, dict) else Node({"status": node.text()}, node.place)
    return ExpectedActivity(whole).verified()


def _activities(node: Node) -> dict[str, ExpectedActivity | list[ExpectedActivity]]:
    return {
        name: list(map(_expected_activity, each.items()))
        if isinstance(each.value, list)
        else _expected_activity(each)
        for name, each in node.members().items()
    }


class ExpectedRows(Strict):
    service = Field("on", "The linked service.", "text", lambda node: Node(node.text(), node.place))
    query = text("query", "The SQL.")
    rows = raw("rows", "Each an object, or a list of values in the columns' order.")

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if not isinstance(self.rows.value, list):
            yield self.rows.error("'rows' must be a list. For none, write [].")


class ExpectedFile(Strict):
    text = Field("text", "All of it. Line ends may differ.", "text", Node.text).optional()
    contains = Field("contains", "A part of it.", "text", Node.text).optional()
    document = raw("json", "Some of it, read as JSON.")
    exists = Field("exists", "Whether it is there.", "boolean", Node.flag).default(True)


def _files(node: Node) -> list[tuple[Node, str, ExpectedFile]]:
    def whole(path: str, each: Node) -> Node:
        # Else `out/*.csv: null` would pass whatever is there.
        if "*" in path:
            raise each.error("A path here takes no wildcard. Name a file, or a folder.")
        if isinstance(each.value, dict):
            return each
        return Node({"text": each.text()} if each.present else {"exists": False}, each.place)

    return [
        (service, path, ExpectedFile(whole(path, each)).verified())
        for service, files in by_service(node)
        for path, each in files.members().items()
    ]


class Expectations(Strict):
    status = choice("status", "How the run ended.", "Succeeded", "Failed", "Waiting").optional()
    error = text("error", "Words in the run's message.").optional()
    activities = Field("activities", "By name.", "object", _activities).default({})
    variables = raw("variables", "Some of them, at the end.")
    returns = raw("returns", "Some of the pipeline's return value.")
    slices = raw("slices", "In version 1, how many have each state.")
    sql = sections("sql", "Queries, and their rows.", ExpectedRows)
    files = Field("files", "By linked service and path.", "object", _files).default([])

    @property
    def wanted_status(self) -> str:
        return self.status or ("Failed" if self.error else "Succeeded")


class TriggerChoice(Strict):
    name = text("name", "The trigger.")
    at = time("at", "Its scheduled time, or any time in its window.").optional()
    file = text("file", "The container and path that its event is about.").optional()
    event = raw("event", "Its custom event.")


class Case(Strict):
    name = text("name", "Without one, the file's.").optional()
    description = text("description", "For people.").optional()
    pipeline = text("pipeline", "What to run.")
    parameters = raw("parameters", "The pipeline's.")
    trigger = section("trigger", "Where the other parameters come from.", TriggerChoice).optional()
    start = time("from", "In version 1, the first slice.").optional()
    end = time("to", "Where the slices end.").optional()
    now = time("now", "The time at which it begins.").optional()
    timeout = time_span("timeout", "The real time that it may take.").default(timedelta(minutes=5))
    given = section("given", "Changes to the fixtures.", Effects)
    mocks = sections("mocks", "They come before those of `local/mocks.yaml`.", Mock)
    expect = section("expect", "What must then be so.", Expectations)


@dataclass(frozen=True)
class Found:
    """A test, or what keeps it from being read."""

    file: str
    name: str
    case: Case | DefinitionError


def find_tests(factory_folder: Path) -> Iterator[Found]:
    for path in sorted((factory_folder / TESTS_FOLDER).rglob("*")):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            yield from _read(path, path.relative_to(factory_folder).as_posix())


def _read(path: Path, file: str) -> Iterator[Found]:
    try:
        document = read_yaml(path, file)
        if not (nodes := one_or_many(document)):
            raise document.error("It holds no test.")
    except DefinitionError as error:
        yield Found(file, path.stem, error)
        return
    for number, node in enumerate(nodes, 1):
        name = f"{path.stem} {number}" if len(nodes) > 1 else path.stem
        try:
            name = Case(node).name or name
            yield Found(file, name, Case(node).verified())
        except DefinitionError as error:
            yield Found(file, name, error)
