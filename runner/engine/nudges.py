"""Telling workers and the scheduler to look at the database.

A nudge carries only an id. One that is lost is sent again by the timers, and one that is doubled
finds its work already claimed.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum

from django.db import transaction


class Job(StrEnum):
    ATTEMPT = "attempt"
    SWEEP = "sweep"
    LOOK = "look"


Transport = Callable[[Job, str], None]

_transports: list[Transport] = []

scheduler_wakeup = threading.Event()
"""Spares this process's scheduler its wait. One in another process finds out on its next pass."""


@contextmanager
def sent_through(transport: Transport) -> Iterator[None]:
    _transports.append(transport)
    try:
        yield
    finally:
        _transports.remove(transport)


def nudge(job: Job, row_id: object) -> None:
    if _transports:
        send = _transports[-1]
        transaction.on_commit(lambda: send(job, str(row_id)))


def wake_scheduler() -> None:
    transaction.on_commit(scheduler_wakeup.set)
