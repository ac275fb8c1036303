"""The threads that go with a scheduler and with a worker.

They are apart from the scheduler's own thread, so that no count, look or prune delays a run, and
so that a scheduler that hangs is still reported as late work.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime

from django.db import DatabaseError, close_old_connections, connection

from factories import clock
from runner.monitoring.alerts.deliveries import deliver_next
from runner.monitoring.health import new_process, report_alive, report_stopped
from runner.monitoring.models import Duty, Process
from runner.monitoring.upkeep import Keeper

SECONDS_BETWEEN_BEATS = 10
SECONDS_WHEN_IDLE = 1
SECONDS_WHEN_BUSY = 0.05
"""Between two batches, for the other writers and for Python's lock."""
SECONDS_AFTER_A_FAULT = 5
SECONDS_TO_STOP = 2
COURIERS = 3

logger = logging.getLogger(__name__)


@contextmanager
def beside_scheduler(environment: str) -> Iterator[Callable[[], None]]:
    """Gives the function that the scheduler calls after each pass, to show that it is alive."""
    last_pass = clock.now()

    def note_pass() -> None:
        nonlocal last_pass
        last_pass = clock.now()

    with (
        _reporting(new_process(Duty.SCHEDULER, environment), lambda: last_pass),
        _repeating("upkeep", Keeper(environment).make_pass, SECONDS_WHEN_IDLE),
    ):
        yield note_pass


@contextmanager
def beside_workers(
    environment: str | None, threads: int, queues: Sequence[str] = ()
) -> Iterator[Process]:
    """With no environment, these workers serve any. With no queues, they take all work."""
    with ExitStack() as stack:
        process = new_process(Duty.WORKER, environment or "", threads)
        process.queues = list(queues)
        stack.enter_context(_reporting(process, clock.now))
        # A runtime's worker may be on a network that reaches no mail server.
        for _ in range(COURIERS if not queues or "" in queues else 0):
            stack.enter_context(_repeating("courier", lambda: deliver_next(environment), COURIERS))
        yield process


@contextmanager
def _reporting(process: Process, seen_at: Callable[[], datetime]) -> Iterator[None]:
    try:
        with _repeating("beat", lambda: report_alive(process, seen_at()), SECONDS_BETWEEN_BEATS):
            yield
    finally:
        with suppress(DatabaseError):
            close_old_connections()
            report_stopped(process.pk)


@contextmanager
def _repeating(name: str, work: Callable[[], bool | None], idle_seconds: float) -> Iterator[None]:
    """`work` returns whether more is waiting."""
    stop = threading.Event()

    def repeat() -> None:
        pause = 0.0
        while not stop.wait(pause):
            pause = SECONDS_AFTER_A_FAULT
            try:
                close_old_connections()
                pause = SECONDS_WHEN_BUSY if work() else idle_seconds
            except DatabaseError as error:
                logger.warning("The %s thread cannot use its database: %s", name, error)
            except Exception:
                logger.exception("A pass of the %s thread failed.", name)
        connection.close()

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        # A message that is cut off here is sent again when its lease has run out.
        thread.join(SECONDS_TO_STOP)
