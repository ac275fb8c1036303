"""One transaction that holds the pre-copy script and the rows."""

import selectors
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from psycopg import sql
from psycopg.pq import TransactionStatus

from runner.errors import Cancelled, Failure, OutcomeUnknown
from runner.rows.arrays import concat
from runner.rows.canonical import to_text
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.exactness import Unfit, check_fit, refuse
from runner.stores.holding import HeldRows
from runner.stores.postgres import binary_rows, creating, receipts
from runner.stores.postgres.columns import describe_table
from runner.stores.postgres.holding import PostgresHeldRows, unique_keys
from runner.stores.postgres.sequences import Sequences
from runner.stores.postgres.session import Session, explain
from runner.stores.postgres.text_types import check_text, text_checks
from runner.stores.table_names import quoted, quoted_name
from runner.stores.tables import Load, NewColumns, TableName, UniqueKey

_SEND_BYTES = 128 * 1024
_LONGEST_NAME = 63
_TAKE_TURNS = "SELECT pg_advisory_xact_lock(hashtext('Headrace creates'), hashtext(%s))"
_PLAIN_MONEY = "SELECT '-1234.56'::money::numeric = -1234.56"


class PostgresLoad(Load):
    def __init__(
        self,
        session: Session,
        table: TableName,
        pre_copy_script: str | None,
        create: NewColumns,
        was_committed: Callable[[str], bool | None],
    ) -> None:
        self._was_committed = was_committed
        self._receipt = ""
        self._session = session
        self._table = table
        self._writing = f"writing to the table '{table}'"
        with session.doing(self._writing) as connection:
            connection.execute("BEGIN")
        if pre_copy_script:
            self._run_script(pre_copy_script)
        self._create(create)
        self.columns = describe_table(session, table)
        self._text_checks = text_checks(session, quoted_name(table))
        self._sequences = Sequences(session, quoted_name(table))

    def _create(self, create: NewColumns) -> None:
        table = self._table
        with self._session.doing(f"creating the table '{table}'") as connection:

            def lacks(kind: str, name: str) -> bool:
                return connection.execute(f"SELECT to_reg{kind}(%s)", [name]).fetchone() == (None,)

            if not lacks("class", quoted_name(table)) or not (columns := create()):
                return
            for name in (table.schema or "", table.table, *(each.name for each in columns)):
                if len(name.encode()) > _LONGEST_NAME:
                    raise self._session.failure(
                        f"the table '{table}' cannot be created, because PostgreSQL would cut the "
                        f"name '{name}' to {_LONGEST_NAME} bytes."
                    )
            # Another load may be making the same one, which shows only when it commits.
            if table.schema and lacks("namespace", quoted(table.schema)):
                connection.execute(_TAKE_TURNS, [table.schema])
                connection.execute(creating.create_schema(table.schema))
            connection.execute(_TAKE_TURNS, [quoted_name(table)])
            connection.execute(creating.create_table(table, columns))

    def _run_script(self, script: str) -> None:
        # Under EXECUTE the server itself refuses COMMIT and ROLLBACK, however they are reached.
        # It also refuses SELECT INTO as the last statement, hence the one that is added.
        body = sql.SQL("BEGIN EXECUTE {}; END").format(script + "\n;SELECT")
        with self._session.doing("the pre-copy script") as connection:
            try:
                connection.execute(sql.SQL("DO {}").format(body.as_string(connection)))
            except psycopg.errors.FeatureNotSupported as error:
                if error.diag.source_function != "exec_stmt_dynexecute":
                    raise
                raise self._session.failure(
                    "the pre-copy script shares one transaction with the rows, so it cannot use "
                    f"BEGIN, COMMIT or ROLLBACK. Nothing was changed. ({explain(error)})"
                ) from error

    def delete_marked(self, column: str, mark: bytes) -> None:
        statement = f"DELETE FROM {quoted_name(self._table)} WHERE {quoted(column)} = "
        with self._session.doing(self._writing) as connection:
            connection.execute(f"{statement} decode('{mark.hex()}', 'hex')")

    def check(self, column: Column, values: pa.Array) -> None:
        self._check_exact(column, values)
        # The server refuses this itself, so only a copy that skips rows pays for the search.
        if column.type is LogicalType.STRING:
            holds_nul = pc.match_substring(values, "\0")
            refuse(column, values, holds_nul, "PostgreSQL's text cannot hold the character NUL")

    def _check_exact(self, column: Column, values: pa.Array) -> None:
        check_fit(column, values)
        check_text(self._text_checks, column, values)

    def keys(self) -> list[UniqueKey]:
        return unique_keys(self._session, quoted_name(self._table))

    def hold(self, rows: Rows) -> HeldRows:
        table, rows = quoted_name(self._table), self._sequences.watching(rows)
        return PostgresHeldRows(self._session, self._writing, table, rows, self._copy)

    def write(self, rows: Rows) -> int:
        return self._copy(quoted_name(self._table), self._sequences.watching(rows))

    def _copy(self, into: str, rows: Rows) -> int:
        names = ", ".join(quoted(column.name) for column in rows.columns)
        is_binary = self._session.connection.info.encoding == "utf-8" and all(
            column in self.columns and binary_rows.can_encode(column) for column in rows.columns
        )
        form = "binary" if is_binary else "csv, ENCODING UTF8"
        # One COPY for all rows, so that triggers and foreign keys see them as one statement.
        command = f"COPY {into} ({names}) FROM STDIN (FORMAT {form})"
        with self._session.doing(self._writing) as connection:
            self._check_money(rows.columns)
            cursor = connection.cursor()
            # A second thread feeds the server while this one makes the next batch.
            with cursor.copy(command) as copy, ThreadPoolExecutor(1) as sender:
                sending: Future[None] | None = None
                for text in self._encoded(rows, is_binary):
                    if sending:
                        sending.result()
                    sending = sender.submit(self._send, copy, text)
                if sending:
                    sending.result()
            return cursor.rowcount

    def _check_money(self, columns: tuple[Column, ...]) -> None:
        for column in columns:
            money = column.native_type == "money"
            if money and self._session.connection.execute(_PLAIN_MONEY).fetchone() != (True,):
                raise self._session.failure(
                    f"the money column '{column.name}' cannot be written, because the server's "
                    "lc_monetary does not read 1234.56 as that amount."
                )

    def _encoded(self, rows: Rows, is_binary: bool) -> Iterator[bytes]:
        encode = binary_rows.encode if is_binary else _as_csv
        if is_binary:
            yield binary_rows.START
        count = 0
        for batch in rows.batches:
            self._session.context.cancel.check()
            try:
                for column, values in zip(rows.columns, batch.columns, strict=True):
                    self._check_exact(column, values)
                encoded = encode(rows.columns, batch) if len(batch) else b""
            except Unfit as unfit:
                raise unfit.failure(self._session.context.name, self._table, count) from None
            count += batch.num_rows
            yield encoded
        if is_binary:
            yield binary_rows.END

    def _send(self, copy: psycopg.Copy, text: bytes) -> None:
        raw = self._session.connection.pgconn
        with selectors.DefaultSelector() as selector:
            selector.register(raw.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            for start in range(0, len(text), _SEND_BYTES):
                copy.write(memoryview(text)[start : start + _SEND_BYTES])
                # Otherwise libpq would keep in memory all that a slow server has not yet taken.
                while raw.flush():
                    selector.select(timeout=1)
                    raw.consume_input()

    def receipt(self) -> str:
        self._receipt = self._receipt or receipts.issue(self._session)
        return self._receipt

    def commit(self) -> None:
        connection = self._session.connection
        self._session.context.cancel.check()
        # After an error, COMMIT would roll back and still report success.
        if connection.info.transaction_status is not TransactionStatus.INTRANS:
            raise self._session.failure(f"{self._writing} failed, so nothing was committed.")
        self._sequences.move_on()
        receipt = self.receipt()
        try:
            connection.execute("COMMIT")
        except psycopg.Error as error:
            if not (connection.broken and self._arrived(receipt)):
                raise self._session.failure(f"{self._writing} failed: {explain(error)}") from error

    def _arrived(self, receipt: str) -> bool:
        """Asks over a new connection, when the commit's own has brought no answer."""
        with suppress(Failure, Cancelled):
            if (committed := self._was_committed(receipt)) is not None:
                return committed
        raise OutcomeUnknown(
            f"Linked service '{self._session.context.name}': the connection was lost while "
            f"the rows for the table '{self._table}' were being committed."
        )


def _as_csv(columns: Sequence[Column], batch: pa.RecordBatch) -> bytes:
    arrays = list(map(_for_copy, columns, batch.columns))
    options = pyarrow.csv.WriteOptions(include_header=False, batch_size=4096)
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.record_batch(arrays, batch.schema.names), text, options)
    return bytes(text.getvalue())


def _for_copy(column: Column, values: pa.Array) -> pa.Array:
    """Arrow's CSV writer spells the other types in forms that PostgreSQL reads exactly."""
    match column.type:
        case LogicalType.BYTES:
            return concat("\\x", to_text(column, values))
        case LogicalType.TIME | LogicalType.DATE_TIME | LogicalType.DATE_TIME_OFFSET:
            return to_text(column, values)
    return values
