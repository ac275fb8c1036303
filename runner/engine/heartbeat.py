"""Keeps a lease alive from beside the thread that does the work."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection

from factories import clock
from runner.engine.context import LeasedContext
from runner.engine.leases import Lease

SECONDS_BETWEEN_BEATS = 0.5

logger = logging.getLogger(__name__)


@contextmanager
def heartbeat(lease: Lease, context: LeasedContext, shutdown: threading.Event) -> Iterator[None]:
    """Each beat posts the progress, and cancels the work if it should no longer go on."""
    done = threading.Event()

    def may_go_on() -> bool:
        try:
            if clock.now() >= lease.deadline:
                lease.time_out()
            return lease.renew(context.visible_progress)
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
