import pytest

from tests.support.documents import lake, pipeline, slice_copy, sliced, write_factory
from tests.support.triggers import (
    custom_trigger,
    schedule_trigger,
    taking_a_value,
    tumbling_trigger,
)

RANGE = ("--from", "2026-10-31", "--to", "2026-11-02")


@pytest.fixture
def folder(headrace):
    local = {"startTime": "2026-01-01T10:00:00", "timeZone": "Eastern Standard Time"}
    return write_factory(
        headrace.folder / "factory",
        taking_a_value(),
        schedule_trigger("Daily", "Day", **local),
        tumbling_trigger("Windows", interval=24, delay="00:05:00", endTime="2026-11-01T12:00:00Z"),
        custom_trigger("Event"),
    )


def test_a_schedule_has_times_and_no_windows(headrace, folder):
    expected = [{"due": "2026-10-31T14:00:00Z"}, {"due": "2026-11-01T15:00:00Z"}]
    assert headrace.json("schedule", folder, "daily", *RANGE) == expected
    assert "Sun 2026-11-01 10:00 EST" in headrace("schedule", folder, "Daily", *RANGE).stdout


def test_a_tumbling_trigger_has_windows(headrace, folder):
    window = {"start": "2026-10-31T00:00:00Z", "end": "2026-11-01T00:00:00Z"}
    found = headrace.json("schedule", folder, "Windows", *RANGE)
    assert found == [{"due": "2026-11-01T00:05:00Z", **window}]


def test_what_cannot_be_listed_says_why(headrace, folder):
    assert "custom events" in headrace("schedule", folder, "Event", *RANGE, status=1).stderr
    assert "Did you mean 'Daily'" in headrace("schedule", folder, "Dayly", *RANGE, status=2).stderr


def test_a_version_1_pipeline_has_slices(headrace):
    copying = pipeline("P", slice_copy("C"), start="2026-11-01T22:30:00Z", end="9999-09-09")
    datasets = [sliced("In", "in/a", external=True), sliced("Out", "out/a")]
    folder = write_factory(headrace.folder / "factory", lake(), *datasets, copying)
    found = headrace.json("schedule", folder, "P", *RANGE)
    assert [(each["start"][11:16], each["due"][11:16]) for each in found] == [
        ("22:00", "23:00"),
        ("23:00", "00:00"),
    ]
