"""The stand-in as SQL Server. Only scripts need the translator, so a plain copy never loads it."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from runner.rows import ticks
from runner.rows.arrays import divide
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.exactness import check_fit, refuse
from runner.stores.local.dialect import Dialect, Script
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener
from runner.stores.sqlserver import statements
from runner.stores.tables import SinkProcedure, TableName, UniqueKey
from runner.tsql import collation, times, writes
from runner.tsql.casts import MONEY_RANGES, padded
from runner.tsql.catalog import Catalog
from runner.tsql.duck import Cursor, Result, quote
from runner.tsql.errors import SqlError
from runner.tsql.schema import KEYS, ROW, Kind, Module, ModuleKind, Table, storage_name
from runner.tsql.types import Family, SqlType, Value

if TYPE_CHECKING:
    from runner.stores.local.tsql_scripts import TsqlScripts


class TsqlDialect(Dialect):
    def __init__(self, cursor: Cursor, database: str) -> None:
        super().__init__(cursor, database)
        self._catalog = Catalog(cursor, database)

    def create(self) -> None:
        self._catalog.create()

    def script(self, sql: str, *, is_fixture: bool = False) -> Script:
        return self._scripts.script(sql, is_fixture=is_fixture)

    def run_block(
        self,
        sql: str,
        parameters: Sequence[Parameter],
        listener: Listener,
        start: Callable[[Result], Rows],
    ) -> None:
        self._scripts.run_block(sql, parameters, listener, start)

    def call(self, name: str, parameters: Sequence[Parameter]) -> Script:
        return self._scripts.call(name, parameters)

    def declare_rows(self, procedure: SinkProcedure) -> TableName:
        return self._scripts.declare_rows(procedure)

    def call_with_rows(self, procedure: SinkProcedure) -> Script:
        return self._scripts.call(procedure.name, procedure.parameters, procedure.table_parameter)

    def made(self) -> Sequence[str]:
        return self._catalog.made

    def storage_name(self, column: str) -> str:
        return storage_name(column)

    @cached_property
    def _scripts(self) -> "TsqlScripts":
        from runner.stores.local.tsql_scripts import TsqlScripts

        return TsqlScripts(self._catalog)

    def tables(self) -> list[TableName]:
        kinds = (ModuleKind.VIEW, ModuleKind.UNUSABLE_TABLE)
        views = [each for each in self._catalog.modules() if each.kind in kinds]
        listed: list[Table | Module] = [*self._catalog.tables(), *views]
        listed.sort(key=lambda each: (each.schema.lower(), each.name.lower()))
        return [TableName(each.schema, each.name) for each in listed]

    def describe(self, table: TableName) -> tuple[Column, ...]:
        found = self._catalog.find(_parts(table))
        if found is None:
            return self._view(table)[0]
        return tuple(
            each.type.column(
                each.name,
                nullable=each.nullable,
                generated=bool(each.identity or each.computed or found.default(each)),
            )
            for each in found.columns
        )

    def sql_name(self, table: TableName) -> str:
        found = self._catalog.find(_parts(table))
        return found.sql if found else self._view(table)[1]

    def _view(self, table: TableName) -> tuple[tuple[Column, ...], str]:
        view = self._catalog.module(_parts(table))
        if view is None or view.kind is not ModuleKind.VIEW:
            raise self._catalog.absence(_parts(table))
        return self._scripts.view(view)

    def reading(self, column: Column) -> str:
        return quote(storage_name(column.name))

    def check_fit(self, column: Column, values: pa.Array) -> None:
        check_fit(column, values)
        kind = SqlType(column.native_type.partition("(")[0], column.max_length)
        if kind.family is Family.TEXT:
            _check_text(kind, column, values)
        elif kind.family is Family.FLOAT:
            refuse(column, values, pc.invert(pc.is_finite(values)), "it is not a finite number")
        elif kind.family is Family.MONEY:
            low, high = (pa.scalar(Decimal(each), values.type) for each in MONEY_RANGES[kind.name])
            outside = pc.or_(pc.less(values, low), pc.greater(values, high))
            refuse(column, values, outside, "it is out of range")
        elif kind.is_old_datetime:
            _check_old_datetime(kind, column, values)
        elif column.type is LogicalType.DATE_TIME_OFFSET:
            too_far = pc.greater(pc.abs(values.flatten()[1]), 14 * 60)
            refuse(column, values, too_far, "its offset is over 14 hours")

    def append(self, table: TableName, columns: Sequence[Column], source: str) -> int:
        found = self._table(table)
        targets = (found.column(column.name) for column in columns)
        values = {each.name: _stored(each.type, f"c{at}") for at, each in enumerate(targets)}
        return writes.append(self._catalog, found, values, source)

    def delete_marked(self, table: TableName, column: str, mark: bytes) -> None:
        found = self._table(table)
        marks = found.column(column).of(ROW)
        if marks.family is not Family.BINARY:
            raise SqlError(f"Column '{column}' is {marks.type}, but a slice's mark is binary.")
        wanted = collation.key(Value(f"unhex('{mark.hex()}')", marks.type))
        self.cursor.run(f"DELETE FROM {found.sql} AS {ROW} WHERE {collation.key(marks)} = {wanted}")
        writes.check_references(self._catalog, found, "DELETE")

    def creation(self, table: TableName, columns: Sequence[Column]) -> list[str]:
        create = statements.create_table(table, columns)
        if table.schema and not self._catalog.schema(table.schema):
            return [statements.create_schema(table.schema), create]
        return [create]

    def keys(self, table: TableName) -> list[UniqueKey]:
        found = self._table(table)
        return [
            UniqueKey(
                tuple(found.column(name).name for name in rule.columns),
                rule.kind == Kind.PRIMARY_KEY,
                nulls_are_equal=True,
            )
            for rule in found.rules
            if rule.kind in KEYS and rule.enforced and not rule.sql
        ]

    def stored(self, table: TableName, column: str, sql: str) -> str:
        return _stored(self._table(table).column(column).type, sql)

    def compared(self, table: TableName, column: str, sql: str) -> str:
        return collation.key(Value(sql, self._table(table).column(column).type))

    def fixed_columns(self, table: TableName) -> list[str]:
        return [each.name for each in self._table(table).columns if each.identity or each.computed]

    def check_references(self, table: TableName) -> None:
        found = self._table(table)
        writes.compute(self._catalog, found)
        writes.check_references(self._catalog, found, "UPDATE")

    def check_rules(self, table: TableName) -> None:
        writes.check_rules(self._catalog, self._table(table))

    def _table(self, table: TableName) -> Table:
        return self._catalog.get(_parts(table))


def _parts(table: TableName) -> tuple[str, ...]:
    return (table.schema, table.table) if table.schema else (table.table,)


def _stored(kind: SqlType, sql: str) -> str:
    return padded(f"CAST({sql} AS {kind.storage})", kind)


def _check_text(kind: SqlType, column: Column, values: pa.Array) -> None:
    if not kind.is_unicode:
        foreign = pc.match_substring_regex(values, collation.OUTSIDE_CODE_PAGE)
        refuse(column, values, foreign, "SQL Server would turn some of it into '?': use nvarchar")
    elif kind.length:
        pairs = pc.count_substring_regex(values, f"[{collation.ASTRAL}]")
        too_long = pc.greater(pc.add(pc.utf8_length(values), pairs), kind.length)
        refuse(column, values, too_long, "it is too long: an emoji or the like counts as two")


def _check_old_datetime(kind: SqlType, column: Column, values: pa.Array) -> None:
    first, end = times.RANGES[kind.name]
    outside = pc.or_(pc.less(values, first), pc.greater_equal(values, end))
    refuse(column, values, outside, "it is out of range")
    if kind.name == "smalldatetime":
        step, kept = ticks.PER_MINUTE, [0]
    else:
        # datetime counts 1/300 seconds, which show as .000, .003 and .007.
        step, kept = ticks.PER_SECOND // 100, [0, 30_000, 70_000]
    spare = divide(values, step)[1]
    between = pc.and_(pc.is_valid(spare), pc.invert(pc.is_in(spare, pa.array(kept))))
    refuse(column, values, between, "it would be rounded")
