"""Held rows on the stand-in. They wait in their logical forms."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager

import pyarrow as pa

from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column, Rows
from runner.stores.held_statements import POSITION, VERDICT, HeldStatements
from runner.stores.holding import HeldRows, numbered
from runner.stores.local.dialect import Dialect
from runner.stores.tables import TableName, UniqueKey
from runner.tsql.duck import quote

_HELD, _ARRIVING = "headrace_held", "headrace_arriving"
_BATCH_ROWS = 16_384


class LocalHeldRows(HeldRows):
    """`changing` makes a block whose faults are Failures, and doom the transaction."""

    def __init__(
        self,
        dialect: Dialect,
        table: TableName,
        columns: tuple[Column, ...],
        batches: Iterator[pa.RecordBatch],
        changing: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._dialect, self._table, self._changing = dialect, table, changing
        self._schema = arrow_schema((*columns, POSITION, VERDICT))
        cursor = dialect.cursor
        with changing():
            names = list(map(dialect.storage_name, self._schema.names))
            cursor.connection.register(_ARRIVING, self._schema.empty_table().rename_columns(names))
            cursor.run(f"CREATE TEMPORARY TABLE {_HELD} AS FROM {_ARRIVING}")
            for batch in numbered(Rows(columns, batches)).batches:
                cursor.connection.register(_ARRIVING, batch)
                cursor.run(f"INSERT INTO {_HELD} SELECT *, NULL FROM {_ARRIVING}")
            statements = HeldStatements(
                dialect.sql_name(table),
                _HELD,
                columns,
                self._quote,
                stored=lambda name, sql: dialect.stored(table, name, sql),
                compared=lambda name, sql: dialect.compared(table, name, sql),
            )
            super().__init__(statements, dialect.fixed_columns(table))

    def _quote(self, column: str) -> str:
        return quote(self._dialect.storage_name(column))

    def upsert(self, key: UniqueKey) -> int:
        count = super().upsert(key)
        with self._changing():
            self._dialect.check_references(self._table)
        return count

    def _check_table(self) -> None:
        with self._changing():
            self._dialect.check_rules(self._table)
            self._dialect.check_references(self._table)

    def _change(self, statement: str) -> int:
        with self._changing():
            return self._dialect.cursor.count(statement)

    def _count(self, query: str) -> int:
        return self._change(query)

    def _insert(self, query: str) -> int:
        with self._changing():
            count = self._dialect.append(self._table, self._statements.columns, f"({query})")
            self._dialect.check_rules(self._table)
        return count

    def _marked(self) -> Generator[pa.RecordBatch, None, None]:
        query = self._statements.marked(
            [self._quote(each.name) for each in self._statements.columns]
        )
        with self._changing():
            for batch in self._dialect.cursor.batches(query, _BATCH_ROWS):
                yield pa.RecordBatch.from_arrays(batch.columns, schema=self._schema)
