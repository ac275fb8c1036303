"""Text as SQL Server's default collation sees it: case and trailing spaces do not count.

DuckDB's own `nocase` does not reach keys or trailing spaces, so values are compared by a key.
"""

import re

from runner.tsql.duck import let, refuse
from runner.tsql.types import Family, Value

# Windows-1252, which is all that char and varchar hold under that collation.
_CODE_PAGE = r"\x00-\x7f\xa0-\xff\x81\x8d\x8f\x90\x9d" + bytes(range(128, 160)).decode(
    "cp1252", "ignore"
)
WINDOWS_CHARACTERS = "".join(
    bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)
)
"""What the bytes from 128 to 159 stand for. Every other byte is its own code point."""
OUTSIDE_CODE_PAGE = f"[^{_CODE_PAGE}]"
DEFAULT_NAMES = ("sql_latin1_general_cp1_ci_as", "latin1_general_ci_as", "database_default")
ASTRAL = r"\x{10000}-\x{10FFFF}"


def key(value: Value) -> str:
    """Equal for two values of one type exactly when SQL Server calls them equal."""
    if value.family is Family.TEXT:
        return f"lower(rtrim({value.sql}, ' '))"
    if value.family is Family.OFFSET:
        return f"struct_extract({value.sql}, 'ticks')"
    if value.family is Family.BINARY:
        return f"regexp_replace(hex({value.sql}), '(00)+$', '')"
    return value.sql


def sort_key(value: Value) -> str:
    if value.family is Family.TEXT:
        return f"icu_sort_key({key(value)}, 'en')"
    if value.family is Family.GUID:
        # The last group weighs most, and the first three are compared from their last byte.
        parts = [(25, 12), (20, 4), *((at, 2) for at in (17, 15, 12, 10, 7, 5, 3, 1))]
        return let(
            lambda v: "(" + " || ".join(f"substr({v}, {at}, {size})" for at, size in parts) + ")",
            value.sql,
        )
    return key(value)


def fits_code_page(text: str) -> bool:
    return not re.search(OUTSIDE_CODE_PAGE, text)


def outside_code_page(sql: str) -> str:
    return f"regexp_matches({sql}, '{OUTSIDE_CODE_PAGE}')"


def utf16_length(sql: str) -> str:
    """nvarchar counts an emoji as two."""
    return let(
        lambda v: (
            f"(length({v}) + CASE WHEN strlen({v}) = length({v}) THEN 0 "
            f"ELSE length(regexp_replace({v}, '[^{ASTRAL}]+', '', 'g')) END)"
        ),
        sql,
    )


def by_position(value: Value) -> str:
    """The text, for work that counts characters, where SQL Server would split a surrogate pair."""
    if not value.type.is_unicode:
        return value.sql
    return let(
        lambda v: (
            f"CASE WHEN regexp_matches({v}, '[{ASTRAL}]') "
            f"THEN {refuse('work by position on text with emoji or other surrogate pairs', v)} "
            f"ELSE {v} END"
        ),
        value.sql,
    )
