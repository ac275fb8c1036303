import re

from factories.definitions.resources import Kind
from runner.models import Purpose
from tests.support.control import call
from tests.support.documents import copy, csv, fail, lake, pipeline, resource, slice_copy, sliced


def nightly(name, target):
    reference = {"referenceName": target, "type": "PipelineReference"}
    recurrence = {"frequency": "Day", "interval": 1, "startTime": "2024-01-01T00:00:00Z"}
    properties = {"type": "ScheduleTrigger", "typeProperties": {"recurrence": recurrence}}
    return resource(
        Kind.TRIGGER, name, properties | {"pipelines": [{"pipelineReference": reference}]}
    )


def test_version_2_is_coloured_by_the_latest_real_run_and_every_node_leads_somewhere(
    monitor, world
):
    monitor.publish(
        *(lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv")),
        *(pipeline("Load", copy("Copy")), pipeline("Main", call("Call", "Load"))),
        *(pipeline("Idle", fail("F")), nightly("Nightly", "Main")),
    )
    monitor.run("Main")
    world.put("in/a.csv", "n\n1\n")
    monitor.run("Load")
    monitor.run("Idle", purpose=Purpose.DEBUG)
    assert monitor.nodes("lineage") == {
        "Nightly": "Stopped",
        "Main": "Failed",
        "Load": "Succeeded",
        "Idle": "No runs",
        "In": "",
        "Out": "",
    }
    assert set(monitor.nodes("lineage", focus="pipeline/main")) == {
        "Nightly",
        "Main",
        "Load",
        "Out",
    }
    assert set(monitor.nodes("lineage", focus="pipeline/Main", side="up")) == {"Nightly", "Main"}
    assert set(monitor.nodes("lineage", q="in", side="down")) == {"In", "Load", "Out"}
    assert "Did you mean 'Nightly'?" in monitor.words("lineage", q="Nigthly")
    links = re.findall(r'data-state="[^"]*">\s*<a href="([^"]+)"', monitor.get("lineage"))
    assert len([monitor.follow(link) for link in links]) == 6


def test_version_1_datasets_are_coloured_by_their_slices(monitor, world):
    period = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-01T02:00:00Z"}
    datasets = [sliced(name, name + "/{Hour}.csv") for name in ("out", "last", "never")]
    world.publish(
        *(lake(), sliced("In", "in/{Hour}.csv", external=True), *datasets),
        pipeline("P", slice_copy("A", "In", "out"), **period),
        pipeline("Q", slice_copy("B", "out", "last"), **period),
        pipeline("Paused", slice_copy("C", "last", "never"), isPaused=True, **period),
    )
    few = monitor.queries("lineage")
    world.put("in/01-00.csv", "1\n2,3\n")
    world.put("in/01-01.csv", "1\n")
    world.settle()
    states = monitor.nodes("lineage")
    assert [states[name] for name in ("In", "out", "last", "never")] == [
        *("Ready", "Failed", "Ready", "Waiting")
    ]
    assert monitor.queries("lineage") == few


def test_before_publishing_it_draws_the_draft(monitor):
    monitor.client.post("/factories/", {"name": "test-factory", "adf_version": 2})
    assert "Nothing to draw yet" in monitor.words("lineage")
    form = {"kind": "pipeline", "text": '{"name": "Mine", "properties": {"activities": 7}}'}
    monitor.client.post(monitor.url("save"), form)
    assert monitor.nodes("lineage") == {"Mine": ""}


def test_a_large_factory_comes_in_parts_with_a_fixed_number_of_queries(monitor):
    def chain(count):
        yield from (csv(f"D{n}", f"c/{n}.csv") for n in range(count + 1))
        yield from (pipeline(f"P{n}", copy("C", f"D{n}", f"D{n + 1}")) for n in range(count))

    monitor.publish(lake(), *chain(1))
    few = monitor.queries("lineage")
    monitor.publish(*chain(80))
    assert monitor.queries("lineage") == few
    first, second = monitor.nodes("lineage"), monitor.nodes("lineage", page=2)
    assert (len(first), len(first | second)) == (150, 161)
    assert "Part 1 of 2: 150 of 161 resources" in monitor.words("lineage")
    assert "1 more next to it" in monitor.get("lineage")
