"""A run's attempts as a list, with those of each container under it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from runner.engine.decide import FAILURES, UNFINISHED, Status
from runner.engine.plan import plan_of
from runner.history.attempts import child_run_of, first_in, is_loop, light, place_of
from runner.history.runs import REPEATABLE, SHORT_RUN
from runner.models import ActivityRun, PipelineRun

MOST_NOTABLE = 50


@dataclass(frozen=True)
class Line:
    attempt: ActivityRun
    depth: int = 0
    is_in_loop: bool = False

    @property
    def iteration(self) -> int:
        """From 1, or 0 at the top."""
        return place_of(self.attempt.scope)[1]

    @property
    def child_run(self) -> str | None:
        return child_run_of(self.attempt)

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
    next_after: int | None = None
    """Of a page: where the next one starts."""

    @property
    def is_running(self) -> bool:
        return self.run.status in UNFINISHED

    @property
    def can_be_cancelled(self) -> bool:
        return self.run.status in (Status.QUEUED, Status.IN_PROGRESS)

    @property
    def can_be_rerun(self) -> bool:
        """By itself, that is. A version 1 run is repeated through its slice."""
        run = self.run
        return bool(run.ended_at) and run.purpose in REPEATABLE and not run.only_activity

    @property
    def is_abridged(self) -> bool:
        return len(self.lines) < self.run.attempts_begun

    @property
    def has_handled_failure(self) -> bool:
        failed = (each.attempt for each in self.lines if each.attempt.status in FAILURES)
        return self.run.status == Status.SUCCEEDED and any(not each.was_retried for each in failed)


def detail_of(run: PipelineRun) -> RunDetail:
    """As a tree. Of a long run's inner activities, only those that failed or are running."""
    if run.attempts_begun <= SHORT_RUN:
        shown = list(light(run.attempts.order_by("position")))
    else:
        top = light(run.attempts.filter(scope="", was_retried=False))
        notable = first_in(run, [*FAILURES, *UNFINISHED], MOST_NOTABLE)
        shown = sorted({*top, *notable}, key=lambda attempt: attempt.position)
    begun = {attempt.name for attempt in shown}
    # A run with no attempt failed validation, so it may have no plan.
    planned = plan_of(run).top.names if shown else []
    return RunDetail(run, list(as_tree(shown)), [name for name in planned if name not in begun])


def page_of(run: PipelineRun, after: int) -> RunDetail:
    """Every attempt in the order in which it began, from that position on."""
    attempts = light(run.attempts.filter(position__gt=after).order_by("position"))[:SHORT_RUN]
    further = after + SHORT_RUN
    return RunDetail(
        run,
        [Line(each, int(bool(each.scope)), bool(each.scope)) for each in attempts],
        [],
        further if further < run.attempts_begun else None,
    )


def as_tree(attempts: list[ActivityRun]) -> Iterator[Line]:
    inner: defaultdict[str, list[ActivityRun]] = defaultdict(list)
    known = {attempt.pk.hex for attempt in attempts}
    for attempt in attempts:
        container = place_of(attempt.scope)[0]
        inner[container if container in known else ""].append(attempt)

    def below(container: str, depth: int, repeats: bool) -> Iterator[Line]:
        lines = [Line(attempt, depth, repeats) for attempt in inner[container]]
        # A retry stands under the attempt that it follows.
        firsts = {(each.scope, each.name): each.position for each in reversed(inner[container])}
        lines.sort(key=lambda it: (it.iteration, firsts[it.attempt.scope, it.attempt.name]))
        for line in lines:
            yield line
            yield from below(line.attempt.pk.hex, depth + 1, is_loop(line.attempt))

    return below("", 0, False)
