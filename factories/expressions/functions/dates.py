"""Dates and times. They travel as text, and each function reads and writes that."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from factories.calendars.grid import add_months
from factories.expressions.context import Context
from factories.expressions.date_formats import write_timestamp
from factories.expressions.errors import ExpressionError, unknown
from factories.expressions.functions.base import function
from factories.expressions.timestamps import Timestamp, read_timestamp
from factories.expressions.zones import windows_zone

_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "year": 12}
_OUT_OF_RANGE = "the time would fall outside the years 1 to 9999"


def _moved(time: Timestamp, count: int, unit: str) -> Timestamp:
    folded = unit.lower()
    try:
        if folded in _SECONDS:
            return time.at(time.clock + timedelta(seconds=count * _SECONDS[folded]))
        if folded in _MONTHS:
            return time.at(add_months(time.clock, count * _MONTHS[folded]))
    except (OverflowError, ValueError):
        raise ExpressionError(_OUT_OF_RANGE) from None
    raise unknown("unit", unit, [each.title() for each in (*_SECONDS, *_MONTHS)])


@function("utcNow")
def utc_now(context: Context, format: str = "o") -> str:
    return write_timestamp(context.now(), format)


@function("getFutureTime")
def future_time(context: Context, count: int, unit: str, format: str = "o") -> str:
    return write_timestamp(_moved(context.now(), count, unit), format)


@function("getPastTime")
def past_time(context: Context, count: int, unit: str, format: str = "o") -> str:
    return future_time(context, -count, unit, format)


@function("addToTime")
def add_to_time(timestamp: str, count: int, unit: str, format: str = "o") -> str:
    return write_timestamp(_moved(read_timestamp(timestamp), count, unit), format)


@function("subtractFromTime")
def subtract_from_time(timestamp: str, count: int, unit: str, format: str = "o") -> str:
    return add_to_time(timestamp, -count, unit, format)


@function("addDays")
def add_days(timestamp: str, days: int, format: str = "o") -> str:
    return add_to_time(timestamp, days, "day", format)


@function("addHours")
def add_hours(timestamp: str, hours: int, format: str = "o") -> str:
    return add_to_time(timestamp, hours, "hour", format)


@function("addMinutes")
def add_minutes(timestamp: str, minutes: int, format: str = "o") -> str:
    return add_to_time(timestamp, minutes, "minute", format)


@function("addSeconds")
def add_seconds(timestamp: str, seconds: int, format: str = "o") -> str:
    return add_to_time(timestamp, seconds, "second", format)


@function("startOfHour")
def start_of_hour(timestamp: str, format: str = "o") -> str:
    return _start(timestamp, format)


@function("startOfDay")
def start_of_day(timestamp: str, format: str = "o") -> str:
    return _start(timestamp, format, hour=0)


@function("startOfMonth")
def start_of_month(timestamp: str, format: str = "o") -> str:
    return _start(timestamp, format, hour=0, day=1)


def _start(timestamp: str, format: str, hour: int | None = None, day: int | None = None) -> str:
    time = read_timestamp(timestamp)
    clock = time.clock.replace(
        day=day or time.clock.day,
        hour=time.clock.hour if hour is None else hour,
        minute=0,
        second=0,
        microsecond=0,
    )
    return write_timestamp(Timestamp(clock, 0, time.suffix), format)


@function("formatDateTime")
def format_date_time(timestamp: str, format: str = "o", locale: str = "en-US") -> str:
    return write_timestamp(read_timestamp(timestamp), format, locale)


@function("dayOfMonth")
def day_of_month(timestamp: str) -> int:
    return read_timestamp(timestamp).clock.day


@function("dayOfWeek")
def day_of_week(timestamp: str) -> int:
    return read_timestamp(timestamp).clock.isoweekday() % 7


@function("dayOfYear")
def day_of_year(timestamp: str) -> int:
    return read_timestamp(timestamp).clock.timetuple().tm_yday


@function("ticks")
def ticks(timestamp: str) -> int:
    time = read_timestamp(timestamp)
    since = time.clock - datetime.min  # noqa: DTZ901
    return since // timedelta(microseconds=1) * 10 + time.seventh_digit


@function("convertFromUtc")
def convert_from_utc(timestamp: str, zone: str, format: str = "o") -> str:
    time = read_timestamp(timestamp)
    if time.suffix != "Z":
        raise ExpressionError(
            "convertFromUtc needs a time that ends in Z",
            "For one that does not, write convertTimeZone(time, 'UTC', zone).",
            argument=0,
        )
    return write_timestamp(_converted(time, _zone("UTC"), _zone(zone, 1)), format)


@function("convertToUtc")
def convert_to_utc(timestamp: str, zone: str, format: str = "o") -> str:
    return convert_time_zone(timestamp, zone, "UTC", format)


@function("convertTimeZone")
def convert_time_zone(timestamp: str, from_zone: str, to_zone: str, format: str = "o") -> str:
    time = _converted(read_timestamp(timestamp), _zone(from_zone, 1), _zone(to_zone, 2))
    return write_timestamp(time, format)


def _zone(name: str, argument: int | None = None) -> ZoneInfo:
    try:
        return windows_zone(name)
    except ExpressionError as error:
        error.argument = argument
        raise


def _converted(time: Timestamp, source: ZoneInfo, target: ZoneInfo) -> Timestamp:
    utc = _zone("UTC")
    if time.suffix and source is not utc:
        raise ExpressionError(
            "the time states its own zone, so the source must be 'UTC'", argument=1
        )
    local = time.clock.replace(tzinfo=source)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise ExpressionError("a change of the clocks skips or repeats this time", argument=0)
    try:
        clock = local.astimezone(UTC).astimezone(target).replace(tzinfo=None, fold=0)
    except OverflowError:
        raise ExpressionError(_OUT_OF_RANGE) from None
    return Timestamp(clock, time.seventh_digit, "Z" if target is utc else "")
