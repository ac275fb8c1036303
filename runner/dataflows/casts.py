"""Conversions with Spark's meaning: one that fails gives null."""

import json

from sqlglot import exp

from runner.dataflows import patterns, sql, types
from runner.dataflows.decimals import HALF_EVEN, as_exact, rounded
from runner.dataflows.errors import Position
from runner.dataflows.sql import Value, call, cast, fill, try_cast
from runner.dataflows.types import ANY, BINARY, BOOLEAN, DATE, DOUBLE, STRING, TIMESTAMP, Type

_FRACTIONAL = r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*"
_FLOATING = rf"{_FRACTIONAL}|\s*(NaN|[-+]?Infinity)\s*"
_WHEN_SPELLED = "CASE WHEN regexp_full_match($1, $2) THEN $1 END"
_BOOLEAN = """CASE WHEN lower(trim($1)) IN ('t', 'true', 'y', 'yes', '1') THEN TRUE
    WHEN lower(trim($1)) IN ('f', 'false', 'n', 'no', '0') THEN FALSE END"""
# From a number's sign, its digits, where their point is, and DuckDB's own exponent.
_SCIENTIFIC = """$1 || left(trim($2, '0'), 1) || '.'
    || ifnull(nullif(substr(trim($2, '0'), 2), ''), '0')
    || 'E' || ($3 + $4 - 1 - length($2) + length(ltrim($2, '0')))"""


def convert(value: Value, target: Type, at: Position, *, exact: bool = False) -> Value:
    """`exact` is for a source's values: what would lose digits gives null too."""
    source, pattern, target = value.type, target.format, target if target.parts else target.plain()
    if target == ANY or (source == target.plain() and not pattern):
        return value
    if source == ANY:
        return sql.null(target.plain())
    if source.parts and source.kind == target.kind:
        return _nested(value, target, at)
    if target == STRING:
        return to_text(value, at, pattern)
    converted = None
    if source == STRING:
        converted = _from_text(value, target, pattern, at, exact)
    elif source == target or (source.is_time and target.is_time):
        converted = cast(value, target)
    elif source.is_number and target.is_number:
        converted = _renumbered(value, target)
    elif BOOLEAN in (source, target) and (source.is_number or target.is_number):
        converted = cast(value, target)
    elif source.is_whole and target == TIMESTAMP:
        converted = Value(call("epoch_ms", cast(value, types.LONG)), TIMESTAMP)
    elif source == TIMESTAMP and target == types.LONG:
        raise at.lacks("a timestamp as a number", "Subtract a timestamp from it for milliseconds.")
    if converted is None:
        raise at.error(f"A value of type {source} cannot become {target}.")
    if exact and source != STRING and not target.is_floating:
        same = fill("$1 = $2", convert(converted, source, at), value)
        return Value(sql.case([(same, converted)]), target)
    return converted


def _nested(value: Value, target: Type, at: Position) -> Value:
    source = value.type
    if target.kind == "array":
        item = convert(Value(exp.var("each"), source.item), target.item, at)
        return cast(call("list_transform", value, sql.lambda_(item, "each")), target.plain())
    if target.kind == "map":
        return try_cast(value, target.plain())
    own = {name.casefold(): (name, kind) for name, kind in source.members.items()}
    members: dict[str, sql.Argument] = {}
    for name, kind in target.members.items():
        found = own.get(name.casefold())
        member = Value(call("struct_extract", value, found[0]), found[1]) if found else sql.null()
        members[name] = convert(member, kind, at)
    return cast(sql.case([(fill("$1 IS NOT NULL", value), sql.struct(members))]), target.plain())


def _from_text(text: Value, target: Type, pattern: str, at: Position, exact: bool) -> Value | None:
    if target.is_time:
        if target == DATE and not pattern and not exact:
            text = Value(fill(r"regexp_replace(trim($1), '(?s)[T ].*', '')", text), STRING)
        moment = patterns.read_time(text, pattern, at, digits=6 if exact else 3, whole=exact)
        return convert(moment, target, at, exact=exact and not pattern)
    if target == BOOLEAN:
        return Value(fill(_BOOLEAN, text), BOOLEAN)
    if target == BINARY:
        return Value(call("encode", text), BINARY)
    if not target.is_number:
        return None
    if pattern:
        text = patterns.NumberPattern.of(pattern, at).plain(text)
    if target.is_whole:
        regex = r"^\s*([-+]?\d+)(?:\.0*)?\s*$" if exact else r"^\s*([-+]?\d+)(?:\.\d*)?\s*$"
        return try_cast(call("regexp_extract", text, regex, 1), target)
    spelled = fill(_WHEN_SPELLED, text, _FLOATING if target.is_floating else _FRACTIONAL)
    if exact and not target.is_floating:
        too_fine = rf"\.\d{{{target.scale}}}\d*[1-9]|[eE]-"
        spelled = fill("CASE WHEN NOT regexp_matches($1, $2) THEN $1 END", spelled, too_fine)
    elif exact:
        template = "CASE WHEN NOT isinf($1) OR contains($2, 'Infinity') THEN $1 END"
        return Value(fill(template, try_cast(spelled, target), text), target)
    return try_cast(spelled, target)


def _renumbered(value: Value, target: Type) -> Value:
    source = value.type
    if target.is_whole:
        bits = types.WHOLE_BITS[target.kind]
        if types.WHOLE_BITS.get(source.kind, 128) <= bits:
            return cast(value, target)
        if source.is_floating:
            return try_cast(call("trunc", value), target)
        whole = fill("CAST($1 AS HUGEINT)", value if source.is_whole else call("trunc", value))
        return cast(fill("(($1 + $2) & $3) - $2", whole, 1 << (bits - 1), (1 << bits) - 1), target)
    # By way of the shortest text: DuckDB's own casts between the two kinds can miss a digit.
    is_decimal = [each.kind == "decimal" for each in (source, target)]
    if (source.is_floating and is_decimal[1]) or (is_decimal[0] and target.is_floating):
        return try_cast(cast(value, STRING), target)
    return try_cast(value, target)


def to_text(value: Value, at: Position, pattern: str = "") -> Value:
    source = value.type
    if source.parts:
        return json_text(value, at)
    if pattern and source.is_time:
        return patterns.format_time(cast(value, TIMESTAMP), pattern, at)
    if pattern and source.is_number:
        number = patterns.NumberPattern.of(pattern, at)
        whole = rounded(as_exact(value), number.most_fraction, HALF_EVEN)
        digits = cast(cast(whole, types.decimal(38, number.most_fraction)), STRING)
        # What no decimal holds, such as NaN, is still written.
        return Value(call("ifnull", number.spelled(digits), to_text(value, at)), STRING)
    if source == BINARY:
        return Value(call("decode", value), STRING)
    if source.kind == "decimal" and source.precision == source.scale:
        return Value(fill(r"regexp_replace(CAST($1 AS TEXT), '^(-?)\.', '\10.')", value), STRING)
    return _floating_text(value) if source.is_floating else cast(value, STRING)


def json_text(value: Value, at: Position) -> Value:
    """As Spark writes it, with no null members. DuckDB's would take decimals through doubles."""
    kind = value.type
    if kind.kind == "structure":
        members = {n: Value(call("struct_extract", value, n), t) for n, t in kind.members.items()}
        return Value(sql.case([(fill("$1 IS NOT NULL", value), json_object(members, at))]), STRING)
    if kind.parts:
        item, items, ends = exp.var("part"), value.sql, "[]"
        if kind.kind == "map":
            key = to_text(Value(call("struct_extract", item, "key"), kind.parts[0]), at)
            inner = json_text(Value(call("struct_extract", item, "value"), kind.item), at)
            text = fill("$1 || ':' || ifnull($2, 'null')", json_text(key, at), inner)
            items, ends = call("map_entries", value), "{}"
        else:
            text = call("ifnull", json_text(Value(item, kind.item), at), "null")
        texts = call("list_transform", items, sql.lambda_(text, "part"))
        return Value(fill("$2 || array_to_string($1, ',') || $3", texts, *ends), STRING)
    if kind == BINARY:
        value = Value(call("to_base64", value), STRING)
    elif kind == TIMESTAMP:
        value = Value(fill("replace(CAST($1 AS TEXT), ' ', 'T') || 'Z'", value), STRING)
    elif kind.is_floating:
        quoted = r"""regexp_replace($1, '^(NaN|-?Infinity)$', '"\1"')"""
        return Value(fill(quoted, to_text(value, at)), STRING)
    elif kind.is_number or kind == BOOLEAN:
        return to_text(value, at)
    return cast(call("to_json", to_text(value, at)), STRING)


def json_object(members: dict[str, Value], at: Position) -> Value:
    pairs = (
        fill("$1 || $2", json.dumps(name, ensure_ascii=False) + ":", json_text(value, at))
        for name, value in members.items()
    )
    return Value(fill("'{' || $1 || '}'", call("concat_ws", ",", *pairs)), STRING)


def _floating_text(value: Value) -> Value:
    """As Java writes it: 100.0, but 1.0E7 and 1.0E-4."""
    own = Value(exp.var("number"), value.type)
    mantissa = fill("split_part(CAST(abs($1) AS TEXT), 'e', 1)", own)
    scientific = fill(
        _SCIENTIFIC,
        fill("CASE WHEN $1 < 0 THEN '-' ELSE '' END", own),
        call("replace", mantissa, ".", ""),
        fill("length(split_part($1, '.', 1))", mantissa),
        fill("ifnull(TRY_CAST(split_part(CAST($1 AS TEXT), 'e', 2) AS INT), 0)", own),
    )
    body = fill(
        """CASE WHEN $1 = 0 OR abs($1) >= 0.001 AND abs($1) < 10000000 THEN CAST($1 AS TEXT)
        WHEN isnan($1) THEN 'NaN' WHEN isinf($1) THEN replace(CAST($1 AS TEXT), 'inf', 'Infinity')
        ELSE $2 END""",
        own,
        scientific,
    )
    return Value(sql.let(value, sql.lambda_(body, "number")), STRING)


def _for_text(kind: Type) -> Type:
    """The type in which to compare it with text. As doubles, two long keys could be equal."""
    if not kind.is_number or kind.is_floating:
        return DOUBLE if kind.is_number else kind
    if kind in (types.BYTE, types.SHORT, types.INTEGER):
        return DOUBLE
    own = types.as_decimal(kind)
    return types.decimal(38, max(own.scale, min(18, 38 - own.precision + own.scale)))


def unify(values: list[Value], at: Position, *, to_compare: bool = False) -> list[Value]:
    """In one type. Text is compared as the other side's type, and otherwise it wins."""
    kinds = [each.type for each in values]
    if to_compare and STRING in kinds and any(each not in (STRING, ANY) for each in kinds):
        kinds = [_for_text(each) for each in kinds if each != STRING]
    result = ANY
    for kind in kinds:
        if (wider := types.common(result, kind)) is None:
            raise at.error(f"The types {result} and {kind} do not go together.")
        result = wider
    return [convert(each, result, at) for each in values]
