"""When something runs, in words."""

from datetime import UTC

from factories.calendars.grid import Grid
from factories.calendars.recurrence import WEEKDAYS, Recurrence
from factories.definitions.fields import Settings
from factories.definitions.triggers import (
    BLOB_CREATED,
    BlobEventSettings,
    CustomEventSettings,
    ScheduleSettings,
    TumblingSettings,
)

_MOST_CLOCK_TIMES = 4


def every(period: Grid | Recurrence) -> str:
    unit = period.frequency.lower()
    return f"Every {unit}" if period.interval == 1 else f"Every {period.interval:,} {unit}s"


def fires_when(settings: Settings | None) -> str:
    if isinstance(settings, ScheduleSettings):
        recurrence, zone = settings.times.recurrence, settings.times.node.get("timeZone")
        words = " ".join(filter(None, [every(recurrence), _days(recurrence), _times(recurrence)]))
        return f"{words} ({'UTC' if recurrence.zone is UTC else zone.text()})"
    if isinstance(settings, TumblingSettings):
        return f"{every(settings.grid)}, {settings.concurrency} at a time"
    if isinstance(settings, BlobEventSettings):
        deeds = " or ".join("written" if e == BLOB_CREATED else "deleted" for e in settings.events)
        return f"When {settings.begins}*{settings.ends} is {deeds} in {settings.source}"
    if isinstance(settings, CustomEventSettings):
        about = (
            f" about {settings.begins}*{settings.ends}" if settings.begins or settings.ends else ""
        )
        return f"On {' or '.join(settings.events)}{about} from {settings.source}"
    return ""


def _days(recurrence: Recurrence) -> str:
    days = [WEEKDAYS[each] for each in recurrence.weekdays]
    days += [f"the {_nth(each)}{' day' * (each < 0)}" for each in recurrence.month_days]
    days += [
        f"the {_nth(number)} {WEEKDAYS[day]}" if number else f"every {WEEKDAYS[day]}"
        for day, number in recurrence.occurrences
    ]
    start = recurrence.start
    own = {"Week": WEEKDAYS[start.isoweekday() % 7], "Month": f"the {_nth(start.day)}"}
    named = ", ".join(days) or own.get(recurrence.frequency)
    return f"on {named}" if named else ""


def _times(recurrence: Recurrence) -> str:
    hours, minutes = sorted(set(recurrence.hours)), sorted(set(recurrence.minutes))
    if recurrence.frequency != "Minute":
        minutes = minutes or [recurrence.start.minute]
    if recurrence.frequency not in ("Minute", "Hour") and not recurrence.minutes:
        hours = hours or [recurrence.start.hour]
    if 0 < len(hours) * len(minutes) <= _MOST_CLOCK_TIMES:
        return "at " + ", ".join(f"{hour:02}:{minute:02}" for hour in hours for minute in minutes)
    past = f"at minute {', '.join(map(str, minutes))}" if minutes else ""
    if hours:
        return f"{past} in hour {', '.join(map(str, hours))}".strip()
    return past if recurrence.frequency in ("Minute", "Hour") else f"{past} of each hour"


def _nth(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_nth(-number)} last"
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10 if number // 10 != 1 else 0, "th")
    return f"{number}{suffix}"
