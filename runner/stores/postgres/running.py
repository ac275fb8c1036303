"""A script's blocks on PostgreSQL, whose results arrive in pieces however large they are."""

from collections.abc import Iterator, Sequence
from functools import partial

import psycopg
from psycopg import generators
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult

from runner.rows.columns import Rows
from runner.stores.postgres.columns import result_columns
from runner.stores.postgres.reading import batch_of
from runner.stores.postgres.session import Session
from runner.stores.postgres.statements import input_text, split_statements, with_parameters
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener, outputs_from_first_row

_PIECE_ROWS = 256
_CHANGES = (b"INSERT", b"UPDATE", b"DELETE", b"MERGE")
_COPIES = (ExecStatus.COPY_IN, ExecStatus.COPY_OUT, ExecStatus.COPY_BOTH)


class PostgresScript:
    def __init__(self, session: Session) -> None:
        self._session = session

    def run(self, what: str, sql: str, parameters: Sequence[Parameter], listener: Listener) -> None:
        def pass_on(notice: psycopg.errors.Diagnostic) -> None:
            listener.message(notice.message_primary or "")

        with (
            self._session.doing(what) as connection,
            outputs_from_first_row(parameters, listener) as hearing,
        ):
            connection.add_notice_handler(pass_on)
            if parameters:
                self._run_bound(sql, parameters, hearing)
            else:
                connection.pgconn.send_query(sql.encode())
                self._follow(hearing)
            connection.remove_notice_handler(pass_on)

    def _run_bound(self, sql: str, parameters: Sequence[Parameter], listener: Listener) -> None:
        """Values can be bound to only one statement at a time."""
        connection, statements = self._session.connection, split_statements(sql)
        is_idle = connection.info.transaction_status is TransactionStatus.IDLE
        begins = any(each.upper().startswith(("BEGIN", "START")) for each in statements)
        # Statements that are sent together share a transaction, so these must too.
        together = len(statements) > 1 and is_idle and not begins
        for statement in ["BEGIN", *statements, "COMMIT"] if together else statements:
            connection.pgconn.send_query_params(*_bound(statement, parameters))
            self._follow(listener)

    def _follow(self, listener: Listener) -> None:
        results = self._results(listener)
        for first in results:
            if first.status not in (ExecStatus.TUPLES_CHUNK, ExecStatus.TUPLES_OK):
                continue
            pieces, columns = _pieces(first, results), result_columns(first)
            if listener.wants_rows:
                listener.result(Rows(columns, map(partial(batch_of, columns=columns), pieces)))
            for _ in pieces:
                pass

    def _results(self, listener: Listener) -> Iterator[PGresult]:
        connection = self._session.connection
        connection.pgconn.set_chunked_rows_mode(_PIECE_ROWS)
        connection.wait(generators.send(connection.pgconn))
        while result := connection.wait(generators.fetch(connection.pgconn)):
            self._session.context.cancel.check()
            if result.status == ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)
            if result.status in _COPIES:
                raise self._session.failure("a script cannot COPY from STDIN or to STDOUT.")
            if (result.command_status or b"").startswith(_CHANGES):
                listener.changed(result.command_tuples or 0)
            yield result


def _pieces(piece: PGresult, results: Iterator[PGresult]) -> Iterator[PGresult]:
    """Those of one result set. Its last has no rows."""
    while piece.status == ExecStatus.TUPLES_CHUNK:
        yield piece
        piece = next(results)


def _bound(statement: str, parameters: Sequence[Parameter]) -> tuple[bytes, list[bytes | None]]:
    values: list[bytes | None] = []

    def marker(parameter: Parameter) -> str:
        text = input_text(parameter)
        values.append(None if text is None else text.encode())
        return f"${len(values)}"

    return with_parameters(statement, parameters, marker).encode(), values
