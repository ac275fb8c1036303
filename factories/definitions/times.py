"""The forms that times and time spans take in ADF JSON."""

import re
from datetime import UTC, datetime, timedelta

_TIMESPAN = re.compile(r"(-)?(?:(\d{1,7})\.)?(\d{1,7}):([0-5]?\d)(?::([0-5]?\d(?:\.\d+)?))?")


def parse_time(text: str) -> datetime:
    """Read ISO 8601 as a UTC time. No zone means UTC."""
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"'{text}' is not a time such as 2024-03-05T14:00:00Z.") from None


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def parse_timespan(text: str) -> timedelta:
    match = _TIMESPAN.fullmatch(text.strip())
    if not match:
        raise ValueError(f"'{text}' is not a time span such as 01:30:00 or 2.00:00:00 (two days).")
    minus, days, hours, minutes, seconds = match.groups()
    if days is None and seconds is not None and int(hours) > 23:
        # .NET reads 24:00:00 as days, hours and minutes.
        span = timedelta(days=int(hours), hours=int(minutes), minutes=float(seconds))
    else:
        span = timedelta(
            days=int(days or 0), hours=int(hours), minutes=int(minutes), seconds=float(seconds or 0)
        )
    return -span if minus else span


def format_timespan(span: timedelta) -> str:
    minutes, seconds = divmod(span.seconds, 60)
    days = f"{span.days}." if span.days else ""
    return f"{days}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
