"""Letting one scheduler at a time do an environment's upkeep, and making no run wait for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

from factories.database import locked, writing
from runner.monitoring.models import Upkeep

M = TypeVar("M", bound=Model)


@contextmanager
def turn(environment: str) -> Iterator[Upkeep]:
    """A transaction. What was read before it began must be checked again inside."""
    with writing():
        yield locked(Upkeep.objects.all()).get_or_create(environment=environment)[0]


def unless_held(rows: QuerySet[M]) -> QuerySet[M]:
    """Lock those that nobody else has. Never waiting for a run keeps this out of any deadlock."""
    no_key = connection.features.has_select_for_no_key_update
    return rows.select_for_update(skip_locked=True, no_key=no_key)
