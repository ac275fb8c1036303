"""Version 1's `$$` expressions, such as `Text.Format('{0:yyyy}', SliceStart)`."""

import calendar
import inspect
import re
from collections.abc import Callable
from datetime import datetime, timedelta

from factories.calendars.grid import EARLIEST, add_months
from factories.calendars.windows import Window
from factories.definitions.errors import did_you_mean
from factories.definitions.times import parse_time
from factories.expressions.dotnet_dates import format_date

Value = datetime | int | str

_TOKEN = re.compile(r"\s*('(?:[^'\\]|\\.)*'|\d{1,18}|[A-Za-z_][\w.]*|\S)", re.DOTALL)
_FORMAT_ITEM = re.compile(r"\{\{|\}\}|\{(\d+)\s*(?:,\s*(-?\d{1,4})\s*)?(?::([^{}]*))?\}|[{}]")
_TYPE_WORDS = {datetime: "a time", int: "a whole number", str: "text"}
_MAX_NESTING = 50


def _format(template: str, *values: Value) -> str:
    def fill(item: re.Match[str]) -> str:
        if item[0] in ("{{", "}}"):
            return item[0][0]
        if item[1] is None:
            raise ValueError(f"the template has a lone {item[0]}. Write it twice to keep it")
        if int(item[1]) >= len(values):
            raise ValueError(f"the template uses {{{item[1]}}}, but no such value follows it")
        text, width = _format_value(values[int(item[1])], item[3]), int(item[2] or 0)
        return text.rjust(width) if width > 0 else text.ljust(-width)

    return _FORMAT_ITEM.sub(fill, template)


def _format_value(value: Value, pattern: str | None) -> str:
    if isinstance(value, datetime):
        return format_date(value, pattern or "MM/dd/yyyy HH:mm:ss")
    if isinstance(value, str) or not pattern:
        return str(value)
    padding = re.fullmatch(r"(0+)|[Dd](\d{0,2})", pattern)
    if not padding:
        raise ValueError(f"a number takes a format such as 00 or D2, not '{pattern}'")
    digits = len(padding[1]) if padding[1] else int(padding[2] or 0)
    return "-" * (value < 0) + str(abs(value)).zfill(digits)


def _days_in_month(time: datetime) -> int:
    return calendar.monthrange(time.year, time.month)[1]


def _end_of_day(time: datetime) -> datetime:
    return time.replace(hour=23, minute=59, second=59, microsecond=0)


# The names of the parameters give their types.
_PARAMETER_TYPES = {"time": datetime, "count": int, "text": str, "template": str}
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "Time.AddHours": lambda time, count: time + timedelta(hours=count),
    "Time.AddMinutes": lambda time, count: time + timedelta(minutes=count),
    "Time.StartOfHour": lambda time: time.replace(minute=0, second=0, microsecond=0),
    "Date.AddDays": lambda time, count: time + timedelta(days=count),
    "Date.AddWeeks": lambda time, count: time + timedelta(weeks=count),
    "Date.AddMonths": lambda time, count: add_months(time, count),
    "Date.AddQuarters": lambda time, count: add_months(time, 3 * count),
    "Date.AddYears": lambda time, count: add_months(time, 12 * count),
    "Date.Day": lambda time: time.day,
    "Date.DayOfWeek": lambda time: time.isoweekday() % 7,
    "Date.DayOfYear": lambda time: time.timetuple().tm_yday,
    "Date.DaysInMonth": _days_in_month,
    "Date.StartOfDay": lambda time: time.replace(hour=0, minute=0, second=0, microsecond=0),
    "Date.EndOfDay": _end_of_day,
    "Date.EndOfMonth": lambda time: _end_of_day(time.replace(day=_days_in_month(time))),
    "DateTime.From": parse_time,
    "DateTime.Ticks": lambda time: (time - EARLIEST) // timedelta(microseconds=1) * 10,
    "Text.Format": _format,
}
_FUNCTION_NAMES = {name.casefold(): name for name in _FUNCTIONS}


def usages() -> dict[str, str]:
    """How each function is written, by its name."""
    return {
        name: f"{name}({', '.join(inspect.signature(run).parameters)})"
        for name, run in _FUNCTIONS.items()
    }


def evaluate(expression: str, window: Window) -> Value:
    """Raises ValueError, with the position of the fault. The leading `$$` is optional."""
    return _Evaluation(expression, window).whole()


class _Evaluation:
    def __init__(self, expression: str, window: Window) -> None:
        self._tokens = list(_TOKEN.finditer(expression, 2 if expression.startswith("$$") else 0))
        self._end = len(expression)
        self._next = 0
        self._variables = {
            "SliceStart": window.start,
            "SliceEnd": window.end,
            "WindowStart": window.start,
            "WindowEnd": window.end,
        }

    def whole(self) -> Value:
        value = self._value(0)
        if self._peek():
            raise self._error(self._next, "the expression should have ended")
        return value

    def _value(self, depth: int) -> Value:
        at, token = self._next, self._peek()
        self._next += 1
        if depth > _MAX_NESTING:
            raise self._error(at, f"calls nest more than {_MAX_NESTING} deep")
        if token == "-":
            operand = self._value(depth + 1)
            if not isinstance(operand, int):
                raise self._error(at, "only a number can be negative")
            return -operand
        if token.isdecimal():
            return int(token)
        if len(token) > 1 and token.startswith("'"):
            return token[1:-1].replace("\\'", "'")
        if not token[:1].isalpha():
            raise self._error(
                at, "this quote is not closed" if token == "'" else "a value is missing"
            )
        if self._peek() == "(":
            return self._call(at, token, self._arguments(depth))
        for name, value in self._variables.items():
            if name.casefold() == token.casefold():
                return value
        raise self._error(at, f"'{token}' is no variable", did_you_mean(token, self._variables))

    def _arguments(self, depth: int) -> list[Value]:
        arguments: list[Value] = []
        while self._peek() != ")":
            if self._peek() != ("," if arguments else "("):
                raise self._error(self._next, "a comma or ) is missing")
            self._next += 1
            arguments.append(self._value(depth + 1))
        self._next += 1
        return arguments

    def _call(self, at: int, spelling: str, arguments: list[Value]) -> Value:
        name = _FUNCTION_NAMES.get(spelling.casefold())
        if not name:
            raise self._error(
                at, f"'{spelling}' is no function", did_you_mean(spelling, _FUNCTIONS)
            )
        signature = inspect.signature(_FUNCTIONS[name])
        try:
            given = signature.bind(*arguments).arguments
        except TypeError:
            raise self._error(at, f"{name} takes ({', '.join(signature.parameters)})") from None
        for parameter, value in given.items():
            expected = _PARAMETER_TYPES.get(parameter)
            if expected and not isinstance(value, expected):
                raise self._error(at, f"the {parameter} of {name} must be {_TYPE_WORDS[expected]}")
        try:
            return _FUNCTIONS[name](*arguments)
        except (ValueError, OverflowError) as error:
            raise self._error(at, f"in {name}, {str(error).rstrip('.')}") from None

    def _peek(self) -> str:
        return self._tokens[self._next][1] if self._next < len(self._tokens) else ""

    def _error(self, at: int, cause: str, advice: str = "") -> ValueError:
        offset = self._tokens[at].start(1) if at < len(self._tokens) else self._end
        return ValueError(f"At character {offset + 1} of the expression, {cause}.{advice}")
