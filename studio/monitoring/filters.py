"""Reading the run list's filters from an address."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import QueryDict

from factories.definitions.errors import did_you_mean
from factories.definitions.resources import Kind
from factories.definitions.times import parse_time
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.versions import published_definitions
from runner.engine.decide import Status
from runner.history.listing import Cursor, RunFilter
from runner.models import Purpose

STATUSES = {
    Status.IN_PROGRESS.value: "In progress",
    Status.QUEUED.value: "Queued",
    Status.SUCCEEDED.value: "Succeeded",
    Status.FAILED.value: "Failed",
    Status.CANCELLED.value: "Cancelled",
    Status.CANCELING.value: "Canceling",
}
KINDS = [each.value for each in Purpose if each != Purpose.CHECK]
LONGEST_VALUE = 300


@dataclass(frozen=True)
class Asked:
    wanted: RunFilter
    before: Cursor | None
    problems: list[str]
    """With any, no run is listed: a list that ignored a filter would mislead."""

    @property
    def is_filtered(self) -> bool:
        return bool(self.problems) or self.wanted != RunFilter()


def read_filters(query: QueryDict, factory: Factory) -> Asked:
    readers: dict[str, tuple[str, Callable[[str], Any]]] = {
        "status": ("status", lambda text: _one_of(STATUSES, text)),
        "kind": ("purpose", lambda text: _one_of(KINDS, text)),
        "pipeline": ("pipeline", lambda text: _name(factory, Kind.PIPELINE, text)),
        "trigger": ("trigger", lambda text: _name(factory, Kind.TRIGGER, text)),
        "from": ("since", parse_time),
        "to": ("until", parse_time),
        "q": ("text", str),
        "latest": ("latest_only", lambda text: _one_of(_FLAGS, text) in _FLAGS[:2]),
        "debug": ("without_debug", lambda text: _one_of(_FLAGS, text) in _FLAGS[2:]),
        "parent": ("parent", _explained(UUID, "a run's id")),
        "before": ("before", _explained(Cursor.parse, "a place in the list")),
    }
    values, problems = {}, []
    for name, given in query.lists():
        texts = [text.strip() for text in given if text.strip()]
        if name not in readers:
            problems.append(f"There is no filter '{name[:50]}'.{did_you_mean(name[:50], readers)}")
        elif len(texts) > 1 or any(len(text) > LONGEST_VALUE or "\0" in text for text in texts):
            problems.append(f"{name}: Give one value, of at most {LONGEST_VALUE} characters.")
        elif texts:
            field, read = readers[name]
            try:
                values[field] = read(texts[0])
            except ValueError as error:
                problems.append(f"{name}: {error}")
    before = values.pop("before", None)
    wanted = RunFilter(**values)
    if wanted.since and wanted.until and wanted.until <= wanted.since:
        problems.append("to: It must be later than 'from'. A date alone means its midnight, 00:00.")
    return Asked(wanted, before, problems)


def recorded_name(factory: Factory, kind: Kind, name: str) -> str | None:
    """As its runs spell it. It may have been deleted since, or only ever been debugged."""
    column = "pipeline_name" if kind is Kind.PIPELINE else "invoked_by"
    if factory.runs.filter(environment=current_environment(), **{column: name}).exists():
        return name
    resource = published_definitions(factory).find(kind, name)
    return resource.name if resource else None


_FLAGS = ("1", "true", "0", "false")


def _one_of(choices: Iterable[str], text: str) -> str:
    for choice in choices:
        if choice.casefold() == text.casefold():
            return choice
    raise ValueError(f"'{text}' is not one of {', '.join(choices)}.")


def _name(factory: Factory, kind: Kind, text: str) -> str:
    if name := recorded_name(factory, kind, text):
        return name
    known = [each.name for each in published_definitions(factory).of_kind(kind)]
    raise ValueError(
        f"No {kind.label} named '{text}' is published, or has runs.{did_you_mean(text, known)}"
    )


def _explained(parse: Callable[[str], Any], expected: str) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        try:
            return parse(text)
        except ValueError:
            raise ValueError(f"'{text}' is not {expected}.") from None

    return read
