"""Refusing the text that PostgreSQL would round, cut or guess at, in types that travel as text.

Each column is taken apart, through arrays, ranges, domains and composites, into its plain types.
"""

from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from runner.rows.columns import Column, LogicalType
from runner.stores.exactness import refuse
from runner.stores.postgres.session import Session

Check = Callable[[Column, pa.Array], None]

_PARTS = """
    WITH RECURSIVE part (name, type, modifier, is_nested, is_field) AS (
        SELECT attname, atttypid, atttypmod, false, false FROM pg_attribute
        WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
        UNION
        SELECT name, within.type, within.modifier, is_nested OR typtype <> 'd',
            is_field OR typtype = 'c'
        FROM part JOIN pg_type AS own ON own.oid = part.type, LATERAL (
            SELECT typbasetype, typtypmod WHERE typtype = 'd'
            UNION ALL SELECT typelem, modifier WHERE typtype = 'b' AND typcategory = 'A'
            UNION ALL SELECT rngsubtype, -1 FROM pg_range
                WHERE own.oid::text IN (rngtypid::text, to_jsonb(pg_range) ->> 'rngmultitypid')
            UNION ALL SELECT atttypid, atttypmod FROM pg_attribute
                WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
        ) AS within (type, modifier)
    )
    SELECT name, typname, modifier, is_nested, is_field
    FROM part JOIN pg_type ON pg_type.oid = type WHERE typnamespace = 'pg_catalog'::regnamespace
"""
_DATE = r"\d{4,}-\d\d-\d\d"
_OFFSET = r" ?(?:Z|[-+]\d\d(?::?\d\d){0,2})"
_PUNCTUATION = r'[\[\]{}(),"\\\s]'
_ALL_FIELDS = 0x7FFF
_LONGEST = {"name": 63, "char": 1}
_MOST_REPEATS = 1000
_ROUNDED = "it would be rounded"


def text_checks(session: Session, table: str) -> dict[str, list[Check]]:
    """By column. `table` is quoted."""
    checks: dict[str, list[Check]] = {}
    with session.doing(f"describing the table {table}") as connection:
        for name, kind, modifier, is_nested, is_field in connection.execute(_PARTS, [table]):
            if check := _check(kind, modifier, is_nested):
                unchecked = partial(_unchecked, f"a field of type {kind} in a composite")
                checks.setdefault(name, []).append(unchecked if is_field else check)
    return checks


def check_text(checks: dict[str, list[Check]], column: Column, values: pa.Array) -> None:
    if column.type is LogicalType.STRING:
        for check in checks.get(column.name, ()):
            check(column, values)


def _check(kind: str, modifier: int, is_nested: bool) -> Check | None:
    digits = 6 if modifier < 0 else min(modifier & 0xFFFF, 6)
    clock = rf"\d\d?:\d\d(?::\d\d(?:\.\d{{0,{digits}}}0*)?)?"
    seconds = f"with at most {digits} digits after the seconds"
    match kind:
        case "date":
            return partial(_only, _DATE, "dates must be written as 2024-03-04")
        case "timestamp":
            form = f"times must be written as 2024-03-04 14:00:00, {seconds}"
            return partial(_only, f"{_DATE}(?:[ T]{clock})?", form)
        case "timestamptz":
            form = f"times must be written as 2024-03-04 14:00:00+01:00, {seconds}"
            return partial(_only, f"{_DATE}[ T]{clock}{_OFFSET}", form)
        case "time":
            return partial(_only, clock, f"times must be written as 14:00:00, {seconds}")
        case "timetz":
            form = f"times must be written as 14:00:00+01:00, {seconds}"
            return partial(_only, clock + _OFFSET, form)
        case "interval" if modifier >= 0 and modifier >> 16 != _ALL_FIELDS:
            return partial(_unchecked, "an interval that keeps only some of its fields")
        case "interval":
            # A fraction of a year becomes whole months, and small units hide a fraction.
            lost = rf"{_beyond(digits)}|\.\d*[1-9]\d*\s*(?:y|dec|c|mil(?:s|len|\b))"
            small = r"\d" if digits < 6 else r"\.\d*[1-9]\d*"
            return partial(_never, rf"(?i){lost}|{small}\s*(?:ms|millis|us|micros)", _ROUNDED)
        case "numeric" if modifier >= 0:
            scale = (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400
            if scale < 0:
                return partial(_unchecked, "a numeric with a negative scale")
            return partial(_never, rf"{_beyond(scale)}|\d\.?[eE]-", _ROUNDED)
        case "money":
            return partial(_never, _beyond(2), _ROUNDED)
        case "name" | "char" if is_nested:
            return partial(_unchecked, f"a list of the type {kind}")
        case "name" | "char":
            return partial(_at_most, _LONGEST[kind])
        case "varchar" | "bpchar" if is_nested and 0 <= modifier - 4 <= _MOST_REPEATS:
            # Other text that is too long is refused by the server.
            too_long = rf'[{{,(]\s*"(?:[^"\\]|\\.){{{modifier - 4}}} +"'
            return partial(_never, too_long, "spaces at the end of an item would be cut")
    return None


def _beyond(digits: int) -> str:
    return rf"\.\d{{{min(digits, _MOST_REPEATS)}}}\d*[1-9]"


def _only(value: str, form: str, column: Column, values: pa.Array) -> None:
    item = f"(?:{value}(?: BC)?|null|empty|-?infinity)"
    bounds = r"(?:(?:\[-?\d+:-?\d+\])+=)?"
    pattern = f"(?i)^{bounds}{_PUNCTUATION}*(?:{item}(?:{_PUNCTUATION}+|$))*$"
    wrong = pc.invert(pc.match_substring_regex(values, pattern))
    refuse(column, values, wrong, f"PostgreSQL would guess or round: {form}")


def _never(pattern: str, reason: str, column: Column, values: pa.Array) -> None:
    refuse(column, values, pc.match_substring_regex(values, pattern), reason)


def _at_most(size: int, column: Column, values: pa.Array) -> None:
    reason = f"it is too long: the most is {size} byte{'s' * (size != 1)}"
    refuse(column, values, pc.greater(pc.binary_length(values), size), reason)


def _unchecked(what: str, column: Column, values: pa.Array) -> None:
    reason = f"Headrace cannot tell whether {what} keeps it exactly. Load a text column instead"
    refuse(column, values, values.is_valid(), reason)
