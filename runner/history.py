"""Reading past and present runs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from factories.models import Factory
from runner.engine.decide import FAILURES, UNFINISHED, Status
from runner.engine.plan import plan_of
from runner.engine.recording import BULKY
from runner.models import ActivityRun, PipelineRun, Purpose

MOST_LINES = 200


@dataclass(frozen=True)
class RunSummary:
    run: PipelineRun
    rows_copied: int | None


@dataclass(frozen=True)
class Line:
    attempt: ActivityRun
    depth: int = 0
    is_in_loop: bool = False

    @property
    def iteration(self) -> int:
        """From 1, or 0 at the top."""
        return int(self.attempt.scope.partition("/")[2] or -1) + 1

    @property
    def child_run(self) -> str | None:
        is_call = self.attempt.type_name.casefold() == "executepipeline"
        found = str(self.attempt.summary.get("pipelineRunId", "")) if is_call else ""
        # It is masked if the activity's output is secure.
        return found if re.fullmatch(r"[0-9a-f-]{36}", found) else None

    @property
    def tells_error(self) -> bool:
        """A container's error only repeats that of an activity inside it."""
        return bool(self.attempt.error) and self.attempt.error["errorCode"] != "ActivityFailed"


@dataclass(frozen=True)
class RunDetail:
    run: PipelineRun
    lines: list[Line]
    not_run: list[str]
    """The top activities that have not begun, and never will if the run has ended."""

    @property
    def parameters(self) -> list[tuple[str, str]]:
        return list(self.run.parameters.items())

    @property
    def is_running(self) -> bool:
        return self.run.status in UNFINISHED

    @property
    def can_be_cancelled(self) -> bool:
        return self.run.status in (Status.QUEUED, Status.IN_PROGRESS)

    @property
    def is_abridged(self) -> bool:
        return len(self.lines) < self.run.attempts_begun

    @property
    def has_handled_failure(self) -> bool:
        failed = (each.attempt for each in self.lines if each.attempt.status in FAILURES)
        return self.run.status == Status.SUCCEEDED and any(not each.was_retried for each in failed)


def runs_of(factory: Factory, environment: str) -> QuerySet[PipelineRun]:
    """Newest first."""
    runs = factory.runs.filter(environment=environment).exclude(purpose=Purpose.CHECK)
    return runs.order_by("-started_at")


def summarise(runs: Iterable[PipelineRun]) -> list[RunSummary]:
    runs = list(runs)
    rows: defaultdict[UUID, int] = defaultdict(int)
    copies = ActivityRun.objects.filter(
        run__in=runs,
        type_name__iexact="Copy",
        is_reused=False,
        status__in=[Status.SUCCEEDED, Status.IN_PROGRESS],
    )
    for run_id, summary in copies.values_list("run_id", "summary"):
        if "rowsCopied" in summary:
            rows[run_id] += summary["rowsCopied"]
    return [RunSummary(run, rows.get(run.pk)) for run in runs]


def detail_of(run: PipelineRun) -> RunDetail:
    """As a tree. Of a long run's inner activities, only those that failed or are running."""
    attempts = run.attempts.defer(*BULKY).order_by("position")
    if run.attempts_begun <= MOST_LINES:
        shown = list(attempts)
    else:
        notable = attempts.filter(~Q(scope=""), status__in=[*FAILURES, *UNFINISHED])
        shown = [*attempts.filter(scope=""), *notable[:MOST_LINES]]
    begun = {attempt.name for attempt in shown}
    # A run with no attempt failed validation, so it may have no plan.
    planned = plan_of(run).top.names if shown else []
    return RunDetail(run, list(_as_tree(shown)), [name for name in planned if name not in begun])


def page_of(run: PipelineRun, after: int) -> RunDetail:
    """Every attempt in the order in which it began, from that position on."""
    attempts = run.attempts.defer(*BULKY).filter(position__gt=after).order_by("position")
    return RunDetail(
        run, [Line(each, bool(each.scope), bool(each.scope)) for each in attempts[:MOST_LINES]], []
    )


def _as_tree(attempts: list[ActivityRun]) -> Iterator[Line]:
    inner: defaultdict[str, list[ActivityRun]] = defaultdict(list)
    known = {attempt.pk.hex for attempt in attempts}
    for attempt in attempts:
        container = attempt.scope.partition("/")[0]
        inner[container if container in known else ""].append(attempt)

    def below(container: str, depth: int, is_loop: bool) -> Iterator[Line]:
        lines = [Line(attempt, depth, is_loop) for attempt in inner[container]]
        for line in sorted(lines, key=lambda each: each.iteration):
            yield line
            repeats = line.attempt.type_name.casefold() in ("foreach", "until")
            yield from below(line.attempt.pk.hex, depth + 1, repeats)

    return below("", 0, False)
