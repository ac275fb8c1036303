"""What a restored database does, given that it may have gone on after its backup."""

from factories.publishing import publish, set_paused
from runner.catalog import CATALOG
from runner.engine.leases import Lease
from runner.models import PipelineRun, TriggerRun
from studio.backups.stopping import stop_work
from tests.support.documents import after, copy, csv, lake, pipeline, wait
from tests.support.triggers import schedule_trigger, taking_a_value, tumbling_trigger


def test_runs_end_wherever_they_were_and_no_trigger_fires(world, ops):
    call = {"pipeline": {"referenceName": "Copies", "type": "PipelineReference"}}
    call["waitOnCompletion"] = True
    child = {"name": "Call", "type": "ExecutePipeline", "typeProperties": call}
    ops.publish(
        lake(),
        csv("In", "in/a.csv"),
        csv("Out", "out/a.csv"),
        pipeline("Copies", copy("C")),
        pipeline("Calls", child),
        pipeline("Later", wait("W", 60), copy("C", **after("W")), concurrency=1),
        taking_a_value(),
        tumbling_trigger("Windows"),
        schedule_trigger("Times", "Hour"),
    )
    world.put("in/a.csv", "id\n1\n")
    ops.start_trigger("Windows")
    ops.start_trigger("Times")
    for name in ("Calls", "Later", "Later"):
        ops.start(name)
    Lease.claim(ops.start("Copies").attempts.get().pk, "gone:1")

    said = stop_work("the backup")
    assert "test-factory (local): stopped the trigger Windows" in said
    assert sum("cancelled the run" in line for line in said) == 5
    assert {run.status for run in PipelineRun.objects.all()} == {"Cancelled"}
    world.settle(hours=3)
    assert [run.message[:23] for run in PipelineRun.objects.all()] == [
        "A restore cancelled it."
    ] * 5
    assert (TriggerRun.objects.count(), world.written("out")) == (0, [])


def test_no_slice_runs_until_its_pipeline_is_resumed(world, ops):
    ops.publish_slices("2024-01-01T23:00:00Z", "2024-01-02T03:00:00Z")
    world.settle()
    assert stop_work("the backup") == ["test-factory (local): paused the pipeline P"]
    world.settle(hours=2)
    assert world.written("out") == ["01-23.csv"]
    set_paused(world.factory, "P", False, CATALOG, author="operator", environment="local")
    world.settle()
    assert world.states("Out")[:3] == ["Ready"] * 3


def test_an_environment_on_an_older_version_waits_for_publish(world, ops):
    ops.publish_slices("2024-01-01T23:00:00Z", "2024-01-02T03:00:00Z")
    publish(world.save(lake("Other")), author="author", environment="test")
    assert stop_work("the backup") == [
        "test-factory (local): no slice runs until the next Publish",
        "test-factory (test): paused the pipeline P",
    ]
    world.settle(hours=2)
    assert world.written("out") == []
