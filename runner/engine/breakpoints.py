"""Pausing a debug run before an activity. The pause is a row with no due time, and nothing more."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from factories import clock
from runner.engine.attempts import set_timer
from runner.engine.decide import Status
from runner.engine.state import Container, RunState
from runner.models import ActivityRun, Phase, PipelineRun, Purpose

FAULT = "fault"
"""In a held attempt's summary: why its input could not be evaluated."""


@dataclass(frozen=True)
class Breakpoints:
    """Stored with the run."""

    names: list[str] = field(default_factory=list)
    is_stepping: bool = False
    """Then it pauses before every activity."""


def pauses_before(run: PipelineRun, name: str) -> bool:
    if not run.breakpoints or run.purpose != Purpose.DEBUG:
        return False
    breakpoints = Breakpoints(**run.breakpoints)
    return breakpoints.is_stepping or name.casefold() in map(str.casefold, breakpoints.names)


def hold(state: RunState, attempt: ActivityRun) -> None:
    """The clocks of the loops around it stop too."""
    attempt.status = Status.QUEUED
    set_timer(attempt, Phase.HELD, None)
    for container in _around(state, attempt):
        container.loop.held += 1
        if due_at := container.attempt.due_at:
            container.loop.seconds_left = max(0, (due_at - clock.now()).total_seconds())
            container.attempt.due_at = None
        state.note(container.attempt)


def let_go(state: RunState, attempt: ActivityRun) -> None:
    attempt.status, attempt.started_at, attempt.summary = Status.IN_PROGRESS, clock.now(), {}
    for container in _around(state, attempt):
        loop = container.loop
        loop.held -= 1
        if not loop.held and loop.seconds_left is not None:
            set_timer(container.attempt, Phase.LOOPING, timedelta(seconds=loop.seconds_left))
            loop.seconds_left = None
        state.note(container.attempt)


def _around(state: RunState, attempt: ActivityRun) -> Iterator[Container]:
    while container := state.scope(attempt.scope).container:
        yield container
        attempt = container.attempt
