"""The engine on one thread, with a clock that stands still and then jumps to the next timer.

So waits take no time, and a test does the same things in the same order each time.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from factories import clock
from factories.environments.environment import LOCAL
from runner.engine.decide import UNFINISHED
from runner.engine.nudges import Job, sent_through
from runner.engine.timers import fire_due_timers
from runner.engine.worker import do_job
from runner.errors import Failure
from runner.models import ActivityRun, PipelineRun
from runner.scheduling.passes import start_due_work
from runner.scheduling.schedule import Schedule


class Simulation:
    def __init__(self, now: datetime) -> None:
        self._now = now
        self._jobs: deque[tuple[Job, str]] = deque()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        with clock.using(lambda: self._now), sent_through(lambda *job: self._jobs.append(job)):
            yield

    def settle(self, patience: timedelta, schedule: Schedule | None = None) -> None:
        """Until nothing runs. Raises Failure if that takes more real time than `patience`."""
        is_late = threading.Event()
        alarm = threading.Timer(min(patience.total_seconds(), threading.TIMEOUT_MAX), is_late.set)
        alarm.start()
        try:
            while not is_late.is_set():
                if self._jobs:
                    do_job(*self._jobs.popleft(), is_late)
                elif not self._pass(schedule):
                    return
        finally:
            alarm.cancel()
        running = ActivityRun.objects.filter(status__in=UNFINISHED).order_by("position")
        names = ", ".join(f"'{name}'" for name in running.values_list("name", flat=True)[:5])
        raise Failure("TestTimedOut", f"It was still running {names} when its 'timeout' ran out.")

    def _pass(self, schedule: Schedule | None) -> bool:
        """False once there is nothing left to do."""
        running = PipelineRun.objects.filter(status__in=UNFINISHED)
        was_busy = running.exists()
        next_timer = fire_due_timers(LOCAL)
        has_started = schedule is not None and start_due_work(schedule)
        if not (self._jobs or has_started) and next_timer and running.exists():
            self._now = max(self._now, next_timer)
        return was_busy or has_started
