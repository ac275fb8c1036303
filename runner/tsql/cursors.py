"""Cursors that go forward, over the rows that their query gave when they were opened."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

from runner.tsql.duck import Cursor
from runner.tsql.errors import Refused, wrong
from runner.tsql.scope import Relation


@dataclass
class RowCursor:
    name: str
    query: Relation
    is_static: bool
    _ahead: deque[tuple[Any, ...]] | None = field(default=None, init=False)
    _size: int = field(default=0, init=False)

    def open(self, database: Cursor) -> None:
        if self._ahead is not None:
            raise wrong(16905, "The cursor is already open.")
        self._ahead = deque(database.rows(self.query.sql))
        self._size = len(self._ahead)

    def close(self) -> None:
        self._rows()
        self._ahead = None

    def fetch(self, database: Cursor) -> tuple[Any, ...] | None:
        ahead = self._rows()
        if not self.is_static:
            # Whether such a cursor sees a change depends on SQL Server's plan for its query.
            now = database.rows(self.query.sql)
            if len(now) > self._size or Counter(map(repr, ahead)) - Counter(map(repr, now)):
                raise Refused(
                    f"the cursor {self.name}, whose coming rows changed while it was open",
                    "Declare it STATIC.",
                )
        return ahead.popleft() if ahead else None

    def _rows(self) -> deque[tuple[Any, ...]]:
        if self._ahead is None:
            raise wrong(16917, "Cursor is not open.")
        return self._ahead
