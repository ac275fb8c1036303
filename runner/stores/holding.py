"""Rows that wait in a temporary table, where the database's own rules can compare their keys."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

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
        return self._update(key) + self._insert(self._statements.new_rows(key))

    def take_only(self, positions: range) -> None:
        """What follows applies to those rows alone, until this is called again."""
        self._change(self._statements.take_only(positions))

    def update(self, key: UniqueKey) -> int:
        """Returns how many held rows found theirs. No two of them may share the key."""
        count = self._update(key)
        self._check_table()
        return count

    def delete(self, key: UniqueKey) -> int:
        """Returns how many of the table's rows are gone."""
        count = self._change(self._statements.delete(key))
        self._check_table()
        return count

    def insert_new(self, key: UniqueKey | None, unwritten: Sequence[str] = ()) -> int:
        """Those whose key is not in the table or, with no key, all. The table fills `unwritten`."""
        whole = self._statements
        kept = tuple(each for each in whole.columns if each.name not in unwritten)
        self._statements = replace(whole, columns=kept)
        try:
            return self._insert(self._statements.new_rows(key))
        finally:
            self._statements = whole

    def _check_table(self) -> None:  # noqa: B027
        """For a store that does not enforce its own rules as it changes rows."""

    def _update(self, key: UniqueKey) -> int:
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
        return matched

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
