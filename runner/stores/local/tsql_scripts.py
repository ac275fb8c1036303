"""Scripts and procedure calls on the T-SQL stand-in, with parameters typed as for a server."""

import re
from collections.abc import Callable, Sequence

from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.local.dialect import hand_over
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener
from runner.stores.sqlserver.statements import variable
from runner.stores.table_names import parse_procedure_name
from runner.stores.tables import SinkProcedure, TableName
from runner.tsql import ddl, objects
from runner.tsql.casts import convert
from runner.tsql.catalog import Catalog
from runner.tsql.compiler import Compiler
from runner.tsql.duck import Result, quote
from runner.tsql.errors import SqlError
from runner.tsql.frames import Frame, held
from runner.tsql.queries import select_list
from runner.tsql.schema import Module, storage_name
from runner.tsql.script import Script, run_block
from runner.tsql.session import Session
from runner.tsql.types import NULL, Value, declared, string


class TsqlScripts:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._session = Session(catalog, Listener())

    def script(self, sql: str, *, is_fixture: bool) -> Script:
        # A fixture's scripts take turns, so each needs temporary tables of its own.
        catalog = self._catalog.fork() if is_fixture else self._catalog
        return Script.of(Session(catalog, Listener(), is_fixture=is_fixture), sql)

    def view(self, view: Module) -> tuple[tuple[Column, ...], str]:
        """Its columns, and SQL that can stand in FROM."""
        rows = Compiler(self._catalog, Frame()).view(view)
        columns = (kind.column(name) for name, kind in zip(rows.names, rows.types, strict=True))
        names = ", ".join(quote(storage_name(name)) for name in rows.names)
        return tuple(columns), f"({rows.sql}) AS viewed({names})"

    def declare_rows(self, procedure: SinkProcedure) -> TableName:
        name, kind = (
            f"@{procedure.table_parameter}".lower(),
            objects.name_parts(procedure.table_type),
        )
        ddl.declare_table(self._catalog, name, tuple(kind), self._catalog.levels[-1])
        return TableName(None, name)

    def call(self, name: str, parameters: Sequence[Parameter], table: str = "") -> Script:
        # A NULL of no type suits a parameter of any.
        values = {
            f"@{each.name}": held(None, NULL) if each.value is None else _value(each)
            for each in parameters
        }
        return Script.call(self._session, parse_procedure_name(name), values, table and f"@{table}")

    def run_block(
        self,
        sql: str,
        parameters: Sequence[Parameter],
        listener: Listener,
        start: Callable[[Result], Rows],
    ) -> None:
        if not all(each.name for each in parameters):
            raise SqlError("Each parameter needs a name.")
        self._session.client = listener
        frame = self._session.frame({f"@{each.name}": _value(each) for each in parameters})
        for result in run_block(self._session, sql, frame):
            hand_over(start(result), listener)
        outputs = {each.name: frame.read(f"@{each.name}") for each in parameters if each.is_output}
        if outputs:
            columns = tuple(value.type.column(name) for name, value in outputs.items())
            listener.returned(start(Result(f"SELECT {select_list([*outputs.values()])}", columns)))


def _value(parameter: Parameter) -> Value:
    name, *sizes = re.findall(r"\w+", variable(parameter).column.native_type)
    kind = declared(name, [None if size == "max" else int(size) for size in sizes])
    if parameter.value is None:
        return held(None, kind)
    if parameter.type is LogicalType.BYTES:
        return held(bytes.fromhex(parameter.value), kind)
    return convert(held(parameter.value, string(None, unicode=True)), kind)
