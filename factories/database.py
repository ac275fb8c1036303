"""What the models need in order to act alike on SQLite, PostgreSQL and SQL Server."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import connection, models, transaction

M = TypeVar("M", bound=models.Model)

if TYPE_CHECKING:
    _TextField = models.TextField[Any, Any]
else:
    _TextField = models.TextField

_sqlite_writer = threading.RLock()


class JsonTextField(_TextField):
    """JSON as text, because PostgreSQL's jsonb would reorder the keys."""

    def from_db_value(self, value: str | None, *context: object) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value)


class MessageField(_TextField):
    """Text that may quote data. PostgreSQL cannot store a NUL, so that is spelled out."""

    def get_prep_value(self, value: Any) -> str:
        return str(value).replace("\0", "\\0")


@contextmanager
def writing() -> Iterator[None]:
    """A transaction that writes.

    SQLite's writers poll for its lock, so a busy thread can starve another for seconds. Queueing
    on a lock of our own keeps the waits short.
    """
    with _sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def locked(rows: "models.QuerySet[M]") -> "models.QuerySet[M]":
    """Hold the rows until the transaction ends, without blocking new rows that point to them."""
    return rows.select_for_update(no_key=connection.features.has_select_for_no_key_update)
