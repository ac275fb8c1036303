import pytest

from runner.engine.creation import MOST_DEPTH, TooManyQueued
from runner.engine.runs import cancel_run, start_pipeline
from runner.models import PipelineRun, Purpose
from tests.support.control import branch, call, for_each, outputs, set_to, until, variables
from tests.support.database import everything_stored
from tests.support.documents import after, fail, pipeline, wait


def returns(**contents):
    value = [{"key": key, "value": each} for key, each in contents.items()]
    return set_to("Return", "pipelineReturnValue", value, setSystemVariable=True)


def all_statuses():
    return sorted(PipelineRun.objects.values_list("pipeline_name", "status"))


@pytest.mark.parametrize("seconds", [0, 5])
def test_a_child_takes_parameters_and_gives_a_return_value(world, seconds):
    nested = [{"key": "n", "value": {"type": "Int", "content": "7"}}]
    give = returns(
        double={"type": "Expression", "content": "@mul(pipeline().parameters.n, 2)"},
        caller={"type": "String", "content": "@pipeline()?.TriggeredByPipelineName"},
        list={"type": "Array", "content": [{"type": "Boolean", "content": True}, {"type": "Null"}]},
        nested={"type": "Object", "content": nested},
    )
    child = pipeline("Child", wait("W", seconds), give, parameters={"n": {"type": "Int"}})
    read = set_to(
        "Read", "text", "@string(activity('Call').output.pipelineReturnValue)", **after("Call")
    )
    run = world.start(
        child, pipeline("P", call("Call", "Child", parameters={"n": "21"}), read, **variables())
    )
    world.settle(seconds=seconds)
    assert (
        outputs(run, "Read")[0]["value"]
        == '{"double":42,"caller":"P","list":[true,null],"nested":{"n":7}}'
    )


def test_a_failed_child_fails_only_a_parent_that_waits(world):
    world.save(pipeline("Child", fail("Bad")))
    assert world.run(pipeline("Leaves", call("Call", "Child", waits=False))).status == "Succeeded"
    assert world.run(pipeline("Waits", call("Call", "Child"))).message.endswith(
        "Bad failed: Bad broke"
    )


@pytest.mark.parametrize(("with_children", "fate"), [(False, "InProgress"), (True, "Cancelled")])
def test_cancel_reaches_descendants_only_when_asked(world, with_children, fate):
    middle = pipeline("Middle", call("Call", "Leaf", waits=False))
    run = world.start(
        pipeline("Leaf", wait("W", 60)),
        middle,
        pipeline("P", call("A", "Middle"), call("B", "Leaf")),
    )
    cancel_run(run.pk, with_children=with_children)
    world.settle()
    assert all_statuses() == [
        ("Leaf", fate),
        ("Leaf", fate),
        ("Middle", "Succeeded"),
        ("P", "Cancelled"),
    ]


@pytest.mark.parametrize(
    "body",
    [
        [call("A", "P")],
        [call("A", "P"), call("B", "P")],
        [for_each("Loop", "@range(0, 3)", call("A", "P"))],
    ],
    ids=["once", "twice", "in a loop"],
)
def test_a_pipeline_that_calls_itself_without_end_fails_soon(world, body):
    run = world.start(pipeline("P", *body))
    while PipelineRun.objects.filter(ended_at=None).exists():
        world.tick()
    run.refresh_from_db()
    assert run.status == "Failed"
    assert f"cannot nest more than {MOST_DEPTH} deep. Does P → P ever end?" in run.message
    assert PipelineRun.objects.count() < 3 * MOST_DEPTH


def test_concurrency_queues_runs_in_order(world):
    version = world.publish(pipeline("P", wait("W", 10), concurrency=2), adf_version=2)

    def start():
        world.tick(microseconds=1)
        return start_pipeline(
            version, "P", environment="local", purpose=Purpose.MANUAL, invoked_by="test"
        )

    runs = [start() for _ in range(102)]
    with pytest.raises(TooManyQueued):
        start()
    cancel_run(runs[2].pk)
    world.settle(seconds=10)
    found = [PipelineRun.objects.get(pk=run.pk).status for run in runs[:6]]
    assert found == ["Succeeded", "Succeeded", "Cancelled", "InProgress", "InProgress", "Queued"]


def test_a_secure_value_is_used_but_shown_nowhere_that_it_travels(world):
    child = pipeline(
        "Child",
        returns(
            back={"type": "Expression", "content": "@concat('<', pipeline().parameters.p, '>')"}
        ),
        parameters={"p": {"type": "String"}},
    )
    secure = set_to(
        "Secure",
        "text",
        "@concat('hunter', '2!')",
        policy={"secureInput": True, "secureOutput": True},
    )
    passes = call("Call", "Child", parameters={"p": "@variables('text')"}, **after("Secure"))
    measures = set_to(
        "Length",
        "text",
        "@{length(activity('Call').output.pipelineReturnValue.back)}",
        **after("Call"),
    )
    quotes = fail("Quote", **after("Length"))
    quotes["typeProperties"]["message"] = "It was @{activity('Secure').output.value}"
    run = world.run(child, pipeline("P", secure, passes, measures, quotes, **variables()))
    assert outputs(run, "Length")[0]["value"] == "10"
    assert run.message.endswith("It was **********")
    assert "hunter2" not in everything_stored()


def test_a_loop_that_times_out_cancels_the_child_that_it_waits_for_and_no_other(world):
    loop = until("Loop", "@false", call("Inner", "Slow"), timeout="00:00:10")
    world.start(
        pipeline("Slow", wait("W", 100)),
        pipeline("Other", wait("W", 100)),
        pipeline("P", loop, call("Beside", "Other")),
    )
    world.settle(seconds=11)
    assert all_statuses() == [("Other", "InProgress"), ("P", "InProgress"), ("Slow", "Cancelled")]


def calls_once(name, other, **how):
    inner = call("Call", other, parameters={"go": False}, **how)
    go = {"go": {"type": "Bool", "defaultValue": True}}
    steps = wait("W", 1), branch("If", "@pipeline().parameters.go", [inner], **after("W"))
    return pipeline(name, *steps, concurrency=1, parameters=go)


@pytest.mark.parametrize(
    ("pipelines", "started", "failures"),
    [
        ([calls_once("A", "A")], "A", 2),
        ([calls_once("A", "A", waits=False)], "A", 0),
        ([calls_once("A", "B"), calls_once("B", "A")], "A", 0),
        ([calls_once("A", "B"), calls_once("B", "A")], "AB", 2),
    ],
)
def test_only_a_child_whose_turn_can_never_come_is_failed(world, pipelines, started, failures):
    version = world.publish(*pipelines, adf_version=2)
    for name in started:
        start_pipeline(version, name, environment="local", purpose=Purpose.MANUAL, invoked_by="a")
    for _ in range(3):
        world.settle(seconds=1)
    unhappy = PipelineRun.objects.exclude(status="Succeeded")
    assert ["would wait for ever" in run.message for run in unhappy] == [True] * failures
