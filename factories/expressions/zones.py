"""Time zones by their Windows names, which are the only ones that ADF takes."""

from functools import cache
from zoneinfo import ZoneInfo

from factories.expressions.errors import ExpressionError, unknown


def windows_zone(name: str) -> ZoneInfo:
    """Raises ExpressionError."""
    if key := _keys().get(name.lower()):
        return ZoneInfo(key)
    from tzlocal.windows_tz import tz_win, win_tz

    error = unknown("Windows time zone", name, win_tz)
    if name in tz_win:
        raise ExpressionError(error.cause, f"Did you mean '{tz_win[name]}'?")
    raise error


@cache
def _keys() -> dict[str, str]:
    from tzlocal.windows_tz import win_tz

    return {name.lower(): key for name, key in win_tz.items()}
