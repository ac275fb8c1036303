"""A new name must not make finished work run again."""

from factories.definitions.resources import Kind
from factories.environments.environment import LOCAL
from runner.models import PipelineRun, Purpose
from runner.scheduling.triggers.control import start_trigger, started_keys
from studio.authoring.plan import plan_of
from tests.support.documents import lake, pipeline, slice_copy, sliced, text_of
from tests.support.drafts import release, rename
from tests.support.triggers import taking_a_value, tumbling_trigger

THREE_HOURS = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-01T03:00:00Z"}


def plan(draft):
    return plan_of(draft, draft.validate())


def told(draft):
    return [(each.is_risk, each.words) for each in plan(draft)["consequences"]]


def with_slices(world, activity=None):
    world.publish(
        lake(),
        sliced("In", "in/a.csv", external=True),
        sliced("Out", "out/{Hour}.csv"),
        pipeline("P", activity or slice_copy("C"), **THREE_HOURS),
    )
    world.put("in/a.csv", "1\n")
    world.settle()
    assert world.states("Out") == ["Ready"] * 3
    return world.draft()


def slice_runs():
    return PipelineRun.objects.filter(purpose=Purpose.SLICE).count()


def test_datasets_keep_their_slices_also_if_they_swap_names(world):
    draft = with_slices(world)
    for old, new in [("in", "Spare"), ("out", "In"), ("spare", "Out")]:
        rename(draft, f"dataset/{old}", new)
    assert (False, "'In' was 'Out'. It keeps its finished slices.") in told(draft)
    assert [each.due for each in plan(draft)["backlogs"]] == [0]
    release(draft)
    world.settle()
    assert (world.states("In"), slice_runs()) == (["Ready"] * 3, 3)


def test_slices_follow_renames_that_were_published_in_another_mode(world):
    draft = with_slices(world)
    for old, new in [("out", "Between"), ("between", "Orders")]:
        rename(draft, f"dataset/{old}", new)
        release(draft, "elsewhere")
    assert told(draft) == [(False, "'Orders' was 'Out'. It keeps its finished slices.")]
    release(draft)
    world.settle()
    assert (world.states("Orders"), slice_runs()) == (["Ready"] * 3, 3)


def test_publish_warns_that_slice_identifiers_hang_on_the_name(world):
    with_slices(world)
    marking = slice_copy("C")
    marking["typeProperties"]["sink"]["sliceIdentifierColumnName"] = "mark"
    draft = world.save(pipeline("P", marking, **THREE_HOURS))
    rename(draft, "dataset/out", "Orders")
    assert [words for is_risk, words in told(draft) if is_risk and "are not deleted" in words]


def test_a_one_time_pipeline_follows_its_datasets_and_warns_of_its_own_new_name(world):
    once = pipeline("P", slice_copy("C"), pipelineMode="OneTime")
    world.publish(lake(), sliced("In", "in/a.csv", external=True), sliced("Out", "out/a.csv"), once)
    world.put("in/a.csv", "1\n")
    world.settle()
    draft = world.draft()
    rename(draft, "dataset/out", "Orders")
    release(draft)
    world.settle()
    assert [run.status for run in PipelineRun.objects.all()] == ["Succeeded"]
    rename(draft, "pipeline/p", "Q")
    assert told(draft) == [(True, "'P' is a OneTime pipeline. As 'Q' it runs again.")]


def with_windows(world):
    trigger = tumbling_trigger("T", endTime="2024-01-01T03:00:00Z")
    world.publish(taking_a_value(), trigger, adf_version=2)
    start_trigger(world.factory, LOCAL, "T")
    world.settle()
    assert PipelineRun.objects.count() == 3
    return world.draft()


def test_a_trigger_stays_started_and_keeps_its_windows_and_a_pipeline_its_alerts(world):
    draft = with_windows(world)
    rule = world.factory.alert_rules.create(environment=LOCAL, name="R", pipelines=["p", "Other"])
    rename(draft, "trigger/t", "Hourly")
    rename(draft, "pipeline/p", "Load")
    assert told(draft) == [
        (False, "'Hourly' was 'T'. It keeps its finished windows and stays started.")
    ]
    release(draft)
    world.settle()
    rule.refresh_from_db()
    assert started_keys(world.factory, LOCAL) == {"trigger/hourly"}
    assert (PipelineRun.objects.count(), rule.pipelines) == (3, ["Load", "Other"])
    assert {each.trigger_name for each in world.factory.trigger_runs.all()} == {"Hourly"}


def test_publish_warns_that_a_replaced_trigger_starts_afresh(world):
    draft = with_windows(world)
    draft.delete(Kind.TRIGGER, "T", tag=draft.tag(draft.definitions().get("trigger/t")))
    draft.save(Kind.TRIGGER, text_of(tumbling_trigger("U")))
    [(is_risk, words)] = told(draft)
    assert is_risk
    assert "runs them all again" in words
