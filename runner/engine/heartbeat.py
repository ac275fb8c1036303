"""Keeps a lease alive from beside the thread that does the work."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection

from factories import clock
from factories.calendars.grid import LATEST, shifted
from runner.engine.context import LeasedContext
from runner.engine.leases import Lease
from runner.engine.steps import policy_for, visible_output

SECONDS_BETWEEN_BEATS = 0.5

logger = logging.getLogger(__name__)


@contextmanager
def heartbeat(lease: Lease, context: LeasedContext, shutdown: threading.Event) -> Iterator[None]:
    """Each beat posts the progress, and cancels the work if it should no longer go on."""
    policy = policy_for(lease.attempt.run, lease.attempt.name)
    timeout = policy.attempts.timeout
    deadline = shifted(clock.now(), timeout) if timeout else LATEST
    done = threading.Event()

    def may_go_on() -> bool:
        try:
            if clock.now() >= deadline:
                lease.time_out()
            return lease.renew(visible_output(policy, context.progress))
        except DatabaseError as error:
            # The work goes on: it cannot commit without the database's consent anyway.
            logger.warning("The lease on %s was not renewed: %s", lease.attempt, error)
            connection.close()
            return True

    def beat() -> None:
        try:
            while not done.wait(SECONDS_BETWEEN_BEATS):
                if not may_go_on() or shutdown.is_set():
                    context.cancel.cancel()
        finally:
            connection.close()

    thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
