"""Comparing the stand-ins' rows and files with what a test expects."""

import difflib
import json
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from runner.errors import Failure
from runner.mocks.effects import open_files, open_tables
from runner.mocks.subsets import differences, shown
from runner.rows.canonical import json_rows
from runner.rows.columns import LogicalType
from runner.stores.near_names import differing_in_case
from runner.stores.opening import Connector
from runner.testing.cases import Expectations, ExpectedFile, ExpectedRows

MOST_LINES = 20
_MORE_ROWS_READ = 1000


def check_stores(expect: Expectations, connector: Connector) -> Iterator[str]:
    for rows in expect.sql:
        yield from _reported(" ".join(rows.query.split()), _check_rows(rows, connector))
    for service, path, file in expect.files:
        yield from _reported(f"{service.value}/{path}", _check_file(service, path, file, connector))


def _reported(subject: str, faults: Iterator[str]) -> Iterator[str]:
    try:
        lines = list(islice(faults, MOST_LINES + 1))
    except (Failure, DefinitionError) as error:
        lines = [str(error)]
    if len(lines) > MOST_LINES:
        lines[-1] = "…"
    if lines:
        yield "\n  ".join([subject, *lines])


def _check_rows(expected: ExpectedRows, connector: Connector) -> Iterator[str]:
    wanted = [each.value for each in expected.rows.items()]
    limit = len(wanted) + _MORE_ROWS_READ
    with open_tables(expected.service, connector) as store, store.query(expected.query) as result:
        is_decimal = [each.type is LogicalType.DECIMAL for each in result.columns]
        found = [
            {
                name: Decimal(str(value)) if exact and value is not None else value
                for (name, value), exact in zip(row.items(), is_decimal, strict=True)
            }
            for row in json_rows(result, limit)
        ]
    if len(found) != len(wanted):
        more = " or more" if len(found) == limit else ""
        yield f"rows: expected {len(wanted):,}, found {len(found):,}{more}"
    for number, (each, row) in enumerate(zip(wanted, found, strict=False), 1):
        if not isinstance(each, dict):
            values = each if isinstance(each, list) else [each]
            if len(values) != len(row):
                yield f"row {number}: expected {shown(values)}, found {shown(row)}"
                continue
            each = dict(zip(row, values, strict=True))
        yield from (f"row {number}, {fault}" for fault in differences(each, row))
    yield from (f"- {shown(each)}" for each in wanted[len(found) :])
    yield from (f"+ {shown(row)}" for row in found[len(wanted) :])


def _check_file(
    service: Node, path: str, expected: ExpectedFile, connector: Connector
) -> Iterator[str]:
    with open_files(service, connector) as store:
        if not expected.exists:
            yield from ["expected nothing there, but it exists"] if store.stat(path) else []
            return
        if not (entry := store.stat(path)):
            yield f"expected a file, but there is none.{differing_in_case(store, path)}"
            return
        if expected.text is None and expected.contains is None and not expected.document.present:
            return
        if entry.is_folder:
            yield "expected a file, but it is a folder"
            return
        with store.open(path) as stream:
            text = _with_line_feeds(stream.read().decode("utf-8-sig", "backslashreplace"))
    if expected.contains is not None and _with_line_feeds(expected.contains) not in text:
        yield f"expected it to contain {shown(expected.contains)}, found {shown(text)}"
    if expected.text is not None:
        wanted, found = _lines(_with_line_feeds(expected.text)), _lines(text)
        yield from difflib.unified_diff(wanted, found, "expected", "found", n=1, lineterm="")
    if expected.document.present:
        try:
            yield from differences(expected.document.value, json.loads(text))
        except json.JSONDecodeError as error:
            yield f"it is not one JSON document: {error}"


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n")


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")
