"""The stand-in as one of the other databases: PostgreSQL's, with that one's names and SQL."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import ClassVar

from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.dbapi.families import Family, family_named
from runner.stores.local.dialect import Script, hand_over
from runner.stores.local.postgres_dialect import PostgresDialect
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener
from runner.stores.tables import TableName, UniqueKey
from runner.tsql.duck import Cursor, Result
from runner.tsql.errors import Refused


class FlavouredDialect(PostgresDialect):
    family: ClassVar[Family]

    def __init__(self, cursor: Cursor, database: str) -> None:
        super().__init__(cursor, database)
        self.database = database

    def script(self, sql: str, *, is_fixture: bool = False) -> Script:
        from runner.stores.local.flavoured_script import FlavouredScript

        return FlavouredScript(self, sql)

    def run_block(
        self,
        sql: str,
        parameters: Sequence[Parameter],
        listener: Listener,
        start: Callable[[Result], Rows],
    ) -> None:
        from runner.stores.local.flavoured_script import FlavouredScript

        for each in parameters:
            if each.is_output:
                raise Refused(f"the output parameter '{each.name}'", "Select the value.")
        for result in FlavouredScript(self, sql, parameters).run_block(listener):
            hand_over(start(result), listener)

    def own_schema(self, schema: str | None) -> str | None:
        """None for the one that names without a schema are in."""
        homes = ("", "public", self.family.home, self.database.casefold())
        return None if (schema or "").casefold() in homes else schema

    def tables(self) -> list[TableName]:
        return [TableName(self.own_schema(each.schema), each.table) for each in super().tables()]

    def located(self, table: TableName) -> TableName:
        """DuckDB ignores a name's case. With no schema, a name may mean that of just one other."""
        schema = (self.own_schema(table.schema) or "").casefold()
        named = [each for each in self.tables() if each.table.casefold() == table.table.casefold()]
        found = [each for each in named if (each.schema or "").casefold() == schema]
        if not found and not table.schema and len(named) == 1:
            found = named
        return found[0] if found else table

    def describe(self, table: TableName) -> tuple[Column, ...]:
        return super().describe(self.located(table))

    def sql_name(self, table: TableName) -> str:
        return super().sql_name(self.located(table))

    def append(self, table: TableName, columns: Sequence[Column], source: str) -> int:
        if self.family.empty_is_null:
            values = (
                f"NULLIF(c{at}, '') AS c{at}"
                if each.type in (LogicalType.STRING, LogicalType.BYTES)
                else f"c{at}"
                for at, each in enumerate(columns)
            )
            source = f"(SELECT {', '.join(values)} FROM {source})"
        return super().append(self.located(table), columns, source)

    def creation(self, table: TableName, columns: Sequence[Column]) -> list[str]:
        raise Refused("'autoCreate'", f"As in ADF, {self.family.label} does not have it.")

    def keys(self, table: TableName) -> list[UniqueKey]:
        """As on the server, a duplicate cannot be skipped."""
        return []


@cache
def flavoured(name: str) -> type[FlavouredDialect]:
    own = family_named(name)

    class Flavoured(FlavouredDialect):
        family = own
        settings: ClassVar = ("SET GLOBAL default_collation = 'nocase'",) * own.ignores_case

    return Flavoured
