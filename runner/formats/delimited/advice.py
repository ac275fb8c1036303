"""Which setting would read a file that does not fit. A guess goes in a message, never in data."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.tokenizer import BadQuote, Record, Tokenizer, TooWide

COMMON_DELIMITERS = (",", ";", "\t", "|")
_SAMPLE_ROWS = 20


def _rows(sample: bytes, dialect: Dialect) -> list[Record]:
    found: list[Record] = []
    records = Tokenizer(dialect).records(sample + b"\n", final=False)
    with suppress(BadQuote, TooWide):
        found.extend(islice((each for each in records if not each.is_blank), _SAMPLE_ROWS))
    return found


def _even_width(rows: list[Record]) -> int:
    widths = {len(row.values) for row in rows}
    return widths.pop() if len(widths) == 1 else 0


def other_delimiter(sample: bytes, dialect: Dialect) -> str:
    """Advice, if another common delimiter splits the first rows evenly into more columns."""
    rows = _rows(sample, dialect)
    widest, best = len(rows[0].values) if rows else 1, ""
    for delimiter in COMMON_DELIMITERS:
        width = _even_width(_rows(sample, replace(dialect, delimiter=delimiter)))
        if width > widest:
            widest, best = width, delimiter
    return best and f" Set 'columnDelimiter' to {json.dumps(best)}, which gives {widest} columns."


def other_row_delimiter(sample: bytes, dialect: Dialect) -> str:
    if Tokenizer(dialect).row_end.search(sample) or not (b"\n" in sample or b"\r" in sample):
        return ""
    return (
        f" The 'rowDelimiter' {json.dumps(dialect.row_delimiter)} is not in the file. "
        "Leave it out to read any line ends."
    )


def no_escapes(dialect: Dialect) -> str:
    escape, instead = dialect.escape, f"'{dialect.quote}'" if dialect.quote else '""'
    return (
        f"{escape}{escape} would be read as one {escape}, but other values show that this file "
        f"does not use {escape} as an escape. To keep both, set 'escapeChar' to {instead}."
    )


def _title(sample: bytes, dialect: Dialect, expected: Sequence[str]) -> str:
    rows = _rows(sample, dialect)
    names = {name.casefold() for name in expected}
    filled = [{value.strip().casefold() for value in row.values} - {""} for row in rows]
    for skipped in range(1, min(len(rows), _SAMPLE_ROWS // 2)):
        width = _even_width(rows[skipped:])
        is_table = len(rows) > skipped + 1 and len(filled[skipped]) == width > 1
        narrow_above = all(len(values) <= max(1, width // 2) for values in filled[:skipped])
        if (is_table and narrow_above) or (names and names <= filled[skipped]):
            return (
                " If the table starts below a title, set 'skipLineCount' to "
                f"{dialect.skip_lines + skipped}."
            )
    return ""


def _quoting(sample: bytes, dialect: Dialect) -> str:
    if dialect.quote or b'"' not in sample:
        return ""
    return " If values are in quotes, set 'quoteChar' to '\"'."


def advise(sample: bytes, dialect: Dialect, expected: Sequence[str] = ()) -> str:
    """A sentence to append to a message, or nothing. `sample` is whole lines of the file."""
    return (
        other_row_delimiter(sample, dialect)
        or other_delimiter(sample, dialect)
        or _title(sample, dialect, expected)
        or _quoting(sample, dialect)
    )
