import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from factories.definitions.resources import Kind
from runner.engine.runs import cancel_run
from tests.support.control import (
    activity,
    append,
    branch,
    for_each,
    outputs,
    set_to,
    until,
    variables,
)
from tests.support.documents import after, copy, csv, fail, lake, pipeline, resource, wait


def statuses(run):
    return [f"{each.name} {each.status}" for each in run.attempts.order_by("position")]


def test_a_sequential_loop_keeps_its_order_and_each_iterations_outputs(world):
    body = [
        set_to("Copy", "text", "@string(item())"),
        append("Add", "seen", "@activity('Copy').output.value", **after("Copy")),
    ]
    result = set_to("Result", "text", "@join(variables('seen'), '')", **after("Loop"))
    run = world.run(
        pipeline(
            "P", for_each("Loop", "@range(1, 4)", *body, isSequential=True), result, **variables()
        )
    )
    assert outputs(run, "Result") == [{"name": "text", "value": "1234"}]


def test_a_parallel_loop_runs_a_batch_at_a_time(world):
    run = world.start(
        pipeline("P", for_each("Loop", "@range(0, 5)", wait("W", "@add(item(), 1)"), batchCount=2))
    )
    waiting = []
    for _ in range(10):
        waiting.append(run.attempts.filter(name="W", ended_at=None).count())
        world.settle(seconds=1)
    assert waiting == [2, 2, 2, 2, 2, 2, 1, 1, 1, 0]


def test_a_failed_iteration_does_not_stop_the_others_and_is_named(world):
    body = branch("If", "@equals(item(), 'b')", [fail("Bad")], [wait("Good")])
    run = world.run(pipeline("P", for_each("Loop", ["a", "b", "c"], body, isSequential=True)))
    assert statuses(run).count("Good Succeeded") == 2
    assert run.attempts.get(name="Loop").error["errorCode"] == "ActivityFailed"
    assert run.message.startswith(
        "Operation on target Loop failed: Activity failed because an inner"
    )
    assert "Item 2 of 3" in run.message
    assert run.message.endswith("Operation on target Bad failed: Bad broke")


def test_loops_nest_and_item_is_the_innermost(world):
    inner = for_each(
        "Inner",
        "@item()",
        branch("If", "@true", [append("Add", "seen", "@item()")]),
        isSequential=True,
    )
    run = world.run(
        pipeline("P", for_each("Outer", [[1, 2], [], [3]], inner, isSequential=True), **variables())
    )
    assert [each["value"] for each in outputs(run, "Add")] == [1, 2, 3]


def test_a_result_that_starts_with_an_at_sign_stays_data(world):
    run = world.run(
        pipeline(
            "P",
            for_each("Loop", "@createArray('@add(1,2)')", append("Add", "seen", "@item()")),
            **variables(),
        )
    )
    assert outputs(run, "Add")[0]["value"] == "@add(1,2)"


@pytest.mark.parametrize(("on", "taken"), [("@'a'", "A"), ("@'A'", "Other"), ("@add(1, 1)", "Two")])
def test_switch(world, on, taken):
    cases = [{"value": "a", "activities": [wait("A")]}, {"value": "2", "activities": [wait("Two")]}]
    settings = {"on": on, "cases": cases, "defaultActivities": [wait("Other")]}
    run = world.run(pipeline("P", {"name": "S", "type": "Switch", "typeProperties": settings}))
    assert statuses(run) == ["S Succeeded", f"{taken} Succeeded"]


def test_until_outlasts_failures_and_its_last_iteration_can_be_read_after_it(world):
    body = [
        append("Add", "seen", "@length(variables('seen'))"),
        branch("If", "@less(activity('Add').output.value, 2)", [fail("Early")], **after("Add")),
    ]
    loop = until("Loop", "@equals(activity('Add').output.value, 2)", *body)
    run = world.run(
        pipeline(
            "P",
            loop,
            set_to("Last", "text", "@{activity('Add').output.value}", **after("Loop")),
            **variables(),
        )
    )
    assert (run.status, statuses(run).count("Early Failed"), outputs(run, "Last")[0]["value"]) == (
        "Succeeded",
        2,
        "2",
    )


def test_untils_timeout_stops_what_is_inside_and_lets_a_handler_run(world):
    loop = until("Loop", "@false", for_each("Inner", [1], wait("W", 3600)), timeout="00:10:00")
    run = world.start(pipeline("P", loop, wait("Handler", **after(("Loop", "Failed")))))
    world.settle(minutes=10)
    assert statuses(run) == ["Loop Failed", "Inner Cancelled", "W Cancelled", "Handler Succeeded"]


def test_an_endless_loop_takes_turns_with_other_runs_and_can_be_cancelled(world):
    spinning = world.start(pipeline("Spin", until("Loop", "@false", wait("W"))))
    other = world.start(pipeline("Other", wait("W", 1)))
    world.tick(seconds=1)
    cancel_run(spinning.pk)
    for run in (spinning, other):
        run.refresh_from_db()
    assert (spinning.status, other.status) == ("Cancelled", "Succeeded")
    assert 50 < spinning.attempts.count() < 1000


def test_cancel_reaches_into_containers(world):
    run = world.start(
        pipeline(
            "P",
            for_each("Loop", "@range(0, 50)", branch("If", "@true", [wait("W", 60)]), batchCount=2),
        )
    )
    cancel_run(run.pk)
    run.refresh_from_db()
    assert (run.status, set(run.attempts.values_list("status", flat=True))) == (
        "Cancelled",
        {"Cancelled"},
    )
    assert run.attempts.count() == 5


def test_filter(world):
    settings = {
        "items": "@range(1, 5)",
        "condition": {"value": "@greater(item(), 3)", "type": "Expression"},
    }
    run = world.run(pipeline("P", {"name": "F", "type": "Filter", "typeProperties": settings}))
    assert outputs(run, "F") == [{"ItemsCount": 5, "FilteredItemsCount": 2, "Value": [4, 5]}]


@pytest.mark.parametrize(
    ("activity", "message"),
    [
        (for_each("A", "@'[1]'"), "must give an array, not text. Read JSON text with json"),
        (branch("A", "@1", []), "must give true or false"),
        (until("A", "@'yes'"), "must give true or false"),
        (set_to("A", "text", "@1"), "Convert it with string"),
        (set_to("A", "text", "@json('{}').x"), "$.properties.activities[0].typeProperties.value"),
        (wait("A", "@'soon'"), "must be a whole number"),
    ],
)
def test_a_value_of_the_wrong_kind_fails_its_activity(world, activity, message):
    run = world.run(pipeline("P", activity, **variables()))
    assert run.attempts.get(name="A").error["errorCode"] == "InvalidTemplate"
    assert message in run.message


def test_a_handler_reads_the_error_and_the_system_variables(world):
    text = "@{activity('Bad').error.message}|@{activity('Skipped').status}|"
    text += "@{pipeline().Pipeline}|@{pipeline().globalParameters.env}"
    handler = set_to("Handler", "text", text, **after(("Bad", "Failed"), ("Skipped", "Skipped")))
    globals_ = resource(
        Kind.GLOBAL_PARAMETERS, "default", {"env": {"type": "String", "value": "dev"}}
    )
    run = world.run(
        globals_,
        pipeline("P", fail("Bad"), wait("Skipped", **after("Bad")), handler, **variables()),
    )
    assert outputs(run, "Handler")[0]["value"] == "Bad broke|Skipped|P|dev"


def test_parameters_flow_from_an_item_to_a_dataset_to_a_linked_service(world):
    service = lake()
    service.document["properties"] |= {
        "parameters": {"account": {"type": "String"}},
        "typeProperties": {
            "connectionString": "AccountName=@{linkedService().account};AccountKey=**********"
        },
    }
    datasets = [csv(name, f"{name.lower()}/@{{dataset().file}}.csv") for name in ("In", "Out")]
    for each in datasets:
        each.document["properties"]["parameters"] = {"file": {"type": "String"}}
        each.document["properties"]["linkedServiceName"]["parameters"] = {
            "account": "@concat('la', 'ke')"
        }
    activity = copy("C")
    for reference in (*activity["inputs"], *activity["outputs"]):
        reference["parameters"] = {"file": "@item()"}
    world.save()
    for name in "ab":
        world.put(f"in/{name}.csv", "n\n1\n")
    assert (
        world.run(service, *datasets, pipeline("P", for_each("Loop", ["a", "b"], activity))).status
        == "Succeeded"
    )
    assert world.written("out") == ["a.csv", "b.csv"]


def test_an_iteration_costs_the_same_queries_however_long_the_loop(world):
    def queries_for_one_iteration(count):
        run = world.start(
            pipeline(
                f"P{count}",
                for_each("Loop", f"@range(0, {count})", wait("W", 1), isSequential=True),
            )
        )
        with CaptureQueriesContext(connection) as queries:
            world.tick(seconds=1)
        cancel_run(run.pk)
        return len(queries), sum(len(each["sql"]) for each in queries) // 1000

    assert queries_for_one_iteration(3) == queries_for_one_iteration(20_000)


@pytest.mark.parametrize(("count", "goes_to_a_worker"), [(200, False), (201, True)])
def test_a_long_filter_runs_on_a_worker_and_reads_the_same(world, count, goes_to_a_worker):
    known = set_to("Known", "seen", "@createArray(7, 9)")
    condition = "@contains(variables('seen'), item())"
    keep = activity("Keep", "Filter", items=f"@range(0, {count})", condition=condition)
    run = world.run(pipeline("P", known, keep | after("Known"), **variables()))
    attempt = run.attempts.get(name="Keep")
    assert (attempt.output["Value"], bool(attempt.worker)) == ([7, 9], goes_to_a_worker)


def test_a_switch_case_unescapes_its_at_sign(world):
    cases = [{"value": "@@home", "activities": [wait("Matched")]}]
    run = world.run(pipeline("P", activity("S", "Switch", on="@concat('@', 'home')", cases=cases)))
    assert statuses(run) == ["S Succeeded", "Matched Succeeded"]
