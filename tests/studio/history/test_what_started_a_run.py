from factories.definitions.resources import Kind
from runner.models import PipelineRun, TriggerRun
from runner.scheduling.triggers.control import start_trigger
from tests.support.documents import fail, lake, pipeline, resource, slice_copy, sliced, wait


def test_a_triggers_run_and_its_manual_rerun_lead_to_the_trigger_run(monitor, world):
    window = {
        "frequency": "Hour",
        "interval": 1,
        "startTime": "2024-01-01T23:00:00Z",
        "maxConcurrency": 1,
    }
    target = {"pipelineReference": {"referenceName": "P", "type": "PipelineReference"}}
    hourly = {"type": "TumblingWindowTrigger", "typeProperties": window, "pipeline": target}
    monitor.publish(pipeline("P", fail("Load")), resource(Kind.TRIGGER, "Hourly", hourly))
    start_trigger(world.factory, world.environment, "Hourly")
    world.settle()
    run, fired = PipelineRun.objects.get(), TriggerRun.objects.get()
    assert monitor.listed(trigger="hourly") == [str(run.pk)]
    assert monitor.nodes("lineage") == {"Hourly": "Started", "P": "Failed"}

    monitor.publish(pipeline("P", wait("Load")))
    monitor.client.post(monitor.url("bulk-runs"), {"deed": "failed", "run": run.pk})
    rerun = PipelineRun.objects.get(is_latest=True)
    assert rerun.purpose == "Manual"
    assert TriggerRun.objects.get().status == "Succeeded"
    for page in (["runs"], ["run", run.pk], ["run", rerun.pk], ["rerun", run.pk]):
        assert monitor.url("trigger-run", fired.pk) in monitor.get(*page)


def test_a_one_time_pipelines_run_has_a_graph_but_no_place_in_lineage(monitor, world):
    datasets = [sliced(name, f"{name}/a.csv") for name in ("mid", "out")]
    copies = slice_copy("Second", "mid", "out"), slice_copy("First", "In", "mid")
    once = pipeline("Once", *copies, pipelineMode="OneTime")
    world.publish(lake(), sliced("In", "in/a.csv", external=True), *datasets, once)
    world.settle()
    run = PipelineRun.objects.get(pipeline_name="Once")
    assert monitor.nodes("run", run.pk) == {"First": "Failed", "Second": "Skipped"}
    assert monitor.listed(kind="OneTime") == [str(run.pk)]
    assert "Once" not in monitor.nodes("lineage")
    assert "?focus=" not in monitor.get("pipeline-runs", "Once")
