"""What the SQL stand-in needs from each kind of database that it plays."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, Protocol

import pyarrow as pa

from runner.rows.columns import Column
from runner.stores.tables import TableName
from runner.tsql.duck import Cursor, Result


class Script(Protocol):
    @property
    def writes(self) -> bool: ...

    @property
    def result_count(self) -> int: ...

    def run(self) -> Iterator[Result]:
        """The caller reads each result before it asks for the next."""


class Dialect(ABC):
    """A database, seen through one cursor. Its faults are raised as SqlError."""

    settings: ClassVar[Sequence[str]] = ()
    """Statements that set DuckDB up, before its configuration is locked."""

    def __init__(self, cursor: Cursor, database: str) -> None:
        self.cursor = cursor

    def create(self) -> None:  # noqa: B027
        """Set up a new, empty database."""

    @abstractmethod
    def script(self, sql: str, *, is_fixture: bool = False) -> Script:
        """Parse it, and run nothing yet. In an open transaction, it cannot end that one."""

    @abstractmethod
    def tables(self) -> list[TableName]: ...

    @abstractmethod
    def describe(self, table: TableName) -> tuple[Column, ...]: ...

    @abstractmethod
    def sql_name(self, table: TableName) -> str: ...

    @abstractmethod
    def reading(self, column: Column) -> str:
        """SQL for a table's column, in its logical form."""

    @abstractmethod
    def check_fit(self, column: Column, values: pa.Array) -> None:
        """Raise Unfit for a value that the column would not keep exactly."""

    @abstractmethod
    def append(self, table: TableName, columns: Sequence[Column], source: str) -> int:
        """Add the rows of `source`, whose columns c0, c1 and so on are in their logical form."""

    @abstractmethod
    def delete_marked(self, table: TableName, column: str, mark: bytes) -> None: ...

    def check_rules(self, table: TableName) -> None:  # noqa: B027
        """Check the constraints that were left until all rows are in."""
