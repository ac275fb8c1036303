"""When each part of a run waited and when it worked, with its child runs under their calls."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from uuid import UUID

from factories import clock
from runner.activities.control import ControlActivityType
from runner.catalog import CATALOG
from runner.engine.decide import Status
from runner.history.attempts import is_call, light
from runner.history.card import Line, RunDetail, as_tree
from runner.models import ActivityRun, Phase, PipelineRun

MOST_CHILD_LEVELS = 3
MOST_CHILD_ROWS = 100


@dataclass(frozen=True)
class Span:
    """It waits from `queued` to `began`, and works from then to `ended`."""

    subject: PipelineRun | Line
    depth: int
    queued: datetime
    began: datetime
    ended: datetime
    is_folded: bool = False
    """A child run whose attempts are left out."""


def spans_of(detail: RunDetail, *, with_run: bool) -> list[Span]:
    children, lines = _descendants(detail.lines)

    def below(shown: list[Line], depth: int) -> Iterator[Span]:
        for line in shown:
            yield _attempt_span(line, depth + line.depth)
            if child := children.get(line.attempt.pk):
                inner = lines.get(child.pk, [])
                span = _run_span(child, inner, depth + line.depth + 1)
                yield replace(span, is_folded=len(inner) < child.attempts_begun)
                yield from below(inner, span.depth + 1)

    whole = [_run_span(detail.run, detail.lines, 0)] if with_run else []
    return [*whole, *below(detail.lines, len(whole))]


def _descendants(top: list[Line]) -> tuple[dict[UUID, PipelineRun], dict[UUID, list[Line]]]:
    """Child runs by the attempt that called them, and the lines of those there is room for."""
    children: dict[UUID, PipelineRun] = {}
    lines: dict[UUID, list[Line]] = {}
    room, level = MOST_CHILD_ROWS, [line.attempt for line in top]
    for _ in range(MOST_CHILD_LEVELS):
        calls = [attempt.pk for attempt in level if is_call(attempt)]
        opened = []
        for child in PipelineRun.objects.filter(parent_attempt_id__in=calls).order_by("started_at"):
            children[child.parent_attempt_id or child.pk] = child
            if child.attempts_begun <= room:
                room -= child.attempts_begun
                opened.append(child.pk)
        level = list(light(ActivityRun.objects.filter(run__in=opened)))
        by_run = defaultdict(list)
        for attempt in sorted(level, key=lambda each: each.position):
            by_run[attempt.run_id].append(attempt)
        lines |= {run_id: list(as_tree(attempts)) for run_id, attempts in by_run.items()}
    return children, lines


def _run_span(run: PipelineRun, lines: list[Line], depth: int) -> Span:
    ended = max(run.started_at, run.ended_at or clock.now())
    first = min((line.attempt.started_at for line in lines), default=run.started_at)
    began = ended if run.status == Status.QUEUED else min(max(first, run.started_at), ended)
    return Span(run, depth, run.started_at, began, ended)


def _attempt_span(line: Line, depth: int) -> Span:
    attempt = line.attempt
    ended = attempt.ended_at or clock.now()
    queued = min(attempt.started_at, ended)
    began = attempt.first_claimed_at or (ended if waited_for_worker(attempt) else queued)
    return Span(line, depth, queued, min(max(began, queued), ended), ended)


def waited_for_worker(attempt: ActivityRun) -> bool:
    """As opposed to being done by the engine, in the step that began it."""
    if attempt.first_claimed_at or attempt.phase in (Phase.QUEUED, Phase.PAUSED):
        return True
    was_given_up = attempt.status == Status.CANCELLED and not attempt.is_reused
    return was_given_up and attempt.type_name.casefold() not in _control_types()


@cache
def _control_types() -> set[str]:
    controls = (d for d in CATALOG.common if isinstance(d, ControlActivityType))
    return {name.casefold() for declaration in controls for name in declaration.names}
