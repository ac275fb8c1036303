import pytest

from factories.definitions.resources import Definitions, Kind
from factories.starters import starter_document, starters
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.support.documents import resource
from tests.support.triggers import (
    blob_trigger,
    custom_trigger,
    depends_on,
    schedule_trigger,
    taking_a_value,
    tumbling_trigger,
)


def findings(*triggers):
    report = validate(Definitions(2, [taking_a_value(), *triggers]), CATALOG)
    return [(each.severity, each.message) for each in report.findings]


def test_sound_triggers_have_no_findings():
    after = tumbling_trigger("B", dependsOn=[depends_on("A"), depends_on(offset="-01:00:00")])
    sound = [schedule_trigger("S", "Day"), tumbling_trigger("A"), after]
    assert findings(*sound, blob_trigger("E", "/in/"), custom_trigger("C")) == []


@pytest.mark.parametrize(
    ("trigger", "severity", "words"),
    [
        (
            schedule_trigger("T", "Day", startTime="2026-01-01T06:00:00", timeZone="UTC"),
            "warning",
            "Azure would refuse to start",
        ),
        (schedule_trigger("T", "Day", timeZone="GMT Standard Time"), "warning", "an instant"),
        (
            schedule_trigger("T", "Day", timeZone="Europe/Berlin"),
            "error",
            "W. Europe Standard Time",
        ),
        (
            schedule_trigger("T", "Day", schedule={"weekDays": ["Monday"]}),
            "error",
            "frequency Week",
        ),
        (schedule_trigger("T", "Day", schedule={"hours": [24]}), "error", "from 0 to 23"),
        (schedule_trigger("T", "Month", schedule={"monthDays": [0]}), "error", "cannot be 0"),
        (schedule_trigger("T", "Day", schedule={"hour": [5]}), "warning", "Did you mean 'hours'"),
        (schedule_trigger("T", "Day", endTime="2023-01-01T00:00:00Z"), "error", "before"),
        (schedule_trigger("T", "Hour", interval=24, schedule={"hours": [5]}), "warning", "never"),
        (schedule_trigger("T", "Day", starts=()), "warning", "names no pipeline"),
        (schedule_trigger("T", "Day", starts=["Q"]), "error", "no pipeline named 'Q'"),
        (tumbling_trigger("T", frequency="Day"), "error", "Minute, Hour, Month"),
        (tumbling_trigger("T", frequency="Minute"), "warning", "under 5 minutes"),
        (tumbling_trigger("T", maxConcurrency=51), "error", "from 1 to 50"),
        (tumbling_trigger("T", dependsOn=[depends_on()]), "error", "wait for itself"),
        (tumbling_trigger("T", dependsOn=[depends_on("T")]), "error", "wait for itself"),
        (tumbling_trigger("T", dependsOn=[depends_on("Gone")]), "error", "no trigger named"),
        (blob_trigger("T", ""), "error", "'blobPathBeginsWith' or 'blobPathEndsWith'"),
        (blob_trigger("T", "/in/eu/"), "warning", "starts like '/in/blobs/'"),
        (blob_trigger("T", "in/blobs/eu/"), "warning", "starts like '/in/blobs/'"),
        (
            schedule_trigger("T", "Day", timeZone="Tokyo Standard Time", endTime="0001-01-01"),
            "error",
            "before",
        ),
        (custom_trigger("T", events=[]), "error", "at least one event type"),
        (resource(Kind.TRIGGER, "T", {"type": "ChainingTrigger"}), "warning", "'ChainingTrigger'"),
    ],
)
def test_a_fault_is_the_only_finding(trigger, severity, words):
    [(found, message)] = findings(trigger)
    assert (found, words in message) == (severity, True), message


def test_a_window_cannot_wait_for_a_schedule():
    [(_, message)] = findings(
        schedule_trigger("S", "Day"), tumbling_trigger("T", dependsOn=[depends_on("S")])
    )
    assert message == "'S' is not a tumbling window trigger."


def test_each_starter_can_be_published_as_it_is():
    definitions = Definitions(2, [taking_a_value()])
    offered = starters(Kind.TRIGGER, definitions, CATALOG)
    assert len(offered) == 4
    for starter in offered:
        document = starter_document(Kind.TRIGGER, starter, definitions, "2024-03-05")
        trigger = resource(Kind.TRIGGER, document["name"], document["properties"])
        assert "error" not in dict(findings(trigger))


@pytest.mark.parametrize(("offset", "count"), [("00:00:00", 2), ("-01:00:00", 0)])
def test_triggers_that_wait_for_each_other_are_found_unless_one_looks_back(offset, count):
    first = tumbling_trigger("A", dependsOn=[depends_on("B", offset=offset)])
    found = findings(first, tumbling_trigger("B", dependsOn=[depends_on("A")]))
    assert ["wait for each other" in message for _, message in found] == [True] * count
