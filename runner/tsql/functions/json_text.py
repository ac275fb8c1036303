"""JSON functions. They cut pieces from the text, as SQL Server does, so that 1.50 stays 1.50."""

import re
from collections.abc import Callable, Sequence
from functools import reduce

from runner.tsql.casts import as_text, convert
from runner.tsql.duck import fail, let, refuse, text
from runner.tsql.errors import Refused, SqlError
from runner.tsql.scope import Relation
from runner.tsql.types import INT, SqlType, Value, declared, string

_DEEPEST = 16
_STRING = r'"(?:[^"\\]|\\.)*"'
# A regular expression cannot count brackets, but it can be written out to a depth.
_NESTED = reduce(
    lambda inner, _: rf'[\[{{](?:[^\[\]{{}}"]|{_STRING}|{inner})*[\]}}]', range(_DEEPEST), _STRING
)
_VALUE = rf'{_STRING}|{_NESTED}|[^\s,\[\]{{}}"]+'
_MEMBER = rf"({_STRING})\s*:\s*({_VALUE})"
_STEP = re.compile(r'\.(\w+)|\."([^"\\]*)"|\[(\d+)\]')
_WHOLE = string(None, unicode=True)
_SHORT = string(4000, unicode=True)


def _trimmed(value: Value) -> str:
    return f"trim({as_text(value).sql}, ' ' || chr(9) || chr(10) || chr(13))"


def _is_valid(v: str) -> str:
    """DuckDB also takes NaN, Infinity and a last comma."""
    bare = f"regexp_replace({v}, '{_STRING}', '0', 'g')"
    return rf"(json_valid({v}) AND NOT regexp_matches({bare}, '(?i),\s*[\]}}]|nan|inf'))"


def _is_nested(v: str) -> str:
    return f"left({v}, 1) IN ('[', '{{')"


def isjson(value: Value, wanted: str = "") -> Value:
    starts = {"": "[[{]", "ARRAY": "[[]", "OBJECT": "[{]", "VALUE": "", "SCALAR": '["0-9-]'}
    if wanted not in starts:
        raise SqlError(f"'{wanted}' is not a recognized isjson option.")
    sql = let(
        lambda v: f"CAST({_is_valid(v)} AND regexp_matches({v}, '^{starts[wanted]}') AS INTEGER)",
        _trimmed(value),
    )
    return Value(sql, INT)


def _document(value: Value) -> str:
    bad = fail("JSON text is not properly formatted.")
    return let(
        lambda v: (
            f"CASE WHEN NOT ({_is_valid(v)} AND {_is_nested(v)}) THEN {bad} "
            f"WHEN NOT regexp_full_match({v}, '{_NESTED}') "
            f"THEN {refuse(f'JSON that is over {_DEEPEST} levels deep', v)} ELSE {v} END"
        ),
        _trimmed(value),
    )


def _keys(v: str) -> str:
    quoted = f"regexp_extract_all({v}, '{_MEMBER}', 1)"
    return f"list_transform({quoted}, lambda quoted: json_extract_string(quoted, '$'))"


def _members(v: str) -> str:
    return f"regexp_extract_all({v}, '{_MEMBER}', 2)"


def _items(v: str) -> str:
    return f"regexp_extract_all(substr({v}, 2), '{_VALUE}')"


def _at(sql: str, path: object) -> str:
    """The text of what the path leads to, or NULL."""
    if not isinstance(path, str):
        raise Refused("a JSON path that is computed")
    start, _, steps = path.strip().partition("$")
    if start.strip() not in ("", "lax") or "$" not in path or _STEP.sub("", steps):
        raise Refused(f"the JSON path '{path}'")
    for bare, quoted, index in _STEP.findall(steps):
        sql = _item(sql, int(index)) if index else _member(sql, bare or quoted)
    return sql


def _item(sql: str, index: int) -> str:
    return let(lambda v: f"CASE WHEN left({v}, 1) = '[' THEN {_items(v)}[{index + 1}] END", sql)


def _member(sql: str, name: str) -> str:
    return let(
        lambda v: (
            f"CASE WHEN left({v}, 1) = '{{' "
            f"THEN {_members(v)}[list_position({_keys(v)}, {text(name)})] END"
        ),
        sql,
    )


def _plain(v: str) -> str:
    return (
        f"CASE WHEN left({v}, 1) = '\"' THEN json_extract_string({v}, '$') "
        f"WHEN {v} <> 'null' THEN {v} END"
    )


def _scalar(sql: str) -> str:
    return let(lambda v: f"CASE WHEN NOT {_is_nested(v)} THEN {_plain(v)} END", sql)


def _nested(sql: str) -> str:
    return let(lambda v: f"CASE WHEN {_is_nested(v)} THEN {v} END", sql)


def json_value(value: Value, path: Value) -> Value:
    found = _scalar(_at(_document(value), path.constant))
    return Value(let(lambda v: f"CASE WHEN length({v}) <= 4000 THEN {v} END", found), _SHORT)


def json_query(value: Value, path: Value | None = None) -> Value:
    return Value(_nested(_at(_document(value), path.constant if path else "$")), _WHOLE)


JsonColumn = tuple[str, str, Sequence[int | None], str | None, bool]


def openjson(arguments: list[Value], columns: Sequence[JsonColumn], alias: str) -> Relation:
    if len(arguments) > 2:
        raise SqlError("OPENJSON has too many arguments specified.")
    found = _nested(_at(_document(arguments[0]), arguments[1].constant if arguments[1:] else "$"))

    def entries(v: str) -> str:
        in_object = f"list_zip([''], [{v}])" if columns else f"list_zip({_keys(v)}, {_members(v)})"
        numbered = f"list_transform({_items(v)}, lambda item, n: (CAST(n - 1 AS VARCHAR), item))"
        pairs = "STRUCT(name VARCHAR, piece VARCHAR)[]"
        return (
            f"CASE left({v}, 1) WHEN '{{' THEN CAST({in_object} AS {pairs}) "
            f"WHEN '[' THEN CAST({numbered} AS {pairs}) END"
        )

    piece = f"struct_extract({alias}.entry, 'piece')"
    if columns:
        outputs = {column[0]: _column(piece, column) for column in columns}
    else:
        kind = (
            f"CASE left({piece}, 1) WHEN 'n' THEN 0 WHEN '\"' THEN 1 WHEN 't' THEN 3 "
            "WHEN 'f' THEN 3 WHEN '[' THEN 4 WHEN '{' THEN 5 ELSE 2 END"
        )
        outputs = {
            "key": Value(f"struct_extract({alias}.entry, 'name')", _SHORT),
            "value": Value(_plain(piece), _WHOLE),
            "type": Value(kind, INT),
        }
    listed = ", ".join(f"{value.sql} AS c{at}" for at, value in enumerate(outputs.values()))
    sql = f"SELECT {listed} FROM (SELECT unnest({let(entries, found)}) AS entry) AS {alias}"
    return Relation(sql, list(outputs), [value.type for value in outputs.values()])


def _column(piece: str, column: JsonColumn) -> Value:
    name, kind, sizes, path, as_json = column
    found = _at(piece, path) if path else _member(piece, name)
    target: SqlType = declared(kind, sizes)
    return convert(Value(_nested(found) if as_json else _scalar(found), _WHOLE), target)


def string_escape(value: Value, kind: Value) -> Value:
    if str(kind.constant).lower() != "json":
        raise Refused("STRING_ESCAPE for anything but 'json'")
    odd = r"[\x00-\x07\x0b\x0e-\x1f]"
    sql = let(
        lambda v: (
            f"CASE WHEN regexp_matches({v}, '{odd}') "
            f"THEN {refuse('STRING_ESCAPE of rare control characters', v)} "
            f"ELSE replace(CAST(to_json({v}) AS VARCHAR)[2:-2], '/', '\\/') END"
        ),
        as_text(value).sql,
    )
    return Value(sql, _WHOLE)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "JSON_VALUE": json_value,
    "JSON_QUERY": json_query,
    "STRING_ESCAPE": string_escape,
}
