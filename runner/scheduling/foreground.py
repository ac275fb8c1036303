"""Driving runs to their end in this process, as `headrace run` does."""

from collections.abc import Iterator

from django.db.models import QuerySet

from runner.engine.decide import UNFINISHED, Status
from runner.engine.runs import cancel_run
from runner.engine.timers import fire_due_timers
from runner.models import PipelineRun
from runner.scheduling.loop import wait_for_work
from runner.scheduling.passes import start_due_work
from runner.scheduling.schedule import Schedule


def until_settled(environment: str, schedule: Schedule | None = None) -> Iterator[None]:
    """Yields after each pass, and ends when nothing runs and nothing more can start now."""
    while True:
        # Read first: a run that ends after this still earns the slices behind it another pass.
        was_busy = _unfinished(environment).exists()
        next_timer = fire_due_timers(environment)
        started = schedule is not None and start_due_work(schedule)
        yield
        if not was_busy and not started:
            return
        if _unfinished(environment).exists():
            wait_for_work(next_timer)


def cancel_everything(environment: str) -> None:
    # A run may start a child just before it is cancelled.
    while running := list(
        _unfinished(environment).exclude(status=Status.CANCELING).values_list("pk", flat=True)
    ):
        for run_id in running:
            cancel_run(run_id)


def _unfinished(environment: str) -> QuerySet[PipelineRun]:
    return PipelineRun.objects.filter(environment=environment, status__in=UNFINISHED)
