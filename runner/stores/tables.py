"""The interface of stores that hold tables."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from runner.rows.columns import Column, Rows
from runner.stores.base import Store


@dataclass(frozen=True)
class TableName:
    """Without quoting. No schema means the connection's default."""

    schema: str | None
    table: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.table}" if self.schema else self.table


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

    def receipt(self) -> str | None:
        """What `TableStore.was_committed` needs, if the store can tell."""
        return None

    @abstractmethod
    def commit(self) -> None:
        """Raises OutcomeUnknown if no answer came, and another Failure if it rolled back."""


class TableStore(Store):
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
        """Raises a Failure that names the table, and any near name, if it is not there."""

    @abstractmethod
    def count(self, table: TableName) -> int: ...

    @abstractmethod
    def read(
        self, table: TableName, columns: Sequence[str] = (), *, limit: int | None = None
    ) -> AbstractContextManager[Rows]:
        """Stream those columns, or all of them."""

    @abstractmethod
    def query(self, sql: str, *, timeout: float | None = None) -> AbstractContextManager[Rows]:
        """Stream the result of the user's SQL. It is a Failure if there is no result set."""

    @abstractmethod
    def execute(self, sql: str) -> Rows | None:
        """Run the user's script and commit. Returns its last result set, in memory, if any."""

    @abstractmethod
    def load(self, table: TableName, pre_copy_script: str | None) -> AbstractContextManager[Load]:
        """Begin a load. The script and the rows take effect together, or not at all."""

    def was_committed(self, receipt: str) -> bool | None:
        """Settle a load whose worker was lost. None if the store cannot tell."""
        return None
