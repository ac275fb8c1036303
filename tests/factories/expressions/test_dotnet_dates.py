from datetime import UTC, datetime, timedelta, timezone

import pytest

from factories.expressions.dotnet_dates import format_date

MOMENT = datetime(2017, 4, 1, 15, 5, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("yyyy yy M MM MMM MMMM", "2017 17 4 04 Apr April"),
        ("d dd ddd dddd", "1 01 Sat Saturday"),
        ("H HH h hh t tt", "15 15 3 03 P PM"),
        ("m mm s ss", "5 05 9 09"),
        ("ss.fff", "09.000"),
        ("ss.FFF", "09"),
        ("K z zz zzz", "Z +0 +00 +00:00"),
        (r"\y 'yy' " + '"d\\"d"', 'y yy d"d'),
        ("YYYY-MM-DD", "YYYY-04-DD"),
        ("%M", "4"),
        ("%HH", "1515"),
        ("o", "2017-04-01T15:05:09.0000000Z"),
        ("s", "2017-04-01T15:05:09"),
        ("u", "2017-04-01 15:05:09Z"),
        ("r", "Sat, 01 Apr 2017 15:05:09 GMT"),
        ("d", "04/01/2017"),
        ("M", "April 01"),
        ("", "04/01/2017 15:05:09"),
    ],
)
def test_it_writes_each_field(pattern, expected):
    assert format_date(MOMENT, pattern) == expected


def test_midnight_is_twelve_on_the_short_clock():
    assert format_date(MOMENT.replace(hour=0), "hh tt") == "12 AM"


def test_it_writes_a_seventh_digit():
    moment = MOMENT.replace(microsecond=123450)
    assert format_date(moment, "fffffff FFFFFF", seventh_digit=7) == "1234507 12345"


def test_it_shows_offsets_and_universal_time():
    moment = MOMENT.replace(tzinfo=timezone(-timedelta(hours=3, minutes=30)))
    assert format_date(moment, "K z") == "-03:30 -3"
    assert format_date(moment, "u") == "2017-04-01 18:35:09Z"


@pytest.mark.parametrize("pattern", ["H", "yyyy\\", "'open", "ffffffff", "yy%", "%%"])
def test_it_refuses_a_bad_pattern(pattern):
    with pytest.raises(ValueError, match="date format"):
        format_date(MOMENT, pattern)
