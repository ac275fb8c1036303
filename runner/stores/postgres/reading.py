"""Results as Arrow batches, by way of CSV COPY."""

import codecs
import selectors
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import psycopg
import pyarrow as pa
import pyarrow.csv
from psycopg import generators
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult
from psycopg.rows import TupleRow

from runner.errors import Failure
from runner.rows.arrays import check_utf8
from runner.rows.canonical import arrow_schema, from_text
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.postgres.columns import result_columns
from runner.stores.postgres.session import Session

_BATCH_BYTES = 3 * 2**20
# Arrow strips one byte order mark, which must not be a value's own leading U+FEFF.
_START = codecs.BOM_UTF8


def stream(
    session: Session,
    statement: str,
    columns: tuple[Column, ...],
    what: str,
    at_end: Callable[[], None] = lambda: None,
) -> Generator[pa.RecordBatch, None, None]:
    """`at_end` is called when the server has sent every row, before the last batch is given."""
    command = f"COPY ({_in_plain_forms(statement, columns)}) TO STDOUT (FORMAT csv)"
    with (
        session.doing(what) as connection,
        connection.cursor().copy(command),
        ThreadPoolExecutor(1) as parser,
    ):
        lines, is_first = bytearray(_START), True
        parsing: Future[pa.RecordBatch] | None = None
        while _receive(connection, lines):
            session.context.cancel.check()
            if is_first:
                # A look-up or a preview needs no more, so this one does not wait for the next.
                yield _parse(lines, columns)
            else:
                before, parsing = parsing, parser.submit(_parse, lines, columns)
                if before:
                    yield before.result()
            lines, is_first = bytearray(_START), False
        if parsing:
            yield parsing.result()
    last = _parse(lines, columns) if lines != _START else None
    at_end()
    if last:
        yield last


def _receive(connection: psycopg.Connection[TupleRow], lines: bytearray) -> bool:
    """Add a batch of rows to `lines`. False if the COPY has ended, and ended well.

    This asks libpq itself, because psycopg's `Copy.read` costs more for a row than all else does.
    """
    raw = connection.pgconn
    next_row = raw.get_copy_data
    with selectors.DefaultSelector() as selector:
        selector.register(raw.socket, selectors.EVENT_READ)
        # The protocol gives each row as one message, so a batch never ends inside a row.
        while len(lines) < _BATCH_BYTES:
            size, line = next_row(1)
            # This ends with what libpq has read: a few kilobytes, or one long row.
            while size > 0:
                lines += line
                size, line = next_row(1)
            if size < 0:
                _check_ending(connection)
                return False
            if len(lines) < _BATCH_BYTES:
                selector.select(timeout=1)
                raw.consume_input()
    return True


def _check_ending(connection: psycopg.Connection[TupleRow]) -> None:
    """Rows also stop coming when the query fails."""
    for result in connection.wait(generators.fetch_many(connection.pgconn)):
        if result.status != ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result, connection.info.encoding)


def _in_plain_forms(statement: str, columns: tuple[Column, ...]) -> str:
    """Recast the two types whose text depends on the session, without changing the session."""
    names = [f"c{position}" for position in range(len(columns))]
    values = [_plain_form(name, column) for name, column in zip(names, columns, strict=True)]
    if values == names:
        return statement
    return (
        f"WITH result ({', '.join(names)}) AS ({statement}) SELECT {', '.join(values)} FROM result"
    )


def _plain_form(name: str, column: Column) -> str:
    if column.type is LogicalType.DATE_TIME_OFFSET:
        # Before about 1900, most zones have offsets with seconds in them.
        return f"({name} AT TIME ZONE 'UTC')::text || '+00'"
    return f"{name}::numeric" if column.native_type == "money" else name


def _parse(lines: bytearray, columns: tuple[Column, ...]) -> pa.RecordBatch:
    names = [str(position) for position in range(len(columns))]
    # Checking all the text at once takes a fifth of the time of checking each value.
    check_utf8(lines)
    table = pyarrow.csv.read_csv(
        pa.py_buffer(lines),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            check_utf8=False,
        ),
    )
    arrays = [from_text(each, table[i].combine_chunks()) for i, each in enumerate(columns)]
    return pa.RecordBatch.from_arrays(arrays, schema=arrow_schema(columns))


def _texts(result: PGresult, position: int) -> pa.Array:
    values = (result.get_value(row, position) for row in range(result.ntuples))
    return pa.array(values, pa.binary()).cast(pa.string())


def batch_of(result: PGresult, columns: tuple[Column, ...]) -> pa.RecordBatch:
    arrays = [from_text(column, _texts(result, at)) for at, column in enumerate(columns)]
    return pa.RecordBatch.from_arrays(arrays, schema=arrow_schema(columns))


def held_rows(result: PGresult) -> Rows:
    """The result of a script. It has committed, so a value that will not convert stays text."""
    columns = list(result_columns(result))
    for position, column in enumerate(columns):
        try:
            from_text(column, _texts(result, position))
        except Failure:
            columns[position] = replace(column, type=LogicalType.STRING)
    return Rows(tuple(columns), iter([batch_of(result, tuple(columns))]))
