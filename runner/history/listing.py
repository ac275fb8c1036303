"""Filtering, searching and paging a factory's runs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import Case, Q, QuerySet, When

from factories.definitions.times import format_time, parse_time
from factories.models import Factory
from runner.models import PipelineRun, Purpose

MOST_EXAMINED = 20_000
"""How many runs one page looks through, where no index holds just those that match."""


@dataclass(frozen=True)
class RunFilter:
    status: str = ""
    pipeline: str = ""
    trigger: str = ""
    purpose: str = ""
    parent: UUID | None = None
    since: datetime | None = None
    until: datetime | None = None
    """Runs that start at this very time are left out."""
    text: str = ""
    latest_only: bool = False
    without_debug: bool = False


@dataclass(frozen=True)
class Cursor:
    """A place in the list. Without a run, it is past all that started at that time."""

    started_at: datetime
    run_id: UUID | None = None

    def __str__(self) -> str:
        return format_time(self.started_at) + (f"_{self.run_id}" if self.run_id else "")

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        moment, _, run_id = text.partition("_")
        return cls(parse_time(moment), UUID(run_id) if run_id else None)

    @property
    def beyond(self) -> Q:
        earlier = Q(started_at__lt=self.started_at)
        if self.run_id is None:
            return earlier
        return Q(started_at__lte=self.started_at) & (earlier | Q(pk__lt=self.run_id))


@dataclass(frozen=True)
class RunPage:
    runs: list[PipelineRun]
    older: Cursor | None
    searched_back_to: datetime | None = None
    """Set if the search stopped there with the page not full. Older runs may match too."""
    most_examined: int = MOST_EXAMINED


def page_of_runs(
    factory: Factory, environment: str, wanted: RunFilter, size: int, before: Cursor | None = None
) -> RunPage:
    """Newest first. It walks the one index that reaches furthest back, and tests the rest."""
    runs = factory.runs.filter(_period(wanted), environment=environment).order_by("-started_at")
    runs = runs.filter(before.beyond) if before else runs
    leads, tests = _leads(wanted), _tests(wanted)
    if named := _run_named(wanted.text):
        lead, edge, tests = named, None, _tests(replace(wanted, text=""))
    elif tests or len(leads) > 1:
        lead, edge = _furthest_reaching(runs, leads or [Q()])
    else:
        lead, edge = next(iter(leads), Q()), None
    rest = Q(*(each for each in leads if each is not lead), *tests) & ~Q(purpose=Purpose.CHECK)
    # Inside CASE, a condition cannot draw the planner to another index than the lead's.
    runs = runs.alias(fits=Case(When(rest, then=1), default=0)).filter(lead, fits=1)
    runs = runs.filter(started_at__gte=edge) if edge else runs
    found: list[PipelineRun] = list(runs.order_by("-started_at", "-pk")[: size + 1])
    if len(found) > size:
        return RunPage(found[:size], Cursor(found[size - 1].started_at, found[size - 1].pk))
    return RunPage(found, Cursor(edge) if edge else None, edge)


def every_page(
    factory: Factory, environment: str, wanted: RunFilter, size: int = 1000
) -> Iterator[list[PipelineRun]]:
    """All that match, however far back, with no transaction held open in between."""
    page = page_of_runs(factory, environment, wanted, size)
    yield page.runs
    while page.older:
        page = page_of_runs(factory, environment, wanted, size, page.older)
        yield page.runs


def _furthest_reaching(runs: QuerySet[PipelineRun], leads: list[Q]) -> tuple[Q, datetime | None]:
    """A lead, and the time at which it has given as many runs as a page may examine."""
    reaches = []
    for lead in leads:
        starts = runs.filter(lead).values_list("started_at", flat=True)
        last_and_next = list(starts[MOST_EXAMINED - 1 : MOST_EXAMINED + 1])
        reaches.append((lead, last_and_next[0] if len(last_and_next) == 2 else None))
    return min(reaches, key=lambda reach: (reach[1] is not None, reach[1]))


def _period(wanted: RunFilter) -> Q:
    edges = {"started_at__gte": wanted.since, "started_at__lt": wanted.until}
    return Q(**{lookup: edge for lookup, edge in edges.items() if edge})


def _leads(wanted: RunFilter) -> list[Q]:
    """The conditions that have an index in order of time."""
    values = {
        "parent": wanted.parent,
        "invoked_by": wanted.trigger,
        "pipeline_name": wanted.pipeline,
        "status": wanted.status,
        "purpose": wanted.purpose,
    }
    return [Q(**{field: value}) for field, value in values.items() if value]


def _tests(wanted: RunFilter) -> list[Q]:
    tests = []
    if wanted.trigger:
        # A person, or an activity that calls a pipeline, may have the trigger's name.
        tests.append(Q(purpose=Purpose.TRIGGER, parent_attempt_id=None))
    if wanted.without_debug:
        tests.append(~Q(purpose=Purpose.DEBUG))
    if wanted.latest_only:
        tests.append(Q(is_latest=True))
    if text := wanted.text:
        found = Q(pipeline_name__icontains=text) | Q(message__icontains=text)
        found |= Q(parameters__icontains=json.dumps(text)[1:-1])
        may_be_an_id = re.fullmatch(r"[0-9a-f]{6}[0-9a-f-]*", text, re.IGNORECASE)
        tests.append(found | Q(id__istartswith=text) if may_be_an_id else found)
    return tests


def _run_named(text: str) -> Q | None:
    """A GUID that is no run's id is searched for like any other text."""
    with suppress(ValueError):
        if PipelineRun.objects.filter(named := Q(pk=UUID(text))).exists():
            return named
    return None
