"""Results as Arrow batches, by way of CSV COPY."""

import re
from collections.abc import Generator
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv
from psycopg.pq.abc import PGresult

from runner.errors import Failure
from runner.rows.canonical import arrow_schema, from_text
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.postgres.columns import result_columns
from runner.stores.postgres.session import Session

_BATCH_BYTES = 2 * 2**20
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n\r]*) | (?P<opening>/\*) | (?P<end>;)
      | [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*"
      | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag) | \w[\w$]* | \S""",
    re.VERBOSE | re.DOTALL,
)


def split_statements(script: str) -> list[str]:
    """The statements that are not empty, without the comments around them."""
    spans: list[list[tuple[int, int]]] = [[]]
    position = 0
    while token := _TOKEN.search(script, position):
        position = _comment_end(script, token.start()) if token["opening"] else token.end()
        if token["end"]:
            spans.append([])
        elif not token["comment"] and not token["opening"]:
            spans[-1].append(token.span())
    return [script[each[0][0] : each[-1][1]] for each in spans if each]


def _comment_end(script: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(script, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise Failure("SqlOperationFailed", "The query has a /* comment that is never closed.")


def stream(
    session: Session, statement: str, columns: tuple[Column, ...], what: str
) -> Generator[pa.RecordBatch, None, None]:
    # Quoting every value tells null from empty text, and keeps a leading U+FEFF from being a BOM.
    command = f"COPY ({_in_plain_forms(statement, columns)}) TO STDOUT (FORMAT csv, FORCE_QUOTE *)"
    with session.doing(what) as connection, connection.cursor().copy(command) as copy:
        # The protocol gives each row as one message, so a batch never ends inside a row.
        lines = bytearray()
        for line in copy:
            lines += line
            if len(lines) >= _BATCH_BYTES:
                session.context.cancel.check()
                yield _parse(lines, columns)
                lines = bytearray()
    with session.doing(what) as connection:
        connection.commit()
    if lines:
        yield _parse(lines, columns)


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
    table = pyarrow.csv.read_csv(
        pa.py_buffer(lines),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    arrays = [from_text(each, table[i].combine_chunks()) for i, each in enumerate(columns)]
    return pa.RecordBatch.from_arrays(arrays, schema=arrow_schema(columns))


def held_rows(result: PGresult) -> Rows:
    """The result of a script. It has committed, so a value that will not convert stays text."""
    columns, arrays = [], []
    for position, column in enumerate(result_columns(result)):
        values = (result.get_value(row, position) for row in range(result.ntuples))
        array = pa.array(values, pa.binary()).cast(pa.string())
        try:
            arrays.append(from_text(column, array))
            columns.append(column)
        except Failure:
            arrays.append(array)
            columns.append(replace(column, type=LogicalType.STRING))
    batch = pa.RecordBatch.from_arrays(arrays, schema=arrow_schema(columns))
    return Rows(tuple(columns), iter([batch]))
