"""The interface of stores that hold tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.rows.columns import Column, Rows
from runner.stores.base import Store
from runner.stores.procedures import Parameter
from runner.stores.scripts import ScriptSession

if TYPE_CHECKING:
    import pyarrow as pa

    from runner.stores.holding import HeldRows

ISOLATION_LEVELS = {
    "ReadCommitted": "READ COMMITTED",
    "ReadUncommitted": "READ UNCOMMITTED",
    "RepeatableRead": "REPEATABLE READ",
    "Serializable": "SERIALIZABLE",
    "Snapshot": "SNAPSHOT",
}
NewColumns = Callable[[], Sequence[Column]]
"""Asked only if a table is missing. If it gives any, the table is made with them."""


class EnoughRows(Exception):
    """Drops a query. If its block were simply left, the store would run it to its end."""


@dataclass(frozen=True)
class TableName:
    """Without quoting. No schema means the connection's default."""

    schema: str | None
    table: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.table}" if self.schema else self.table


@dataclass(frozen=True)
class UniqueKey:
    columns: tuple[str, ...]
    is_primary: bool = False
    nulls_are_equal: bool = False


@dataclass(frozen=True)
class SinkProcedure:
    name: str
    table_type: str
    table_parameter: str
    """The parameter that takes the rows, without `@`."""
    parameters: Sequence[Parameter] = ()


class NoSuchTable(Failure):
    """The store answered, and has no table or view of that name."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.code, failure.message)


def no_procedures(name: str) -> Failure:
    return Failure(
        "SqlOperationFailed",
        f"The stored procedure '{name}' cannot be called by its name: as in ADF, that needs a "
        "linked service of the SQL Server family. Use a query or a Script activity.",
    )


class Load(ABC):
    """One transaction on one table. Leaving it without `commit` leaves the table as it was."""

    columns: tuple[Column, ...]
    """The table's columns, as the pre-copy script leaves them."""

    @abstractmethod
    def delete_marked(self, column: str, mark: bytes) -> None:
        """Delete the rows whose binary column holds `mark`: those of a slice's earlier run."""

    @abstractmethod
    def write(self, rows: Rows) -> int:
        """Append rows whose columns are some of `self.columns`, and return the store's count.

        No value is rounded, cut or replaced: one that the column cannot hold is a Failure. An
        error raised by the batches passes through as it is.
        """

    @abstractmethod
    def check(self, column: Column, values: "pa.Array") -> None:
        """Raise Unfit for a value that `write` would refuse. Its batches may call this."""

    @abstractmethod
    def keys(self) -> list[UniqueKey]:
        """The unique keys that are enforced on every row, and are made of plain columns."""

    @abstractmethod
    def hold(self, rows: Rows) -> "HeldRows":
        """In place of `write`, and only once: check the rows, and set them aside."""

    def receipt(self) -> str | None:
        """What `TableStore.was_committed` needs, if the store can tell."""
        return None

    @abstractmethod
    def commit(self) -> None:
        """Raises OutcomeUnknown if no answer came, and another Failure if it rolled back."""


class TableStore(Store):
    family: str
    """Whose names for types its columns have, such as `tsql` or `postgres`."""

    def set_isolation(self, level: str) -> None:
        """One of `ISOLATION_LEVELS`, for all later work. A stand-in always reads a snapshot."""

    @abstractmethod
    def parse_name(self, text: str) -> TableName:
        """Read a dataset's `tableName`, such as `[dbo].[Order Lines]`, by this store's rules."""

    @abstractmethod
    def identity(self) -> str:
        """Equal for two stores if a read on one could wait for a write on the other."""

    @abstractmethod
    def tables(self) -> list[TableName]:
        """The user's tables and views, in order."""

    @abstractmethod
    def describe(self, table: TableName) -> tuple[Column, ...]:
        """Raises NoSuchTable, which names the table and any near name, if it is not there."""

    @abstractmethod
    def count(self, table: TableName) -> int: ...

    @abstractmethod
    def read(
        self, table: TableName, columns: Sequence[str] = (), *, limit: int | None = None
    ) -> AbstractContextManager[Rows]:
        """Stream those columns, or all of them."""

    @abstractmethod
    def query(self, sql: str, *, timeout: float | None = None) -> AbstractContextManager[Rows]:
        """Stream the result of the user's SQL. It is a Failure if there is no result set.

        The SQL runs to its end and commits once the rows are read, or when the `with` block is
        left without an exception. Either step raises what fails after the result set.
        """

    def query_procedure(
        self, name: str, parameters: Sequence[Parameter], *, timeout: float | None = None
    ) -> AbstractContextManager[Rows]:
        """As `query`, for a stored procedure's first result set. `name` is as ADF has it."""
        raise no_procedures(name)

    def call_procedure(self, name: str, parameters: Sequence[Parameter]) -> None:
        """Run a stored procedure to its end, and pass over any rows."""
        raise no_procedures(name)

    @abstractmethod
    def script_session(self, cancel: CancelToken) -> AbstractContextManager[ScriptSession]:
        """It obeys this token in place of the store's. An open transaction at its end fails."""

    @abstractmethod
    def execute(self, sql: str) -> Rows | None:
        """Run the user's script and commit. Returns its last result set, in memory, if any."""

    @abstractmethod
    def load(
        self, table: TableName, pre_copy_script: str | None, create: NewColumns = tuple
    ) -> AbstractContextManager[Load]:
        """Begin a load. The script, a new table and the rows take effect together or not at all."""

    def load_procedure(
        self, procedure: SinkProcedure, pre_copy_script: str | None
    ) -> AbstractContextManager[Load]:
        """As `load`. Its columns are those of the table type."""
        raise no_procedures(procedure.name)

    def was_committed(self, receipt: str) -> bool | None:
        """Settle a load whose worker was lost. None if the store cannot tell."""
        return None
