"""Rows that wait in a temporary table, where the database's own rules can compare their keys."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import pyarrow as pa

from runner.errors import Failure
from runner.rows.canonical import to_text
from runner.rows.columns import Rows
from runner.stores.held_statements import POSITION, HeldStatements
from runner.stores.tables import UniqueKey


@dataclass(frozen=True)
class Duplicate:
    position: int
    """Among the rows that were held, from 0."""
    values: list[str | None]
    key: UniqueKey
    is_in_table: bool
    """If not, an earlier row of the same load has its key."""


def numbered(rows: Rows) -> Rows:
    def batches() -> Iterator[pa.RecordBatch]:
        start = 0
        for batch in rows.batches:
            yield batch.append_column(POSITION.name, pa.arange(start, start + len(batch)))
            start += len(batch)

    return Rows((*rows.columns, POSITION), batches())


class HeldRows(ABC):
    """They belong to a load's transaction. `fixed` are columns that no UPDATE can set."""

    def __init__(self, statements: HeldStatements, fixed: Sequence[str] = ()) -> None:
        self._statements = statements
        self._fixed = fixed

    def drop_duplicates(
        self, keys: Sequence[UniqueKey], *, against_table: bool
    ) -> Generator[Duplicate, None, None]:
        """Leave out, and give in order, each row that would be refused if they went in one by one.

        Call it once, and read it to its end before the rest are written.
        """
        statements, count = self._statements, 0
        if against_table:
            for at, key in enumerate(keys):
                count += self._change(statements.mark_present(key, 2 * at + 1))
        # A row that is left out for one key frees its other keys, so several keys take rounds.
        while marked := sum(
            self._change(statements.mark_repeats(keys, at, 2 * at)) for at in range(len(keys))
        ):
            count += marked
            if len(keys) == 1:
                break
        if not count:
            return
        with closing(self._marked()) as batches:
            for batch in batches:
                *arrays, positions, verdicts = batch.columns
                texts = (each.to_pylist() for each in map(to_text, statements.columns, arrays))
                for position, verdict, *values in zip(
                    positions.to_pylist(), verdicts.to_pylist(), *texts, strict=True
                ):
                    yield Duplicate(position, values, keys[verdict // 2], bool(verdict % 2))

    def insert(self) -> int:
        """Returns the store's count."""
        return self._insert(self._statements.new_rows(None))

    def upsert(self, key: UniqueKey) -> int:
        """Returns how many held rows the store took. No two of them may share the key."""
        statements = self._statements
        others = [each.name for each in statements.columns if each.name not in key.columns]
        for name in others:
            if name in self._fixed and (count := self._count(statements.count_matches(key, name))):
                raise Failure(
                    "SqlOperationFailed",
                    f"The upsert would change the identity column '{name}' in {count:,} of the "
                    f"rows of {statements.table}, which cannot be done. Leave it out of the "
                    "mapping, or make it the key.",
                )
        matched = self._count(statements.count_matches(key))
        if matched and (changing := [name for name in others if name not in self._fixed]):
            matched = min(matched, self._change(statements.update(key, changing)))
        return matched + self._insert(statements.new_rows(key))

    @abstractmethod
    def _change(self, statement: str) -> int:
        """Returns the count of rows that it changed."""

    @abstractmethod
    def _count(self, query: str) -> int: ...

    @abstractmethod
    def _insert(self, query: str) -> int: ...

    @abstractmethod
    def _marked(self) -> Generator[pa.RecordBatch, None, None]:
        """The result of `HeldStatements.marked`, in logical forms."""
