"""What the SQL stand-in needs from each kind of database that it plays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, Protocol

import pyarrow as pa

from runner.rows.columns import Column, Rows
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener
from runner.stores.tables import SinkProcedure, TableName, UniqueKey, no_procedures
from runner.tsql.duck import Cursor, Result


class Script(Protocol):
    @property
    def writes(self) -> bool: ...

    @property
    def is_query(self) -> bool:
        """False if it surely cannot give the rows of a query."""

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
    def run_block(
        self,
        sql: str,
        parameters: Sequence[Parameter],
        listener: Listener,
        start: Callable[[Result], Rows],
    ) -> None:
        """One block of a Script activity. It may leave a transaction open for the next."""

    def call(self, name: str, parameters: Sequence[Parameter]) -> Script:
        """Of a stored procedure."""
        raise no_procedures(name)

    def declare_rows(self, procedure: SinkProcedure) -> TableName:
        """Make the table that gathers a sink procedure's rows."""
        raise no_procedures(procedure.name)

    def call_with_rows(self, procedure: SinkProcedure) -> Script:
        raise no_procedures(procedure.name)

    def made(self) -> Sequence[str]:
        """The names of the objects that its scripts have created so far, in lower case."""
        return ()

    def storage_name(self, column: str) -> str:
        """What DuckDB calls a table's column."""
        return column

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

    @abstractmethod
    def creation(self, table: TableName, columns: Sequence[Column]) -> list[str]:
        """The scripts that make a table, and its schema if that is missing."""

    @abstractmethod
    def keys(self, table: TableName) -> list[UniqueKey]: ...

    @abstractmethod
    def stored(self, table: TableName, column: str, sql: str) -> str:
        """SQL for a value in its logical form, as that column keeps it."""

    def compared(self, table: TableName, column: str, sql: str) -> str:
        """SQL that is equal for two of the column's values when the database calls them equal."""
        return sql

    def fixed_columns(self, table: TableName) -> list[str]:
        """Those that no UPDATE can set."""
        return []

    def check_references(self, table: TableName) -> None:  # noqa: B027
        """After an update, which may have changed what other tables refer to."""

    def check_rules(self, table: TableName) -> None:  # noqa: B027
        """Check the constraints that were left until all rows are in."""


def hand_over(rows: Rows, listener: Listener) -> None:
    """The script can go on only when the rows are read."""
    if listener.wants_rows:
        listener.result(rows)
    drain(rows)


def drain(rows: Rows) -> None:
    for _ in rows.batches:
        pass
