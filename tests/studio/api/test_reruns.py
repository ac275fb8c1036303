import pytest

from runner.models import ActivityRun, PipelineRun
from tests.support.control import branch, call, for_each, set_to, variables
from tests.support.documents import after, copy, csv, fail, lake, pipeline, wait

FILE = {"parameters": {"file": {"type": "String", "defaultValue": "a"}}}


def copy_of(name, file, **rest):
    activity = copy(name, **rest)
    for reference in (*activity["inputs"], *activity["outputs"]):
        reference["parameters"] = {"file": file}
    return activity


@pytest.fixture
def start(v2, world):
    """Gives the run, and the copies that really ran in it and its children."""
    datasets = [csv(name, f"{name.lower()}/@{{dataset().file}}.csv") for name in ("In", "Out")]
    for each in datasets:
        each.document["properties"] |= FILE
    v2.put(lake(), *datasets)
    world.put("in/a.csv", "n\n1\n")

    def start(earlier=None, options="", **parameters):
        known = list(ActivityRun.objects.values_list("pk", flat=True))
        query = f"?referencePipelineRunId={earlier.pk}&isRecovery=true&{options}" if earlier else ""
        run_id = v2("POST", f"/pipelines/P/createRun{query}", parameters)["runId"]
        world.settle(seconds=1)
        copies = ActivityRun.objects.filter(type_name="Copy", is_reused=False).exclude(pk__in=known)
        ran = (
            f"{each.name}:{each.evaluated['inputs'][0]['parameters']['file']}" for each in copies
        )
        return PipelineRun.objects.get(pk=run_id), sorted(ran)

    return start


def test_from_failure_with_a_corrected_parameter_reuses_earlier_outputs(v2, world, start):
    stamp = set_to("Stamp", "text", "@guid()", **after("First"))
    name = set_to(
        "Name",
        "seen",
        "@createArray(pipeline().parameters.file, activity('First').output.rowsCopied)",
        **after("Stamp"),
    )
    second = copy_of("Second", "@variables('seen')[0]", **after("Name"))
    v2.put(pipeline("P", copy_of("First", "a"), stamp, name, second, **FILE, **variables()))
    failed, _ = start(file="typo")
    again, ran = start(failed, "startFromFailure=true")
    assert (again.status, ran, again.group_id) == ("Failed", ["Second:typo"], failed.pk)
    assert not v2("GET", f"/pipelineruns/{failed.pk}")["isLatest"]
    corrected, ran = start(again, "startFromFailure=true", file="a")
    assert (corrected.status, ran, corrected.group_id) == ("Succeeded", ["Second:a"], corrected.pk)
    assert corrected.attempts.get(name="Stamp").output == failed.attempts.get(name="Stamp").output


def test_only_the_failed_iterations_and_child_activities_run_again(v2, world, start):
    child = pipeline(
        "Child",
        copy_of("Always", "a"),
        copy_of("Own", "@pipeline().parameters.file", **after("Always")),
        **FILE,
    )
    v2.put(
        child,
        pipeline(
            "P",
            for_each(
                "Loop",
                ["a", "b"],
                branch("If", "@true", [call("Call", "Child", parameters={"file": "@item()"})]),
            ),
        ),
    )
    failed, ran = start()
    assert ran == ["Always:a", "Always:a", "Own:a", "Own:b"]
    world.put("in/b.csv", "n\n2\n")
    mended, ran = start(failed, "startFromFailure=true")
    assert (mended.status, ran) == ("Succeeded", ["Own:b"])


def test_an_iteration_whose_item_has_changed_is_not_reused(v2, world, start):
    world.put("in/b.csv", "n\n2\n")
    v2.put(
        pipeline(
            "P",
            for_each("Loop", "@split(pipeline().parameters.file, ',')", copy_of("C", "@item()")),
            **FILE,
        )
    )
    failed, _ = start(file="a,a,x")
    assert start(failed, "startFromFailure=true", file="a,b,b")[1] == ["C:b", "C:b"]


def test_from_an_activity_and_from_the_top(v2, start):
    chain = [
        copy_of("A", "a"),
        copy_of("B", "a", **after("A")),
        copy_of("C", "a", **after("B")),
        copy_of("Aside", "a"),
    ]
    v2.put(pipeline("P", *chain))
    first, everything = start()
    assert start(first, "startActivityName=b")[1] == ["B:a", "C:a"]
    assert start(first)[1] == everything


def test_from_a_failure_handler_the_failure_stands(v2, start):
    v2.put(
        pipeline(
            "P", copy_of("Missing", "x"), copy_of("Handler", "a", **after(("Missing", "Failed")))
        )
    )
    assert start(start()[0], "startActivityName=Handler")[1] == ["Handler:a"]


def test_a_rerun_that_cannot_be_is_refused(v2, start):
    v2.put(pipeline("P", fail("F")), pipeline("Slow", wait("W", 60)))
    failed, _ = start()
    slow = v2("POST", "/pipelines/Slow/createRun")["runId"]
    reference = "createRun?isRecovery=true&referencePipelineRunId="
    assert "has not ended" in v2.refusal(409, "POST", f"/pipelines/Slow/{reference}{slow}")
    assert "a run of 'Slow'" in v2.refusal(400, "POST", f"/pipelines/P/{reference}{slow}")
    assert "no activity named 'G'" in v2.refusal(
        400, "POST", f"/pipelines/P/{reference}{failed.pk}&startActivityName=G"
    )
    assert "needs 'referencePipelineRunId'" in v2.refusal(
        400, "POST", "/pipelines/P/createRun?startFromFailure=true"
    )
