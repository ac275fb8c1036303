"""The SQL that compares held rows with their table. It differs little between databases.

There is no MERGE: not every server has it, and a second source row for one key would pass unseen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from runner.rows.columns import Column, LogicalType
from runner.stores.tables import UniqueKey

POSITION = Column("headrace position", LogicalType.INT64, "bigint")
VERDICT = Column("headrace verdict", LogicalType.INT32, "int")
"""Null for a row that is to be written. For any other, a number that says why not."""


def _as_it_is(name: str, sql: str) -> str:
    return sql


@dataclass(frozen=True)
class HeldStatements:
    """The held table, `s`, has the columns that are written to the real one, `t`, and those two."""

    table: str
    held: str
    columns: tuple[Column, ...]
    quote: Callable[[str], str]
    is_tsql: bool = False
    stored: Callable[[str, str], str] = _as_it_is
    """From a column's name and its held value, the value as the table keeps it."""
    compared: Callable[[str, str], str] = _as_it_is
    """From its name and a kept value, what is equal exactly when the database calls them equal."""

    def mark_present(self, key: UniqueKey, verdict: int) -> str:
        rows = f"SELECT s.{self._position} FROM {self.held} AS s WHERE {self._has_match(key)}"
        return self._mark(rows, verdict)

    def mark_repeats(self, keys: Sequence[UniqueKey], which: int, verdict: int) -> str:
        """Marks the rows that repeat that key of a row which no earlier one can push out."""
        firsts = ", ".join(f"{self._first_with(key)} AS f{at}" for at, key in enumerate(keys))
        ranked = f"(SELECT s.{self._position} AS n, {firsts} {self.waiting})"
        rows = f"SELECT later.n FROM {ranked} AS later"
        if len(keys) > 1:
            is_safe = " AND ".join(f"kept.f{at} = kept.n" for at in range(len(keys)))
            rows += f" JOIN {ranked} AS kept ON kept.n = later.f{which} AND {is_safe}"
        return self._mark(f"{rows} WHERE later.f{which} <> later.n", verdict)

    def marked(self, values: Sequence[str]) -> str:
        return (
            f"SELECT {', '.join([*values, self._position, self._verdict])} FROM {self.held} "
            f"WHERE {self._verdict} >= 0 ORDER BY {self._position}"
        )

    def count_matches(self, key: UniqueKey, differing: str | None = None) -> str:
        """With `differing`, only those that have another value in that column."""
        more = f" AND {self._own(differing)} <> {self._given(differing)}" if differing else ""
        count = "COUNT_BIG" if self.is_tsql else "COUNT"
        return f"SELECT {count}(*) {self.waiting} AND {self._has_match(key, more)}"

    def update(self, key: UniqueKey, names: Sequence[str]) -> str:
        changes = ", ".join(f"{self.quote(name)} = {self._held(name)}" for name in names)
        where = f"WHERE s.{self._verdict} IS NULL AND {self._same(key)}"
        if self.is_tsql:
            return f"UPDATE t SET {changes} FROM {self.table} AS t, {self.held} AS s {where}"
        return f"UPDATE {self.table} AS t SET {changes} FROM {self.held} AS s {where}"

    def take_only(self, positions: range) -> str:
        inside = f"{self._position} BETWEEN {positions.start:d} AND {positions.stop - 1:d}"
        return f"UPDATE {self.held} SET {self._verdict} = CASE WHEN {inside} THEN NULL ELSE -1 END"

    def delete(self, key: UniqueKey) -> str:
        start = "DELETE t FROM" if self.is_tsql else "DELETE FROM"
        held = f"SELECT 1 {self.waiting} AND {self._same(key)}"
        return f"{start} {self.table} AS t WHERE EXISTS ({held})"

    def new_rows(self, key: UniqueKey | None) -> str:
        """A query in the source's order, with columns c0, c1 and so on."""
        values = (f"s.{self.quote(each.name)} AS c{at}" for at, each in enumerate(self.columns))
        unmatched = f" AND NOT {self._has_match(key)}" if key else ""
        return f"SELECT {', '.join(values)} {self.waiting}{unmatched} ORDER BY s.{self._position}"

    def insert(self, query: str) -> str:
        names = ", ".join(self.quote(each.name) for each in self.columns)
        keep_identities = "" if self.is_tsql else "OVERRIDING SYSTEM VALUE "
        return f"INSERT INTO {self.table} ({names}) {keep_identities}{query}"

    @property
    def waiting(self) -> str:
        return f"FROM {self.held} AS s WHERE s.{self._verdict} IS NULL"

    @property
    def _position(self) -> str:
        return self.quote(POSITION.name)

    @property
    def _verdict(self) -> str:
        return self.quote(VERDICT.name)

    def _held(self, name: str) -> str:
        return self.stored(name, f"s.{self.quote(name)}")

    def _given(self, name: str) -> str:
        return self.compared(name, self._held(name))

    def _own(self, name: str) -> str:
        return self.compared(name, f"t.{self.quote(name)}")

    def _mark(self, rows: str, verdict: int) -> str:
        return (
            f"UPDATE {self.held} SET {self._verdict} = {verdict:d} "
            f"WHERE {self._verdict} IS NULL AND {self._position} IN ({rows})"
        )

    def _has_match(self, key: UniqueKey, more: str = "") -> str:
        # The lock keeps another load from adding the key between this look and the INSERT.
        lock = " WITH (UPDLOCK, HOLDLOCK)" if self.is_tsql else ""
        return f"EXISTS (SELECT 1 FROM {self.table} AS t{lock} WHERE {self._same(key)}{more})"

    def _same(self, key: UniqueKey) -> str:
        nullable = {each.name for each in self.columns if each.nullable and key.nulls_are_equal}
        tests = []
        for name in key.columns:
            own, given = self._own(name), self._given(name)
            if name not in nullable:
                tests.append(f"{own} = {given}")
            elif self.is_tsql:
                tests.append(f"({own} = {given} OR ({own} IS NULL AND {given} IS NULL))")
            else:
                tests.append(f"({own} IS NOT DISTINCT FROM {given})")
        return " AND ".join(tests)

    def _first_with(self, key: UniqueKey) -> str:
        values = [self._given(name) for name in key.columns]
        first = f"MIN(s.{self._position}) OVER (PARTITION BY {', '.join(values)})"
        if key.nulls_are_equal:
            return first
        has_null = " OR ".join(f"{value} IS NULL" for value in values)
        return f"CASE WHEN {has_null} THEN s.{self._position} ELSE {first} END"
