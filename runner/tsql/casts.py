"""Conversion between types: by CAST, by comparison, and into a column."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from runner.tsql import times
from runner.tsql.collation import by_position, outside_code_page, utf16_length
from runner.tsql.duck import fail, let, refuse
from runner.tsql.errors import Refused, SqlError
from runner.tsql.types import (
    EXACT,
    MOST_DIGITS,
    NULL,
    NUMBERS,
    TIMES,
    Family,
    SqlType,
    Value,
    decimal,
    string,
)

MONEY_RANGES = {
    "money": ("-922337203685477.5808", "922337203685477.5807"),
    "smallmoney": ("-214748.3648", "214748.3647"),
}
_DIGITS = r"[-+]?(\d+\.?\d*|\.\d+)"
_GUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_TEXT_LENGTHS = {Family.BIT: 1, Family.INTEGER: 24, Family.FLOAT: 23}


def convert(
    value: Value, target: SqlType, style: int | None = None, *, lenient: bool = False
) -> Value:
    """As CAST and CONVERT do. If `lenient`, as TRY_CAST: a value that will not convert is NULL."""
    source = value.type
    if source == target:
        return value
    if source.family is Family.NULL:
        return Value(f"CAST(NULL AS {target.storage})", target)
    if target.family is Family.TEXT:
        return Value(_to_text(value, target, style, lenient), target)
    if source.family is target.family is Family.BINARY:
        return Value(_sized_bytes(value.sql, target), target)
    if source.family in EXACT and _holds(target, value):
        return Value(f"CAST({value.sql} AS {target.storage})", target)
    plain = isinstance(value.constant, str) and not style
    if plain and (known := times.from_literal(str(value.constant), target)):
        return Value(known, target)

    def attempt(sql: str) -> str:
        return _attempt(Value(sql, source), target, style)

    if source.family is Family.TEXT:
        problem = f"Conversion failed when converting the {source.name} value '"
        rest = f"' to data type {target}."
        return Value(_checked(attempt, value, lenient, lambda v: fail(problem, v, rest)), target)
    overflow = fail(f"Arithmetic overflow error converting {source.name} to data type {target}.")
    return Value(_checked(attempt, value, lenient, lambda _: overflow), target)


def _checked(
    attempt: Callable[[str], str], value: Value, lenient: bool, error: Callable[[str], str]
) -> str:
    """`attempt` gives NULL for what it cannot convert."""
    return let(
        lambda v: (
            f"CASE WHEN {v} IS NOT NULL THEN "
            f"coalesce({attempt(v)}, {'NULL' if lenient else error(v)}) END"
        ),
        value.sql,
    )


def _holds(target: SqlType, value: Value) -> bool:
    """Whether every such exact number fits as it is."""
    source = value.type
    if target.family is Family.INTEGER:
        return (
            source.family in (Family.BIT, Family.INTEGER) and source.precision <= target.precision
        )
    if target.family is Family.DECIMAL:
        precision, scale = digits_of(value)
        return precision - scale <= target.precision - target.scale and scale <= target.scale
    return target.family is Family.FLOAT


def _attempt(value: Value, target: SqlType, style: int | None) -> str:
    source, v = value.type, value.sql
    if source.family is Family.TEXT:
        return _from_text(value, target, style or 0)
    if source.family in NUMBERS and target.family in NUMBERS:
        if target.family is Family.BIT:
            return f"({v} <> 0)"
        # A fraction is dropped on the way to a whole number, except that money is rounded.
        if target.family is Family.INTEGER and source.family in (Family.DECIMAL, Family.FLOAT):
            v = f"trunc({v})"
        return _number(v, target)
    if source.family in NUMBERS and target.is_old_datetime:
        ticks = f"TRY_CAST(CAST({v} AS DOUBLE) * {times.DAY // 10_000} AS HUGEINT) * 10000"
        return times.build(f"TRY_CAST({ticks} + {times.BASE} AS BIGINT)", "0", target)
    if source.is_old_datetime and target.family in (Family.INTEGER, Family.FLOAT):
        days = f"(({times.exact_ticks(value)} - {times.BASE}) / {times.DAY})"
        return _number(f"floor({days} + 0.5)" if target.family is Family.INTEGER else days, target)
    families = {source.family, target.family}
    if families <= TIMES and families != {Family.DATE, Family.TIME}:
        return times.build(times.exact_ticks(value), times.offset_of(value), target)
    if Family.BINARY in families or source.is_old_datetime:
        raise Refused(f"a conversion from {source.name} to {target.name}")
    raise SqlError(f"Operand type clash: {source.name} is incompatible with {target.name}.")


def _number(sql: str, target: SqlType) -> str:
    number = f"TRY_CAST({sql} AS {target.storage})"
    if target.family is Family.MONEY:
        bounds = " AND ".join(MONEY_RANGES[target.name])
        return let(lambda v: f"CASE WHEN {v} BETWEEN {bounds} THEN {v} END", number)
    if target.family is Family.FLOAT:
        return let(lambda v: f"CASE WHEN isfinite({v}) THEN {v} END", number)
    return number


def _from_text(value: Value, target: SqlType, style: int) -> str:
    v = value.sql
    trimmed = f"trim({v}, ' ')"

    def matching(pattern: str, sql: str = trimmed, blank: str = "0") -> str:
        """DuckDB alone would also read `1.5` and `0x10` as whole numbers, and `1_000`."""
        return (
            f"CASE WHEN {sql} = '' THEN CAST({blank} AS {target.storage}) "
            f"WHEN regexp_full_match({sql}, '{pattern}') THEN {_number(sql, target)} END"
        )

    match target.family:
        case Family.INTEGER:
            return matching(
                r"[-+]?\d+", f"regexp_replace({trimmed}, '^([-+]) *(\\d*)$', '\\10\\2')"
            )
        case Family.DECIMAL:
            return matching(_DIGITS, blank="NULL")
        case Family.MONEY:
            return matching(_DIGITS, f"regexp_replace({trimmed}, '[$,]', '', 'g')")
        case Family.FLOAT:
            return matching(_DIGITS + r"([eE][-+]?\d+)?")
        case Family.BIT:
            return (
                f"CASE WHEN regexp_full_match({trimmed}, '(?i)false|[-+]?0*') THEN false "
                f"WHEN regexp_full_match({trimmed}, '(?i)true|[-+]?\\d+') THEN true END"
            )
        case Family.GUID:
            return f"nullif(regexp_extract(lower({v}), '^\\{{?({_GUID})', 1), '')"
        case Family.BINARY if style in (1, 2):
            prefix = "0[xX]" if style == 1 else ""
            data = _sized_bytes(f"unhex(regexp_replace({v}, '^0[xX]', ''))", target)
            return (
                f"CASE WHEN regexp_full_match({v}, '{prefix}([0-9a-fA-F]{{2}})*') THEN {data} END"
            )
        case Family.BINARY:
            raise Refused(f"a conversion from text to {target.name}, except with style 1 or 2")
    return times.from_text(v, target, style)


def _sized_bytes(sql: str, target: SqlType) -> str:
    if target.is_padded:
        sql = f"({sql} || repeat('\\x00'::BLOB, {target.length}))"
    return f"({sql})[1:{target.length}]" if target.length else sql


def _whole_text(value: Value, style: int | None) -> str:
    v = value.sql
    match value.family:
        case Family.TEXT:
            return v
        case Family.BIT | Family.INTEGER:
            return f"CAST(CAST({v} AS BIGINT) AS VARCHAR)"
        case Family.DECIMAL:
            return f"regexp_replace(CAST({v} AS VARCHAR), '^(-?)\\.', '\\10.')"
        case Family.MONEY if style in (None, 0, 2):
            return f"CAST(CAST({v} AS DECIMAL(21,{4 if style else 2})) AS VARCHAR)"
        case Family.MONEY if style == 1:
            return let(_with_commas, f"CAST({v} AS DECIMAL(21,2))")
        case Family.FLOAT if style in (1, 2):
            digits = f"printf('%.{7 if style == 1 else 15}e', CAST({v} AS DOUBLE))"
            return f"regexp_replace({digits}, 'e([-+])(\\d\\d)$', 'e\\10\\2')"
        case Family.FLOAT if not style:
            return (
                f"regexp_replace(printf('%g', CAST({v} AS DOUBLE)), 'e([-+])(\\d\\d)$', 'e\\10\\2')"
            )
        case Family.GUID:
            return f"upper({v})"
        case Family.BINARY if style in (1, 2):
            return f"('0x' || hex({v}))" if style == 1 else f"hex({v})"
        case family if family in TIMES:
            return times.to_text(value, style)
    raise Refused(f"CONVERT style {style or 0} from {value.type.name} to text")


def _with_commas(v: str) -> str:
    whole = f"format('{{:,}}', CAST(trunc(abs({v})) AS BIGINT))"
    return f"(CASE WHEN {v} < 0 THEN '-' ELSE '' END || {whole} || right(CAST({v} AS VARCHAR), 3))"


def _to_text(value: Value, target: SqlType, style: int | None, lenient: bool) -> str:
    source, sql, length = value.type, _whole_text(value, style), target.length
    if source.is_unicode and not target.is_unicode:
        lost = f"a conversion to {target.name} that would turn characters into '?'"
        sql = let(
            lambda v: (
                f"CASE WHEN {outside_code_page(v)} THEN {refuse(lost, v, 'Use nvarchar.')} "
                f"ELSE {v} END"
            ),
            sql,
        )
    if length is None:
        return sql
    if source.family in NUMBERS or source.family is Family.GUID:
        overflow = fail(f"Arithmetic overflow error converting {source.name} to {target}.")
        if source.name in ("tinyint", "smallint", "int") and not target.is_unicode:
            overflow = "'*'"
        elif lenient:
            overflow = "NULL"
        sql = let(lambda v: f"CASE WHEN length({v}) > {length} THEN {overflow} ELSE {v} END", sql)
    elif source.family is Family.BINARY:
        sql = f"left({sql}, {length - length % 2})"
    elif not source.length or source.length > length:
        sql = cut(Value(sql, target), length)
    return padded(sql, target)


def cut(value: Value, length: int) -> str:
    if not value.type.is_unicode:
        return f"left({value.sql}, {length})"
    return let(
        lambda v: (
            f"CASE WHEN {utf16_length(v)} > {length} "
            f"THEN left({by_position(Value(v, value.type))}, {length}) ELSE {v} END"
        ),
        value.sql,
    )


def padded(sql: str, target: SqlType) -> str:
    """The value, which fits, filled out to the length of a char, nchar or binary."""
    if not target.is_padded:
        return sql
    if target.family is Family.BINARY:
        return _sized_bytes(sql, target)
    return let(lambda v: f"({v} || repeat(' ', {target.length} - {utf16_length(v)}))", sql)


def as_text(value: Value) -> Value:
    """The argument of a string function."""
    if value.family is Family.TEXT:
        return value
    length = _TEXT_LENGTHS.get(value.family, 41)
    if value.family is Family.NULL:
        return convert(value, string(1, unicode=False))
    return Value(_whole_text(value, None), string(length, unicode=False))


def readable(value: Value) -> str:
    """The value as text, for a message."""
    return _whole_text(
        value, {Family.BINARY: 1, Family.MONEY: 2, Family.DATETIME: 121}.get(value.family)
    )


def implicit(value: Value, target: SqlType) -> Value:
    """A conversion that nobody wrote, which SQL Server allows for fewer pairs of types."""
    if value.family in TIMES and target.family in NUMBERS:
        raise SqlError(
            f"Implicit conversion from data type {value.type.name} to {target.name} is not "
            "allowed. Use the CONVERT function to run this query."
        )
    return convert(value, target)


def assign(value: Value, target: SqlType, table: str, column: str) -> Value:
    """For INSERT and UPDATE, where text and bytes that are too long are an error."""
    sized = target.length and target.family in (Family.TEXT, Family.BINARY)
    if not sized or value.family in (*NUMBERS, Family.NULL, Family.GUID):
        return implicit(value, target)
    if value.family is target.family and (value.type.length or 8001) <= (target.length or 0):
        return implicit(value, target)
    is_text = target.family is Family.TEXT
    unbounded = string(None, unicode=target.is_unicode) if is_text else SqlType("varbinary")
    whole = implicit(value, unbounded)
    problem = f"String or binary data would be truncated in table '{table}', column '{column}'"

    def checked(v: str) -> str:
        if target.family is Family.BINARY:
            size, error = f"octet_length({v})", fail(f"{problem}, which is {target}.")
        else:
            size = utf16_length(f"rtrim({v}, ' ')")
            error = fail(f"{problem}, which is {target}. The value is '", v, "'.")
        fitted = convert(Value(v, unbounded), target).sql
        return f"CASE WHEN {size} > {target.length} THEN {error} ELSE {fitted} END"

    return Value(let(checked, whole.sql), target)


def digits_of(value: Value) -> tuple[int, int]:
    """Precision and scale beside a decimal. A whole literal counts only the digits that it has."""
    if isinstance(value.constant, int):
        return len(str(abs(value.constant))), 0
    return value.type.precision, value.type.scale


def common_type(values: Sequence[Value]) -> SqlType:
    """The type of a CASE, a UNION or a comparison that mixes these values."""
    highest = max((value.type for value in values), key=lambda kind: kind.precedence, default=NULL)
    if highest.family is Family.DECIMAL:
        digits = [digits_of(value) for value in values if value.family in EXACT]
        whole = max(precision - scale for precision, scale in digits)
        scale = min(max(scale for _, scale in digits), MOST_DIGITS - whole)
        return replace(decimal(whole + scale, scale), name=highest.name)
    if highest.family in (Family.TEXT, Family.BINARY):
        lengths = [value.type.length for value in values if value.family is highest.family]
        if not all(lengths):
            if highest.family is Family.BINARY:
                return SqlType("varbinary")
            return string(None, unicode=any(value.type.is_unicode for value in values))
        return replace(highest, length=min(max(filter(None, lengths)), highest.longest))
    if highest.name in ("time", "datetime2", "datetimeoffset"):
        return replace(highest, scale=max(v.type.scale for v in values if v.family in TIMES))
    return highest


def unify(values: Sequence[Value]) -> list[Value]:
    target = common_type(values)
    return [implicit(value, target) for value in values]
