"""The parameters of a stored procedure or a script, read by the types that they declare.

Values mostly come from expressions, so a number may be text and a time has .NET's forms.
"""

import math
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from uuid import UUID

from factories.definitions.node import Json, Node
from factories.expressions.errors import ExpressionError
from factories.expressions.timestamps import Timestamp, read_timestamp
from factories.expressions.values import content_of, from_base64, kind_of, shape_of, text_of
from runner.rows.columns import LogicalType

PARAMETER_TYPES = {
    **{
        name: LogicalType(name)
        for name in ("String", "Boolean", "Int16", "Int32", "Int64", "Single", "Double", "Decimal")
    },
    **{name: LogicalType(name) for name in ("Guid", "DateTime", "DateTimeOffset", "Byte[]")},
    "Timespan": LogicalType.TIME,
    # The management API's own names.
    "Int": LogicalType.INT32,
    "Date": LogicalType.DATE_TIME,
}
MOST_DIGITS = 38

_NAME = re.compile(r"[\w#$][\w@#$]{0,126}")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(\.\d{1,7})?)?", re.ASCII)
_OFFSET = re.compile(r"([-+])(\d\d?):?(\d\d)?\s*$")


@dataclass(frozen=True)
class Parameter:
    name: str
    """Without `@`. It holds only what a name in SQL may. A script's may be empty, for `$1`."""
    type: LogicalType
    value: str | None
    """Exact text in the forms of `runner.rows.canonical`, or None for NULL."""
    is_output: bool = False


def procedure_parameters(node: Node) -> list[Parameter]:
    """Read `{name: {value, type}}`, or version 1's `{name: value}`."""
    parameters = []
    for name, given in node.members().items():
        is_plain = not isinstance(given.value, dict) or given.is_a("SecureString")
        value = given if is_plain else given.get("value")
        declared = None if is_plain else given.get("type")
        if not is_plain and not value.present and not _keys(given) <= {"value", "type"}:
            raise given.error(f"The parameter '{name}' must be written as {{value, type}}.")
        kind = parameter_type(declared) if declared and declared.present else _implied(value.value)
        parameters.append(Parameter(parameter_name(name, given), kind, exact_text(value, kind)))
    return parameters


def parameter_name(written: str, node: Node) -> str:
    name = written.strip().removeprefix("@")
    if not _NAME.fullmatch(name):
        raise node.error(
            f"'{written[:60]}' is not a parameter's name, which has letters, digits and '_'."
        )
    return name


def parameter_type(node: Node) -> LogicalType:
    return PARAMETER_TYPES[node.choice(tuple(PARAMETER_TYPES))]


def exact_text(node: Node, kind: LogicalType) -> str | None:
    """The message for a value that will not convert does not quote it: it may be a secret."""
    value = node.text() if node.is_a("SecureString") else node.value
    if value is None:
        return None
    convert, expected = _CONVERSIONS[kind]
    try:
        return convert(value)
    except (ValueError, OverflowError, ExpressionError):
        found = shape_of(value) if isinstance(value, str) else kind_of(value)
        raise node.error(
            f"A parameter of type {kind} takes {expected}, and this value, {found}, is not one."
        ) from None


def digits(number: str) -> tuple[int, int]:
    """How many a plain decimal has before its point, and after it."""
    whole, _, fraction = number.lstrip("-").partition(".")
    return len(whole.lstrip("0")), len(fraction)


def _keys(node: Node) -> set[str]:
    return {key.casefold() for key in node.members()}


def _implied(value: Json) -> LogicalType:
    if isinstance(value, bool):
        return LogicalType.BOOLEAN
    if isinstance(value, int):
        return LogicalType.INT64
    return LogicalType.DECIMAL if isinstance(value, float) else LogicalType.STRING


def _number(value: Json) -> Decimal:
    # A float's shortest form is the number as it was written.
    written = str(value).strip()
    if not _NUMBER.fullmatch(written):
        raise ValueError
    return Decimal(written)


def _whole(bits: int) -> tuple[Callable[[Json], str], str]:
    limit = 2 ** (bits - 1)

    def convert(value: Json) -> str:
        number = _number(value)
        if not -limit <= number < limit or number != int(number):
            raise ValueError
        return str(int(number))

    return convert, f"a whole number from {-limit:,} to {limit - 1:,}"


def _decimal(value: Json) -> str:
    plain = f"{_number(value):f}"
    if sum(digits(plain)) > MOST_DIGITS:
        raise ValueError
    return plain


def _double(value: Json) -> str:
    number = float(_number(value))
    if not math.isfinite(number):
        raise ValueError
    return repr(number)


def _single(value: Json) -> str:
    written = _double(value)
    struct.pack("<f", float(written))  # Raises OverflowError.
    return written


def _boolean(value: Json) -> str:
    spelled = str(value).strip().lower()
    if spelled not in ("true", "false", "1", "0"):
        raise ValueError
    return "true" if spelled in ("true", "1") else "false"


def _bytes(value: Json) -> str:
    content = from_base64(value) if isinstance(value, str) else content_of(value)
    if content is None:
        raise ValueError
    return content.hex()


def _clock(value: Json) -> str:
    found = _CLOCK.fullmatch(str(value).strip())
    if not found:
        raise ValueError
    return f"{found[1]:0>2}:{found[2]}:{found[3] or '00'}{found[4] or ''}"


def _written(moment: Timestamp) -> str:
    fraction = f".{moment.clock.microsecond:06}{moment.seventh_digit}".rstrip(".0")
    return moment.clock.isoformat(" ", "seconds") + fraction


def _date_time(value: Json) -> str:
    """A time with an offset becomes UTC, as on ADF's own machines."""
    return _written(read_timestamp(text_of(value)))


def _date_time_offset(value: Json) -> str:
    moment = read_timestamp(text_of(value))
    offset = _OFFSET.search(text_of(value)) if moment.suffix == "+00:00" else None
    sign, hours, minutes = offset.groups("00") if offset else ("+", "00", "00")
    shift = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
    return f"{_written(moment.at(moment.clock + shift))}{sign}{hours:0>2}:{minutes}"


_TIME = "a time such as 2024-03-05T14:00:00Z"
_CONVERSIONS: dict[LogicalType, tuple[Callable[[Json], str], str]] = {
    LogicalType.STRING: (text_of, "text"),
    LogicalType.BOOLEAN: (_boolean, "true or false"),
    LogicalType.INT16: _whole(16),
    LogicalType.INT32: _whole(32),
    LogicalType.INT64: _whole(64),
    LogicalType.SINGLE: (_single, "a number below 3.4e38"),
    LogicalType.DOUBLE: (_double, "a number"),
    LogicalType.DECIMAL: (_decimal, f"a number of at most {MOST_DIGITS} digits"),
    LogicalType.GUID: (lambda value: str(UUID(text_of(value).strip())), "a GUID"),
    LogicalType.BYTES: (_bytes, "a text in base64"),
    LogicalType.TIME: (_clock, "a time span of less than a day, such as 01:30:00"),
    LogicalType.DATE_TIME: (_date_time, _TIME),
    LogicalType.DATE_TIME_OFFSET: (_date_time_offset, _TIME),
}
