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


class Microseconds(models.Func):
    """A time since 1970. Django takes five times as long to make datetimes of many rows."""

    output_field = models.BigIntegerField()
    template = "CAST(EXTRACT(EPOCH FROM %(expressions)s) * 1000000 AS bigint)"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        # Django stores six digits after the point, or no point. SQLite itself would round them.
        seconds = "strftime('%%%%s', substr(%(expressions)s, 1, 19))"
        template = f"({seconds} * 1000000 + CAST(substr(%(expressions)s, 21) AS integer))"
        return self.as_sql(compiler, connection, template=template, **extra)

    def as_microsoft(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "DATEDIFF_BIG(microsecond, CAST('1970-01-01' AS datetime2), %(expressions)s)"
        return self.as_sql(compiler, connection, template=template, **extra)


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
