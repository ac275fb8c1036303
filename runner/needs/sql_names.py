"""The tables and procedures that SQL text names.

It goes by the words before a name, and not by a parser: the text may be in any dialect, may be
procedural, and may have gaps where whole clauses will stand.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from runner.needs.need import NeedKind
from runner.stores.tables import TableName

_PART = r"""\[(?>[^\]]|\]\])*+\]|"(?>[^"]|"")*+"|`[^`]*+`|[\w@#$]++"""
_TOKEN = re.compile(
    rf"--[^\n]*|/\*.*?(?:\*/|\Z)|(N?'(?>[^']++|'')*+'?|(?:{_PART})(?>\s*+\.\s*+(?:{_PART})?)*+|\S)",
    re.DOTALL,
)
_DEFINED: dict[str, "NeedKind | Literal['schema']"] = {
    **dict.fromkeys(("TABLE", "VIEW", "SYNONYM"), "table"),
    **dict.fromkeys(("PROC", "PROCEDURE"), "procedure"),
    "TYPE": "table type",
    "SCHEMA": "schema",
}
_MODIFIERS = frozenset(
    ("OR", "ALTER", "REPLACE", "EXTERNAL", "UNLOGGED", "MATERIALIZED", "TEMP", "TEMPORARY")
)
_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """AS BEGIN CROSS DECLARE DELETE ELSE END EXCEPT EXEC EXECUTE FOR FROM FULL GO GROUP HAVING
        IF INNER INSERT INTERSECT INTO JOIN LATERAL LEFT LIMIT MERGE NATURAL ON OPTION ORDER OUTER
        OUTPUT RIGHT SELECT SET STATISTICS TABLE THEN TOP TRUNCATE UNION UPDATE USING VALUES WHEN
        WHERE WITH CASCADE NO DUAL""",
    )
)
_FROM_IS_NO_SOURCE = frozenset(("EXTRACT", "TRIM", "SUBSTRING", "OVERLAY"))
_SYSTEM_SCHEMAS = ("sys", "information_schema", "pg_catalog")


@dataclass(frozen=True)
class Mention:
    kind: "NeedKind | Literal['schema']"
    name: TableName
    is_created: bool
    at: int
    """Its offset in the text."""


@lru_cache(maxsize=2048)
def mentions(sql: str) -> tuple[Mention, ...]:
    """In order. Aliases, temporary tables, the system's own and those that it tests for are out."""
    found = [each for each in _TOKEN.finditer(sql) if each[1]]
    words = [each[1].upper() for each in found] + [""] * 8
    local = set(_local_names(words))
    kept = []
    for kind, index, is_created in _candidates(words):
        if index >= len(found) or words[index] in _KEYWORDS:
            continue
        name = _name(found[index][1])
        if name and (is_created or not _is_excused(name, kind, local)):
            kept.append(Mention(kind, name, is_created, found[index].start()))
    return tuple(kept)


def _candidates(words: list[str]) -> Iterator[tuple["NeedKind | Literal['schema']", int, bool]]:
    calls: list[str] = []
    statement = ""
    for index, word in enumerate(words):
        before, after = words[index - 1], index + 1
        if word in ("SELECT", "INSERT", "MERGE", "FETCH", "OUTPUT", "REVOKE"):
            statement = word
        if word == "(":
            calls.append(before)
        elif word == ")":
            del calls[-1:]
        elif word == "CREATE":
            while words[after] in _MODIFIERS:
                after += 1
            if kind := _DEFINED.get(words[after]):
                yield kind, after + (4 if words[after + 1] == "IF" else 1), True
        elif word == "INTO":
            yield "table", after, statement == "SELECT"
        elif word in ("EXEC", "EXECUTE", "CALL"):
            yield "procedure", after + 2 * (words[after + 1] == "="), False
        elif word in ("FROM", "JOIN", "USING"):
            is_operator = before == "DISTINCT" or not _FROM_IS_NO_SOURCE.isdisjoint(calls[-1:])
            if not is_operator and statement not in ("FETCH", "REVOKE"):
                yield from (("table", each, False) for each in _sources(words, after))
        elif word in ("UPDATE", "DELETE", "INSERT", "MERGE"):
            if before not in ("ON", "FOR", "KEY", "THEN", "AFTER", "OF", ","):
                yield "table", after, False
        elif word == "TRUNCATE" or (word, words[after : after + 1]) == ("ALTER", ["TABLE"]):
            yield "table", after + (words[after] == "TABLE"), False


def _sources(words: list[str], index: int) -> Iterator[int]:
    """Of `a, b AS x, c y`. A name with brackets after it is a function."""
    while words[index] not in ("", "(") and (
        words[index + 1] != "(" or words[index + 2] == "NOLOCK"
    ):
        yield index
        index += 1 + (words[index + 1] == "AS")
        index += words[index] not in _KEYWORDS and _name(words[index]) is not None
        if words[index] != ",":
            return
        index += 1


def _local_names(words: list[str]) -> Iterator[str]:
    for index, word in enumerate(words[:-8]):
        before, following = words[index - 1], words[index + 1 : index + 3]
        is_first = before in ("WITH", "RECURSIVE")
        if (following == ["AS", "("] and (is_first or before == ",")) or (
            is_first and following[0] == "("
        ):
            yield _bare(word)
        elif word in ("FROM", "JOIN"):
            for source in _sources(words, index + 1):
                alias = words[source + 1 + (words[source + 1] == "AS")]
                if _bare(alias) != _bare(words[source]):
                    yield _bare(alias)
        elif word == "OBJECT_ID" and following[0] == "(":
            yield "?" + _bare(following[1].removeprefix("N").strip("'"))


def _bare(word: str) -> str:
    name = _name(word)
    return name.table.casefold() if name else ""


def is_built_in(kind: str, name: TableName) -> bool:
    own = ("sp_execute", "sp_rename", "xp_") if kind == "procedure" else ("pg_", "sysobjects")
    is_in_system_schema = (name.schema or "").casefold() in _SYSTEM_SCHEMAS
    return is_in_system_schema or name.table.casefold().startswith(own)


def _is_excused(name: TableName, kind: str, local: set[str]) -> bool:
    table = name.table.casefold()
    return is_built_in(kind, name) or f"?{table}" in local or (not name.schema and table in local)


def _name(word: str) -> TableName | None:
    if word[:1] in "@#'" or word[:2] == "N'" or word[0].isdigit():
        return None
    parts = [
        part[1:-1].replace(part[-1] * 2, part[-1]) if part[0] in '["`' else part
        for part in re.findall(_PART, word)
    ]
    if not parts or parts[-1][:1] in "#":
        return None
    return TableName(parts[-2] if len(parts) > 1 and ".." not in word else None, parts[-1])
