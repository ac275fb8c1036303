import html
import re

from runner.models import PipelineRun, Purpose
from studio.access import grants
from studio.access.models import AuditEntry
from studio.access.roles import Role
from tests.support.control import call
from tests.support.documents import after, fail, lake, pipeline, slice_copy, sliced, wait


def act(monitor, deed, *runs):
    """The report's heading, and why each run was refused."""
    form = {"deed": deed, "run": [run.pk for run in runs]}
    page = html.unescape(monitor.client.post(monitor.url("bulk-runs"), form).text)
    return re.search("<h1>(.*)</h1>", page)[1], re.findall('grow verbatim">([^<]*)', page)


def audited(action):
    return list(AuditEntry.objects.filter(action=action).values_list("subject", flat=True))


def test_cancel_stops_what_is_running_with_its_children_and_reports_the_rest(monitor, world):
    nap = pipeline("Nap", wait("W", 600))
    monitor.publish(nap, pipeline("P", call("Call", "Nap")), pipeline("Quick"))
    slow, quick = monitor.run("P"), monitor.run("Quick")
    assert act(monitor, "cancel", slow, quick) == ("1 run cancelled, 1 refused", ["It has ended."])
    assert monitor.listed(status="Cancelled", pipeline="Nap") == [str(slow.children.get().pk)]
    assert audited("cancelled") == [f"P, run {slow.pk}"]


def test_what_failed_is_rerun_once_however_often_the_form_is_sent(monitor, world):
    monitor.publish(
        pipeline("P", wait("First"), fail("Second", **after("First"))),
        pipeline("Fine"),
        pipeline("Slow", wait("W", 600)),
    )
    failed, fine, slow = (monitor.run(name) for name in ("P", "Fine", "Slow"))
    monitor.publish(pipeline("P", wait("First"), wait("Second", **after("First"))))
    assert act(monitor, "failed", failed, fine, slow) == (
        "1 run rerun, 2 refused",
        ["It succeeded. Rerun it from the top.", "It has not ended. Cancel it first."],
    )
    rerun = PipelineRun.objects.get(group_id=failed.pk, is_latest=True)
    assert (rerun.status, rerun.invoked_by) == ("Succeeded", "owner")
    assert dict(rerun.attempts.values_list("name", "is_reused")) == {"First": True, "Second": False}
    assert "rerun already" in act(monitor, "failed", failed)[1][0]
    assert audited("reran") == [f"P, run {failed.pk} as run {rerun.pk}"]
    assert monitor.listed(pipeline="P", latest=1) == [str(rerun.pk)]


def test_from_the_top_nothing_is_reused_and_a_triggered_run_is_rerun_as_a_manual_one(monitor):
    monitor.publish(pipeline("P", wait("W")))
    in_bulk, alone = (monitor.run("P", purpose=Purpose.TRIGGER, by="Nightly") for _ in range(2))
    assert act(monitor, "top", in_bulk) == ("1 run rerun", [])
    assert monitor.url("rerun", alone.pk) in monitor.get("run", alone.pk)
    monitor.client.post(monitor.url("rerun", alone.pk), {"from": "top"})
    latest = PipelineRun.objects.filter(is_latest=True)
    assert list(latest.values_list("purpose", "attempts__is_reused")) == [("Manual", False)] * 2


def test_a_child_is_not_rerun_beside_the_run_that_called_it(monitor):
    monitor.publish(
        pipeline("Low", fail("F")),
        pipeline("Middle", call("Call", "Low")),
        pipeline("Top", call("Call", "Middle")),
    )
    top = monitor.run("Top")
    low = PipelineRun.objects.get(pipeline_name="Low")
    for heading in ("1 run rerun, 1 refused", "0 runs rerun, 2 refused"):
        assert act(monitor, "top", low, top)[0] == heading
        assert PipelineRun.objects.filter(pipeline_name="Low").count() == 2


def test_all_that_match_are_shown_first_and_a_later_run_is_left_alone(monitor):
    monitor.publish(pipeline("P"))
    failed = monitor.store(60, status="Failed")
    monitor.store(5)
    form = {"deed": "top", "all": "on"}
    page = monitor.client.post(monitor.url("bulk-runs", status="Failed"), form).text
    assert "Rerun 60 runs from the top?" in page
    assert set(re.findall(r'name="run" value="([\w-]+)', page)) == {str(run.pk) for run in failed}
    assert PipelineRun.objects.count() == 65


def test_a_run_whose_pipeline_is_gone_or_that_is_not_here_is_reported(monitor):
    monitor.publish(pipeline("P"))
    [gone] = monitor.store(1, pipeline_name="Gone")
    [elsewhere] = monitor.store(1, environment="elsewhere")
    assert "no pipeline named 'Gone'" in act(monitor, "top", gone)[1][0]
    form = {"deed": "top", "run": [elsewhere.pk, "nonsense"]}
    assert "2 runs could not be found" in monitor.client.post(monitor.url("bulk-runs"), form).text
    nothing = monitor.client.post(monitor.url("bulk-runs"), {"deed": "top"}, follow=True)
    assert "Choose from 1 to 500 runs" in nothing.text


def test_only_a_contributor_reruns_a_debug_run(monitor, world):
    debugged = world.run(pipeline("P", fail("F")))
    operator = grants.create_user("olive", "test")
    grants.set_role(operator, world.factory, Role.OPERATOR, "test")
    monitor.client.force_login(operator, "django.contrib.auth.backends.ModelBackend")
    assert "debug run needs the role" in act(monitor, "top", debugged)[1][0]
    assert PipelineRun.objects.count() == 1


def test_a_slices_run_is_rerun_through_its_slice_unless_that_has_moved_on(monitor, world):
    period = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-01T02:00:00Z"}
    datasets = sliced("In", "in/{Hour}.csv", external=True), sliced("Out", "out/{Hour}.csv")
    world.publish(lake(), *datasets, pipeline("P", slice_copy("Copy"), **period))
    world.put("in/01-00.csv", "1\n")
    world.put("in/01-01.csv", "1\n2,3\n")
    world.settle()
    ready, failed = PipelineRun.objects.filter(purpose=Purpose.SLICE).order_by("window_start")
    assert act(monitor, "failed", ready, failed)[0] == "1 run rerun, 1 refused"
    assert act(monitor, "failed", failed)[1] == ["Its slice is waiting to run again already."]
    world.put("in/01-01.csv", "mended\n")
    world.settle(seconds=1)
    assert world.states("Out") == ["Ready", "Ready"]
    assert "has run again since" in act(monitor, "failed", failed)[1][0]
    assert "It has been rerun. The latest: Succeeded" in monitor.words("run", failed.pk)
    assert audited("reran") == [f"P, run {failed.pk} through its slice"]
