"""Getting through the loss of the state database, or of a process that holds locks in it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.backends.signals import connection_created

P = ParamSpec("P")

OUTAGE = (OperationalError, InterfaceError)
SECONDS_BETWEEN_TRIES = 0.5

logger = logging.getLogger(__name__)


def persistent(write: Callable[P, None]) -> Callable[P, None]:
    """Tries a transaction for as long as a lease lasts. It must be harmless to make twice."""

    @wraps(write)
    def persist(*arguments: P.args, **named: P.kwargs) -> None:
        deadline = time.monotonic() + settings.HEADRACE_LEASE.total_seconds()
        while True:
            try:
                return write(*arguments, **named)
            except OUTAGE as error:
                if connection.in_atomic_block or time.monotonic() > deadline:
                    raise
                logger.warning("A worker waits for its database: %s", error)
                connection.close()
                time.sleep(SECONDS_BETWEEN_TRIES)

    return persist


@contextmanager
def locks_expiring(*, leases: int) -> Iterator[None]:
    """Has PostgreSQL end any transaction of this process that is silent for that long.

    Else one that froze or lost its network would keep its locks, and every scheduler would wait.
    """

    def limit(connection: Any, **signal: object) -> None:
        if connection.vendor == "postgresql":
            milliseconds = round(settings.HEADRACE_LEASE.total_seconds() * leases * 1000)
            with connection.cursor() as cursor:
                cursor.execute(f"SET idle_in_transaction_session_timeout = {milliseconds}")

    connection_created.connect(limit)
    try:
        yield
    finally:
        connection_created.disconnect(limit)
