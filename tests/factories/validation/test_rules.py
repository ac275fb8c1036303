import copy as copying

import pytest

from factories.definitions.editing import value_at
from factories.definitions.folder import read_folder
from factories.definitions.resources import Definitions, Resource
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.support.documents import after, lake, pipeline, slice_copy, sliced, wait
from tests.support.needs import PROJECT, shared

PERIOD = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-02T00:00:00Z"}
SOUND = [lake(), sliced("In", "in/{Hour}", external=True), sliced("Out", "out/{Hour}")]


def findings(adf_version, *resources):
    report = validate(Definitions(adf_version, resources), CATALOG)
    return [f"{each.severity} {each.place}: {each.message}" for each in report.findings]


@pytest.mark.parametrize(
    ("activities", "expected"),
    [
        ([wait("A"), wait("a")], "error pipeline/P at $.properties.activities[1].name: Two"),
        ([wait("Load"), wait("B", **after("Lod"))], "named 'Lod' beside it. Did you mean 'Load'?"),
        ([wait("A", **after("B")), wait("B", **after("A"))], "wait for each other: A → B → A"),
        ([wait("A", "soon")], "'waitTimeInSeconds' must be a whole number, not \"soon\""),
        ([wait("A", policy={"timeout": "1h"})], "policy.timeout: '1h' is not a time span"),
        ([wait("A", policy={"retyr": 1})], "has no effect. Did you mean 'retry'?"),
        ([{"name": "A", "type": "Wiat"}], "the activity type 'Wiat'. Did you mean 'Wait'?"),
    ],
)
def test_a_version_2_fault_is_the_only_finding(activities, expected):
    [finding] = findings(2, pipeline("P", *activities))
    assert expected in finding


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ([pipeline("P", slice_copy("C"), start=PERIOD["start"])], "come as a pair"),
        ([pipeline("P", slice_copy("C"), start="2024-02-01", end="2024-01-01")], "ends before"),
        ([pipeline("P", slice_copy("C"))], "has no slices"),
        ([pipeline("P", slice_copy("C"), pipelineMode="Once")], "Scheduled, OneTime"),
        ([pipeline("P", slice_copy("C", reads="Out"), **PERIOD)], "wait for itself"),
        ([pipeline("P", slice_copy("C", concurrency=11), **PERIOD)], "from 0 to 10, not 11"),
        ([sliced("In", "in/{Hour}"), pipeline("P", slice_copy("C"), **PERIOD)], "wait for ever"),
        ([sliced("In", "in/a", None)], "needs 'availability'"),
        ([sliced("In", "in/a", {"frequency": "Daily", "interval": 1})], "one of Minute, Hour"),
        ([sliced("In", "$$Text.Format('{0:yyyy}', Slice)/a")], "'Slice' is no variable"),
        (
            [
                pipeline(
                    "P",
                    slice_copy("C") | {"scheduler": {"frequency": "Day", "interval": 1}},
                    **PERIOD,
                )
            ],
            "'scheduler' must match",
        ),
    ],
)
def test_a_version_1_fault_is_the_only_finding(resources, expected):
    [finding] = findings(1, *SOUND, *resources)
    assert expected in finding


def test_two_producers_may_share_a_dataset_only_in_separate_periods():
    first = pipeline("P", slice_copy("C"), **PERIOD)
    later = pipeline("Q", slice_copy("C"), start=PERIOD["end"], end="2025-01-01")
    assert findings(1, *SOUND, first, later) == []
    assert (
        "also writes 'Out'"
        in findings(1, *SOUND, first, pipeline("Q", slice_copy("C"), **PERIOD))[0]
    )


def test_runnable_follows_what_the_pipeline_reaches():
    odd_lake = copying.deepcopy(lake())
    odd_lake.document["properties"]["type"] = "Netezza"
    resources = [*SOUND, odd_lake, pipeline("P", slice_copy("C"), **PERIOD)]
    [readiness] = validate(Definitions(1, resources), CATALOG).pipelines
    assert (readiness.runnable, readiness.unsupported) == (
        False,
        ["the linked service type 'Netezza'"],
    )


@pytest.mark.parametrize("example", ["bike-hire", "river-gauges"])
def test_no_damage_to_a_document_crashes_validation(example):
    definitions = read_folder(PROJECT / "examples" / example).definitions
    assert validate(definitions, CATALOG).findings == []
    for resource in definitions:
        for node in list(resource.properties.walk()):
            for junk in (None, 7, "x", [], [[]], {}, True):
                document = copying.deepcopy(resource.document)
                value_at(document, node.place.path[:-1])[node.place.path[-1]] = junk
                damaged = [*definitions, Resource(resource.kind, resource.name, document)]
                validate(Definitions(definitions.adf_version, damaged), CATALOG)


def test_other_peoples_factories_validate_without_a_crash():
    opened = 0
    for path in sorted(shared("corpus").glob("v*/*/")):
        folder = read_folder(path)
        opened += len(validate(folder.definitions, CATALOG).pipelines)
    assert opened > 100
