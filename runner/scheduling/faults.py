"""Keeping a fault in one trigger, factory or chore from holding up the others."""

import logging
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from django.db import Error, OperationalError, connection

from factories import clock

K = TypeVar("K", bound=Hashable)

AFTER_A_FAULT = timedelta(minutes=1)
AFTER_A_BUSY_DATABASE = timedelta(seconds=5)

logger = logging.getLogger(__name__)


class Faults(Generic[K]):
    """What has met a fault rests for a while, in this process."""

    def __init__(self) -> None:
        self._until: dict[K, datetime] = {}

    @property
    def resting(self) -> list[K]:
        now = clock.now()
        self._until = {key: until for key, until in self._until.copy().items() if until > now}
        return list(self._until)

    @contextmanager
    def contained(self, key: K, subject: object) -> Iterator[None]:
        """It raises only if the database is out of reach, which is everyone's trouble."""
        try:
            yield
        except Exception as fault:
            if isinstance(fault, Error) and not (connection.connection and connection.is_usable()):
                raise
            if isinstance(fault, OperationalError):
                logger.warning("%s is tried again in a few seconds: %s", subject, fault)
                self._until[key] = clock.now() + AFTER_A_BUSY_DATABASE
            else:
                logger.exception("%s failed, and is tried again in a minute.", subject)
                self._until[key] = clock.now() + AFTER_A_FAULT
