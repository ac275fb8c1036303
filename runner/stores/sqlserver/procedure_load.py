"""A load whose rows go to a stored procedure, in one call.

The driver cannot send a table-valued parameter, so the rows pass through a table variable.
"""

from runner.rows.columns import Rows
from runner.stores.sqlserver import statements
from runner.stores.sqlserver.columns import ServerColumn, server_column
from runner.stores.sqlserver.holding import hold
from runner.stores.sqlserver.load import DirectLoad
from runner.stores.sqlserver.running import bound_values
from runner.stores.sqlserver.session import Session
from runner.stores.table_names import parse_procedure_name, parse_table_name
from runner.stores.tables import SinkProcedure, UniqueKey


class ProcedureLoad(DirectLoad):
    def __init__(self, session: Session, procedure: SinkProcedure, script: str | None) -> None:
        if session.is_synapse:
            raise session.failure("Synapse has no table types, so no procedure can be its sink.")
        self._procedure = procedure
        self._name = parse_procedure_name(procedure.name)
        super().__init__(session, parse_table_name(procedure.table_type), script, guarded=True)
        self._what = f"the procedure '{procedure.name}'"

    def _describe(self) -> tuple[ServerColumn, ...]:
        what, name = f"describing the type '{self._table}'", statements.qualified(self._table)
        if rows := self._session.fetch(what, statements.TYPE_COLUMNS, name):
            return tuple(server_column(*row) for row in rows)
        raise self._session.failure(
            f"there is no table type '{self._table}' that this login can see. "
            "Check 'sqlWriterTableType'."
        )

    def keys(self) -> list[UniqueKey]:
        return []

    def write(self, rows: Rows) -> int:
        """The count is of the rows that the procedure was given. With none, it is not called."""
        procedure = self._procedure
        with self._changing():
            _, count = hold(self._session, self._table, self.server_columns, rows)
            if count:
                call = statements.call_with_rows(self._name, procedure, self._table, rows.columns)
                self._session.run(self._what, call, bound_values(procedure.parameters))
        return count
