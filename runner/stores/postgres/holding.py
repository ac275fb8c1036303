"""Held rows on PostgreSQL, and the keys that they are compared by."""

from collections.abc import Callable, Generator

import pyarrow as pa

from runner.rows.columns import Rows
from runner.stores.held_statements import POSITION, VERDICT, HeldStatements
from runner.stores.holding import HeldRows, numbered
from runner.stores.postgres.reading import stream
from runner.stores.postgres.session import Session
from runner.stores.table_names import quoted
from runner.stores.tables import UniqueKey

_HELD = "pg_temp.headrace_rows"
_KEYS = """
    SELECT ARRAY(
        SELECT attname::text FROM unnest(indkey::int2[]) WITH ORDINALITY AS part (number, place)
        JOIN pg_attribute ON attrelid = indrelid AND attnum = number
        WHERE place <= indnkeyatts ORDER BY place
    ), indisprimary, coalesce((to_jsonb(pg_index) ->> 'indnullsnotdistinct')::bool, false)
    FROM pg_index
    WHERE indrelid = %s::regclass AND indisunique AND indpred IS NULL AND indexprs IS NULL
    ORDER BY indisprimary DESC, indexrelid
"""
_FIXED = "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attidentity = 'a'"
_TAKE_TURNS = "SELECT pg_advisory_xact_lock(hashtext('Headrace'), %s::regclass::oid::int)"


def unique_keys(session: Session, table: str) -> list[UniqueKey]:
    with session.doing(f"reading the keys of {table}") as connection:
        return [UniqueKey(tuple(row[0]), *row[1:]) for row in connection.execute(_KEYS, [table])]


class PostgresHeldRows(HeldRows):
    """`table` is quoted. `copy` writes rows to the table that it is given."""

    def __init__(
        self, session: Session, what: str, table: str, rows: Rows, copy: Callable[[str, Rows], int]
    ) -> None:
        self._session, self._what = session, what
        self._names = [quoted(column.name) for column in rows.columns]
        # This way each column has the table's type and collation, and none of its constraints.
        self._change(
            f"CREATE TEMPORARY TABLE {_HELD} ON COMMIT DROP AS SELECT {', '.join(self._names)}, "
            f"NULL::bigint AS {quoted(POSITION.name)}, NULL::int AS {quoted(VERDICT.name)} "
            f"FROM {table} WITH NO DATA"
        )
        copy(_HELD, numbered(rows))
        with session.doing(what) as connection:
            connection.execute(f"ANALYZE {_HELD}")
            # Otherwise two loads could each find a key missing, and both add it.
            connection.execute(_TAKE_TURNS, [table])
            fixed = [name for (name,) in connection.execute(_FIXED, [table])]
        super().__init__(HeldStatements(table, _HELD, rows.columns, quoted), fixed)

    def _change(self, statement: str) -> int:
        with self._session.doing(self._what) as connection:
            return connection.execute(statement).rowcount

    def _count(self, query: str) -> int:
        with self._session.doing(self._what) as connection:
            [(count,)] = connection.execute(query)
        return int(count)

    def _insert(self, query: str) -> int:
        return self._change(self._statements.insert(query))

    def _marked(self) -> Generator[pa.RecordBatch, None, None]:
        columns = (*self._statements.columns, POSITION, VERDICT)
        return stream(self._session, self._statements.marked(self._names), columns, self._what)
