from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from dateutil import rrule
from hypothesis import given
from hypothesis import strategies as st

from factories.calendars.grid import FREQUENCIES
from factories.calendars.recurrence import Recurrence
from factories.calendars.windows import Window
from factories.definitions.errors import Place
from factories.definitions.node import Node
from factories.definitions.times import parse_time
from factories.definitions.triggers import RecurrenceSettings

NEW_YORK, BERLIN = "Eastern Standard Time", "W. Europe Standard Time"


def recurrence(frequency, start, **rest):
    document = {"frequency": frequency, "startTime": start, **rest}
    return RecurrenceSettings(Node(document, Place("trigger/T"))).verified().recurrence


def first(count, frequency, start, since="1900-01-01", **rest):
    times = recurrence(frequency, start, **rest).since(parse_time(since))
    return [f"{each:%m-%d %H:%M}" for each in islice(times, count)]


def test_a_daily_time_keeps_to_the_wall_clock_when_the_clocks_change():
    found = first(2, "Day", "2026-10-31T10:00:00", timeZone=NEW_YORK)
    assert found == ["10-31 14:00", "11-01 15:00"]


def test_an_hourly_one_keeps_its_gaps_and_so_fires_25_times_on_the_long_day():
    hourly = recurrence("Hour", "2026-01-01T00:00:00", timeZone=BERLIN)
    day = Window(parse_time("2026-10-25T00:00+02:00"), parse_time("2026-10-26T00:00+01:00"))
    times = list(hourly.within(day))
    assert len(times) == 25
    assert {later - earlier for earlier, later in pairwise(times)} == {timedelta(hours=1)}


def test_a_utc_start_needs_no_z():
    assert first(1, "Day", "2026-01-01T06:00:00", timeZone="UTC") == ["01-01 06:00"]


def test_a_skipped_time_moves_forward_and_a_repeated_one_fires_once():
    options = {"timeZone": BERLIN, "schedule": {"hours": [2, 3], "minutes": [30]}}
    assert first(2, "Day", "2026-03-29T00:00:00", **options) == ["03-29 01:30", "03-30 00:30"]
    autumn = first(3, "Day", "2026-10-25T00:00:00", **options)
    assert autumn == ["10-25 00:30", "10-25 02:30", "10-26 01:30"]


def test_a_start_in_the_skipped_hour_keeps_its_clock_time_on_later_days():
    assert first(2, "Day", "2026-03-29T02:30:00", timeZone=BERLIN) == ["03-29 01:30", "03-30 00:30"]


def test_past_times_are_dropped_and_the_rhythm_is_kept():
    assert first(1, "Day", "2024-03-03T06:00:00Z", "2024-03-09", interval=4) == ["03-11 06:00"]


@pytest.mark.parametrize(
    ("frequency", "schedule", "expected"),
    [
        ("Day", {"hours": [5]}, ["01-11 05:20", "01-12 05:20"]),
        ("Day", {"minutes": [0, 45]}, ["01-10 09:45", "01-10 10:00", "01-10 10:45"]),
        ("Hour", {"minutes": ["15"]}, ["01-10 10:15", "01-10 11:15"]),
        ("Hour", {"hours": [9, 17]}, ["01-10 09:20", "01-10 17:20", "01-11 09:20"]),
        ("Week", {"weekDays": ["sunday", "FRIDAY"]}, ["01-12 09:20", "01-14 09:20"]),
        ("Month", {"monthDays": [-1]}, ["01-31 09:20", "02-29 09:20"]),
        ("Month", {"monthDays": [31]}, ["01-31 09:20", "03-31 09:20"]),
        ("Month", {"monthlyOccurrences": [{"day": "Friday", "occurrence": 5}]}, ["03-29 09:20"]),
        ("Month", {"monthlyOccurrences": [{"day": "Friday", "occurrence": -2}]}, ["01-19 09:20"]),
        ("Month", {"monthlyOccurrences": [{"day": "Monday"}]}, ["01-15 09:20", "01-22 09:20"]),
    ],
)
def test_a_schedule_picks_times_within_each_period(frequency, schedule, expected):
    assert first(len(expected), frequency, "2024-01-10T09:20:00Z", schedule=schedule) == expected


def test_a_month_with_no_schedule_falls_back_to_its_last_day():
    expected = ["01-31 00:00", "02-29 00:00", "03-31 00:00"]
    assert first(3, "Month", "2024-01-31T00:00:00Z") == expected


def test_the_end_time_itself_fires():
    found = first(9, "Day", "2024-01-01T08:00:00", endTime="2024-01-02T08:00:00", timeZone=BERLIN)
    assert found == ["01-01 07:00", "01-02 07:00"]


def test_what_can_never_fire_ends():
    never = {"interval": 12, "schedule": {"monthDays": [30]}}
    assert first(1, "Month", "2024-02-01T00:00:00Z", **never) == []
    assert first(9, "Day", "2024-01-01T00:00:00Z", "9999-12-30") == ["12-30 00:00", "12-31 00:00"]


def some(most, least=0):
    return st.lists(st.integers(least, most).filter(lambda n: n or not least), max_size=3).map(
        tuple
    )


starts = st.datetimes(datetime(2015, 1, 1), datetime(2030, 1, 1)).map(  # noqa: DTZ001
    lambda moment: moment.replace(second=0, microsecond=0, fold=0)
)
zones = st.sampled_from(["Europe/Berlin", "America/Nuuk", "Australia/Lord_Howe", "Asia/Kathmandu"])


@given(
    st.sampled_from(FREQUENCIES), st.integers(1, 7), starts, zones.map(ZoneInfo), some(59), some(23)
)
def test_going_from_time_to_time_gives_the_same_as_listing_them(
    frequency, interval, start, zone, minutes, hours
):
    rule = Recurrence(
        frequency, interval, start.replace(tzinfo=zone), zone=zone, minutes=minutes, hours=hours
    )
    listed = list(islice(rule.since(rule.start.astimezone(UTC)), 25))
    assert [rule.after(each) for each in listed[:-1]] == listed[1:]


@given(st.booleans(), st.integers(1, 5), starts, some(59), some(23), some(6), some(28, -28))
def test_it_agrees_with_dateutil_where_no_clock_changes(
    is_weekly, interval, start, minutes, hours, weekdays, month_days
):
    start = start.replace(tzinfo=UTC, day=min(start.day, 28))
    days = {"weekdays": weekdays} if is_weekly else {"month_days": month_days}
    ours = Recurrence(
        "Week" if is_weekly else "Month", interval, start, minutes=minutes, hours=hours, **days
    )
    theirs = rrule.rrule(
        rrule.WEEKLY if is_weekly else rrule.MONTHLY,
        start,
        interval,
        wkst=rrule.SU,
        byminute=minutes or None,
        byhour=hours or (range(24) if minutes else None),
        byweekday=([(day - 1) % 7 for day in weekdays] or None) if is_weekly else None,
        bymonthday=None if is_weekly else month_days or None,
    )
    assert list(islice(ours.since(start), 30)) == list(islice(theirs, 30))
