"""Dates and times. A timestamp has no zone: the flow's own is UTC, on every worker."""

import re
from zoneinfo import ZoneInfo

from runner.dataflows import sql
from runner.dataflows.casts import convert
from runner.dataflows.functions.base import function, name_of, plain
from runner.dataflows.scope import Call
from runner.dataflows.sql import Value, cast, fill
from runner.dataflows.types import DATE, DOUBLE, INTEGER, LONG, STRING, TIMESTAMP

_JAVA_ZONES = {
    "PST": "America/Los_Angeles",
    "CST": "America/Chicago",
    "AST": "America/Anchorage",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "CTT": "Asia/Shanghai",
    "AET": "Australia/Sydney",
    "ECT": "Europe/Paris",
    "NST": "Pacific/Auckland",
    "Z": "UTC",
}
_PARTS = {
    "year": "year($1)",
    "month": "month($1)",
    "dayOfMonth": "day($1)",
    "dayOfYear": "dayofyear($1)",
    "dayOfWeek": "dayofweek($1) + 1",
    "weekOfYear": "weekofyear($1)",
    "hour": "hour($1)",
    "minute": "minute($1)",
    "second": "second($1)",
    "millisecond": "millisecond($1) % 1000",
}
_DAY = 86_400_000
_DURATIONS = {"weeks": 7 * _DAY, "days": _DAY, "hours": 3_600_000, "minutes": 60_000}

for _name, _size in (_DURATIONS | {"seconds": 1000, "milliseconds": 1}).items():
    plain(_name, f"CAST($1 AS BIGINT) * {_size}", LONG, LONG)
plain("lastDayOfMonth", "last_day($1)", DATE, DATE)


def shifted(moment: Value, call: Call, index: int, *, to_utc: bool = False) -> Value:
    """Between UTC and the zone at that argument, if there is one."""
    if index >= len(call):
        return moment
    name = call.constant(index, STRING)
    if fixed := re.fullmatch(r"(?:GMT|UTC)?([-+])(\d\d?)(?::?(\d\d))?", name):
        minutes = (int(fixed[2]) * 60 + int(fixed[3] or 0)) * (
            -1 if (fixed[1] == "-") != to_utc else 1
        )
        return Value(fill("$1 + to_minutes($2)", moment, minutes), TIMESTAMP)
    zone = _JAVA_ZONES.get(name, name)
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise call.at.lacks(
            f"the time zone '{name}'", "Use a name such as 'Europe/Paris'."
        ) from None
    zones = (zone, "UTC") if to_utc else ("UTC", zone)
    return Value(fill("timezone($3, timezone($2, $1))", moment, *zones), TIMESTAMP)


@function(" ".join(_PARTS), 1, 2)
def _part(call: Call) -> Value:
    if len(call) > 1 and call.constant(1, STRING) not in ("UTC", "GMT"):
        raise call.at.lacks(f"a time zone in {name_of(call)}()", "Apply fromUTC() first.")
    return cast(fill(_PARTS[name_of(call)], call.value(0, TIMESTAMP)), INTEGER)


@function("currentTimestamp", 0)
@function("currentUTC currentDate", 0, 1)
def _now(call: Call) -> Value:
    started = call.scope.shared.started.replace(tzinfo=None)
    now = cast(started.isoformat(" ", "milliseconds"), TIMESTAMP)
    if name_of(call) == "currentDate":
        return cast(shifted(now, call, 0), DATE)
    if len(call) and call.constant(0, STRING) not in ("UTC", "GMT"):
        raise call.at.lacks("a time zone in currentUTC()", "Use fromUTC(currentUTC(), zone).")
    return now


@function("fromUTC toUTC", 1, 2)
def _shift(call: Call) -> Value:
    return shifted(call.value(0, TIMESTAMP), call, 1, to_utc=name_of(call) == "toUTC")


@function("addDays subDays addMonths subMonths", 2)
def _move(call: Call) -> Value:
    moment, name = call.value(0), name_of(call)
    moment = moment if moment.type.is_time else convert(moment, DATE, call.at)
    count = fill("$1 * $2", call.value(1, INTEGER), 1 if name.startswith("add") else -1)
    if name.endswith("Days"):
        return cast(fill("$1 + to_days($2)", moment, count), moment.type)
    # The end of a month stays the end of a month.
    moved = fill("$1 + to_months($2)", moment, count)
    template = """$2 + to_days(CAST(CASE WHEN day($1) = day(last_day($1))
        THEN day(last_day($2)) - day($2) ELSE 0 END AS INT))"""
    return cast(fill(template, moment, moved), moment.type)


@function("monthsBetween", 2, 3)
def _months_between(call: Call) -> Value:
    template = """(year($1) - year($2)) * 12 + month($1) - month($2) + CASE
        WHEN day($1) = day($2) OR day($1) = day(last_day($1)) AND day($2) = day(last_day($2)) THEN 0
        ELSE ((day($1) - day($2)) * 86400 + (hour($1) - hour($2)) * 3600
            + (minute($1) - minute($2)) * 60 + second($1) - second($2)) / 2678400 END"""
    months = cast(fill(template, call.value(0, TIMESTAMP), call.value(1, TIMESTAMP)), DOUBLE)
    is_rounded = len(call) < 3 or call.scope.constant(call.term.parts[2])
    return Value(sql.call("round", months, 8), DOUBLE) if is_rounded else months
