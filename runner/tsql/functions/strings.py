"""Functions on text."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from runner.tsql.casts import as_text, cut, implicit
from runner.tsql.collation import WINDOWS_CHARACTERS, by_position, utf16_length
from runner.tsql.duck import fail, let, text
from runner.tsql.errors import REFUSAL, Refused
from runner.tsql.limits import LONG_TEXT, LONGEST_TEXT
from runner.tsql.operators import concatenate, like_regex
from runner.tsql.scope import Relation
from runner.tsql.types import BIGINT, INT, Family, SqlType, Value, string

_TOO_LONG = fail(f"{REFUSAL}{LONG_TEXT}.")


def _varying(value: Value) -> SqlType:
    return string(value.type.length, unicode=value.type.is_unicode)


def _grown(sql: str, source: Value, *others: Value) -> Value:
    """A result that may be longer than its source. Unless that is `max`, it ends at 8,000 bytes."""
    kind = string(None, unicode=any(value.type.is_unicode for value in (source, *others)))
    if source.type.length is None:
        return Value(sql, kind)
    return Value(cut(Value(sql, kind), kind.longest), replace(kind, length=kind.longest))


def _count(sql: str, source: Value) -> Value:
    kind = INT if source.type.length else BIGINT
    return Value(f"CAST({sql} AS {kind.storage})", kind)


def _whole(value: Value) -> str:
    return implicit(value, BIGINT).sql


def _length(function: str, value: Value) -> str:
    if isinstance(value.constant, int) and value.constant >= 0:
        return str(value.constant)
    error = fail(f"Invalid length parameter passed to the {function} function.")
    return let(lambda v: f"CASE WHEN {v} < 0 THEN {error} ELSE {v} END", _whole(value))


def _mapped(template: str, value: Value) -> Value:
    value = as_text(value)
    return Value(template.format(value.sql), _varying(value))


def upper(value: Value) -> Value:
    # DuckDB gives ß a capital, and SQL Server does not.
    return _mapped("translate(upper({}), 'ẞ', 'ß')", value)


def len_(value: Value) -> Value:
    value = as_text(value)
    return _count(utf16_length(f"rtrim({value.sql}, ' ')"), value)


def datalength(value: Value) -> Value:
    if value.family is Family.BINARY:
        return _count(f"octet_length({value.sql})", value)
    if value.family is not Family.TEXT:
        raise Refused(f"DATALENGTH of {value.type.name}")
    return _count(f"{utf16_length(value.sql)} * {2 if value.type.is_unicode else 1}", value)


def _part(sql: str, value: Value, length: Value) -> Value:
    kind = _varying(value)
    if kind.length and isinstance(length.constant, int):
        kind = replace(kind, length=max(1, min(kind.length, length.constant)))
    return Value(sql, kind)


def _end(side: str, value: Value, length: Value) -> Value:
    value = as_text(value)
    return _part(f"{side}({by_position(value)}, {_length(side, length)})", value, length)


def substring(value: Value, start: Value, length: Value) -> Value:
    value = as_text(value)
    sql = let(
        # A start before the first character uses up some of the length.
        lambda v, at, size: (
            f"CASE WHEN {at} < 1 THEN left({v}, CASE WHEN {at} + {size} < 1 THEN 0 "
            f"ELSE {at} + {size} - 1 END) ELSE substr({v}, {at}, {size}) END"
        ),
        by_position(value),
        _whole(start),
        _length("substring", length),
    )
    return _part(sql, value, length)


def charindex(needle: Value, value: Value, start: Value | None = None) -> Value:
    value = as_text(value)
    sql = let(
        lambda find, v, at: (
            f"CASE WHEN {find} || {v} IS NULL OR {at} IS NULL THEN NULL WHEN {find} = '' THEN 0 "
            f"ELSE coalesce(nullif(instr(substr({v}, greatest({at}, 1)), {find}), 0) "
            f"+ greatest({at}, 1) - 1, 0) END"
        ),
        f"lower({as_text(needle).sql})",
        f"lower({by_position(value)})",
        _whole(start) if start else "1",
    )
    return _count(sql, value)


def patindex(pattern: Value, value: Value) -> Value:
    written, value = pattern.constant, as_text(value)
    if not (isinstance(written, str) and len(written) > 2 and written[0] == written[-1] == "%"):
        raise Refused("PATINDEX, except with a constant pattern that starts and ends with %")
    if written[1] == "%":
        raise Refused(f"the PATINDEX pattern '{written}'")
    regex = text(f"(?is)^(.*?){like_regex(written[1:-1], None)}")
    sql = let(
        lambda v: (
            f"CASE WHEN regexp_matches({v}, {regex}) "
            f"THEN length(regexp_extract({v}, {regex}, 1)) + 1 WHEN {v} IS NOT NULL THEN 0 END"
        ),
        by_position(value),
    )
    return _count(sql, value)


def _would_pass_the_limit(value: str, old: str, new: str) -> str:
    """The places are counted only if there could be enough of them."""
    places = f"(length({value}) - length(replace(lower({value}), lower({old}), '')))"
    return (
        f"CASE WHEN strlen({value}) * (strlen({new}) - strlen({old})) > {LONGEST_TEXT} "
        f"THEN {places} // length({old}) * length({new}) > {LONGEST_TEXT} END"
    )


def replace_(value: Value, old: Value, new: Value) -> Value:
    value, old, new = as_text(value), as_text(old), as_text(new)
    sql = let(
        lambda v, find, put: (
            f"CASE WHEN {find} = '' AND {put} IS NOT NULL THEN {v} "
            f"WHEN {_would_pass_the_limit(v, find, put)} THEN {_TOO_LONG} "
            f"ELSE regexp_replace({v}, "
            f"regexp_escape({find}), replace({put}, '\\', '\\\\'), 'gi') END"
        ),
        value.sql,
        old.sql,
        new.sql,
    )
    return _grown(sql, value, old, new)


def stuff(value: Value, start: Value, length: Value, new: Value) -> Value:
    value, new = as_text(value), as_text(new)
    sql = let(
        lambda v, at, size, put: (
            f"CASE WHEN {at} BETWEEN 1 AND length({v}) AND {size} >= 0 "
            f"THEN concat(left({v}, {at} - 1), {put}, substr({v}, {at} + {size})) END"
        ),
        by_position(value),
        _whole(start),
        _whole(length),
        new.sql,
    )
    return _grown(sql, value, new)


def replicate(value: Value, times: Value) -> Value:
    value = as_text(value)
    count = "least({0}, 8000)" if value.type.length else "{0}"
    sql = let(
        lambda v, n: (
            f"CASE WHEN CAST(length({v}) AS DOUBLE) * {count.format(n)} > {LONGEST_TEXT} "
            f"THEN {_TOO_LONG} WHEN {n} >= 0 THEN repeat({v}, {count.format(n)}) END"
        ),
        value.sql,
        _whole(times),
    )
    return _grown(sql, value)


def concat(first: Value, second: Value, *others: Value) -> Value:
    return concatenate([first, second, *others], skip_nulls=True)


def concat_ws(separator: Value, first: Value, second: Value, *others: Value) -> Value:
    between, *parts = (as_text(value) for value in (separator, first, second, *others))
    sql = f"concat_ws(coalesce({between.sql}, ''), {', '.join(part.sql for part in parts)})"
    return _grown(sql, concatenate([between, *parts]))


def reverse(value: Value) -> Value:
    value = as_text(value)
    characters = f"list_reverse(string_split({by_position(value)}, ''))"
    return Value(f"array_to_string({characters}, '')", _varying(value))


def quotename(value: Value, mark: Value | None = None) -> Value:
    pairs = ("[]", "''", '""', "()", "<>", "{}", "``")
    wanted = mark.constant if mark else "["
    pair = next((pair for pair in pairs if wanted in tuple(pair)), None)
    if pair is None:
        raise Refused("QUOTENAME with that quote character")
    opening, closing = map(text, pair)
    sql = let(
        lambda v: (
            f"CASE WHEN length({v}) <= 128 THEN "
            f"{opening} || replace({v}, {closing}, {closing} || {closing}) || {closing} END"
        ),
        as_text(value).sql,
    )
    return Value(sql, string(258, unicode=True))


def char(code: Value) -> Value:
    sql = let(
        lambda n: (
            f"CASE WHEN {n} BETWEEN 128 AND 159 THEN "
            f"substr('{WINDOWS_CHARACTERS}', {n} - 127, 1) "
            f"WHEN {n} BETWEEN 0 AND 255 THEN chr({n}) END"
        ),
        implicit(code, INT).sql,
    )
    return Value(sql, SqlType("char", 1))


def nchar(code: Value) -> Value:
    number = implicit(code, INT).sql
    sql = let(lambda n: f"CASE WHEN {n} BETWEEN 0 AND 65535 THEN chr({n}) END", number)
    return Value(sql, SqlType("nchar", 1))


def unicode(value: Value) -> Value:
    return Value(f"nullif(unicode({by_position(as_text(value))}), -1)", INT)


def string_split(
    value: Value, separator: Value, ordinal: Value | None = None, *, alias: str
) -> Relation:
    if ordinal and ordinal.constant not in (0, 1):
        raise Refused("STRING_SPLIT with a computed third argument")
    value, separator = as_text(value), as_text(separator)
    error = fail("Procedure expects parameter 'separator' of type 'nchar(1)/nvarchar(1)'.")
    pieces = let(
        lambda v, mark: (
            f"CASE WHEN length({mark}) = 1 "
            f"THEN regexp_split_to_array({v}, regexp_escape({mark}), 'i') ELSE {error} END"
        ),
        value.sql,
        separator.sql,
    )
    kind = string(value.type.length, unicode=value.type.is_unicode or separator.type.is_unicode)
    numbered = bool(ordinal and ordinal.constant)
    listed = "unnest(pieces) AS c0" + ", generate_subscripts(pieces, 1) AS c1" * numbered
    sql = f"SELECT {listed} FROM (SELECT {pieces} AS pieces) AS {alias}"
    return Relation(sql, ["value", "ordinal"][: 1 + numbered], [kind, BIGINT][: 1 + numbered])


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "LEN": len_,
    "DATALENGTH": datalength,
    "UPPER": upper,
    "LOWER": partial(_mapped, "lower({})"),
    "LTRIM": partial(_mapped, "ltrim({}, ' ')"),
    "RTRIM": partial(_mapped, "rtrim({}, ' ')"),
    "TRIM": partial(_mapped, "trim({}, ' ')"),
    "LEFT": partial(_end, "left"),
    "RIGHT": partial(_end, "right"),
    "SUBSTRING": substring,
    "CHARINDEX": charindex,
    "PATINDEX": patindex,
    "REPLACE": replace_,
    "STUFF": stuff,
    "REPLICATE": replicate,
    "SPACE": lambda count: replicate(Value("' '", string(1, unicode=False)), count),
    "CONCAT": concat,
    "CONCAT_WS": concat_ws,
    "REVERSE": reverse,
    "QUOTENAME": quotename,
    "CHAR": char,
    "NCHAR": nchar,
    "UNICODE": unicode,
}
