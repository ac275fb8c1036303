import pytest

from factories.models import Version
from runner.models import PipelineRun
from tests.support.documents import HOURLY, lake, pipeline, slice_copy, sliced

DAY = "start=2024-01-01T00:00:00Z&end=2024-01-02T00:00:00Z"


def hours(first, last):
    return f"start=2024-01-01T{first:02}:00:00&end=2024-01-01T{last:02}:00:00.0000000Z"


def period(first, last):
    return {"start": f"2024-01-01T{first:02}:00:00Z", "end": f"2024-01-01T{last:02}:00:00Z"}


def states(api, dataset="Out"):
    return [each["state"] for each in api("GET", f"/datasets/{dataset}/slices?{DAY}")["value"]]


@pytest.fixture
def api(v1, world):
    v1.put(lake(), sliced("In", "in/{Hour}.csv", external=True), sliced("Out", "out/{Hour}.csv"))
    for hour in range(4):
        world.put(f"in/01-{hour:02}.csv", "1,a\n")
    return v1


def test_a_first_put_answers_201_with_its_own_address_and_keeps_the_schema_key(api):
    document = {"$schema": "x", **pipeline("P", slice_copy("C")).document}
    created = api.send("PUT", "/datapipelines/P?api-version=2015-10-01", document)
    got = api("GET", created["Location"])
    assert (created.status_code, got["$schema"]) == (201, "x")
    assert (got["properties"]["provisioningState"], got["properties"]["hubName"]) == (
        "Succeeded",
        "test-factory_hub",
    )
    versions = Version.objects.count()
    api("PUT", "/datapipelines/P", got)
    api("PUT", "/tables/Out", api("GET", "/datasets/out"))
    assert Version.objects.count() == versions
    assert api("GET", "/datasets/None", status=404)["code"] == "ResourceNotFound"


def test_pause_resume_and_the_active_period(api, world):
    api.put(pipeline("P", slice_copy("C"), **period(0, 1)))
    api("POST", "/datapipelines/P/pause")
    world.settle()
    [waiting] = api("GET", f"/datasets/Out/slices?{DAY}")["value"]
    assert (waiting["substate"], waiting["status"]) == ("ActivityResume", "PendingExecution")
    api("POST", "/datapipelines/P/resume")
    world.settle()
    api("POST", f"/datapipelines/P/update?{hours(0, 2)}")
    assert states(api) == ["Ready", "Waiting"]
    api("POST", f"/datapipelines/P/update?{hours(0, 2)}&forceRecalc=True")
    assert states(api) == ["Waiting", "Waiting"]
    assert "ends before" in api.refusal(400, "POST", f"/datapipelines/P/update?{hours(2, 0)}")


def test_an_overlap_is_refused_unless_it_is_to_be_resolved(api):
    api.put(pipeline("Old", slice_copy("C"), **period(0, 4)), pipeline("New", slice_copy("C")))
    assert "also writes" in api.refusal(400, "POST", f"/datapipelines/New/update?{hours(2, 6)}")
    assert "cannot be split" in api.refusal(
        400, "POST", f"/datapipelines/New/update?{hours(1, 2)}&autoResolve=true"
    )
    api("POST", f"/datapipelines/New/update?{hours(2, 6)}&autoResolve=true")
    assert api("GET", "/datapipelines/Old")["properties"]["end"] == "2024-01-01T02:00:00Z"


def test_slice_runs_list_every_attempt(api, world):
    world.put("in/01-00.csv", "1\n2,too many\n")
    api.put(pipeline("P", slice_copy("C", retry=2), **period(0, 1)))
    assert api("GET", "/datasets/Out/sliceruns?startTime=2024-01-01T00:00:00Z")["value"] == []
    world.settle()
    runs = api("GET", "/datasets/Out/sliceruns?start=2024-01-01T01:00:00+01:00")["value"]
    assert [(run["status"], run["retryAttempt"]) for run in runs] == [
        ("FailedExecution", 0),
        ("FailedExecution", 1),
    ]
    assert "01-00.csv" in runs[0]["errorMessage"]
    assert api("GET", f"/datasets/Out/slices?{DAY}")["value"][0]["retryCount"] == 1
    assert api("GET", f"/runs/{runs[0]['id']}") == runs[0]
    assert "/monitor/runs/" in api("GET", f"/runs/{runs[0]['id']}/logInfo")


def test_slices_are_skipped_and_rerun_with_their_upstream(api, world):
    api.put(
        sliced("Last", "last/{Hour}.csv"),
        pipeline("P", slice_copy("C"), slice_copy("D", "Out", "Last"), **period(0, 2)),
    )
    api("PUT", f"/datasets/Out/slices/setstatus?{hours(1, 2)}", {"SliceState": "Skipped"})
    world.settle()
    assert states(api) + states(api, "Last") == ["Ready", "Skipped", "Ready", "Waiting"]
    upstream = {"SliceState": "Waiting", "UpdateType": "UpstreamInPipeline"}
    api("PUT", f"/datasets/Last/slices/setstatus?{hours(0, 2)}", upstream)
    assert (states(api) + states(api, "Last"), states(api, "In")[0]) == (["Waiting"] * 4, "Ready")
    world.settle()
    assert states(api, "Last") == ["Ready"] * 2
    assert "active period" in api.refusal(
        400, "PUT", f"/datasets/Out/slices/setstatus?{DAY}", upstream
    )


def test_deleting_a_pipeline_stops_its_runs(api, world):
    world.put("in/01-00.csv", "1\n2,too many\n")
    api.put(
        pipeline("P", slice_copy("C", longRetry=2, longRetryInterval="01:00:00"), **period(0, 1))
    )
    world.settle()
    api.refusal(
        409, "PUT", f"/datasets/Out/slices/setstatus?{hours(0, 1)}", {"SliceState": "Ready"}
    )
    api("DELETE", "/datapipelines/P")
    world.settle()
    assert PipelineRun.objects.get().status == "Cancelled"


def test_a_long_period_is_paged(api):
    api.put(pipeline("P", slice_copy("C"), start="2020-01-01", end="9999-09-09", isPaused=True))
    first = api("GET", "/datasets/Out/slices?start=2020-01-01&end=9999-01-01")
    assert api("GET", first["nextLink"])["value"][0]["start"] == first["value"][-1]["end"]
    assert len(api("GET", "/datasets/Out/slices?start=2020-01-01")["value"]) == 48


def test_activity_windows(api, world):
    world.put("in/01-01.csv", "1\n2,too many\n")
    api.put(
        sliced("Last", "last/{Hour}.csv"),
        pipeline("P", slice_copy("C"), slice_copy("D", "Out", "Last"), **period(0, 3)),
    )
    world.settle()

    def windows(scope="", **body):
        link, found = f"{scope}/activitywindows", []
        while link:
            page = api("POST", link, body)
            found += [
                f"{w['activityName']}{w['windowStart'][12]}"
                for w in page["value"]["activityWindows"]
            ]
            link = page["nextLink"]
        return " ".join(found)

    assert windows(top=4) == "D2 C2 D1 C1 D0 C0"
    assert windows(top=1, orderBy="WindowStart asc", windowState="Ready") == "C0 D0 C2 D2"
    assert windows(filter="WindowState eq 'Failed' and PipelineName eq 'p'") == "C1"
    assert windows("/datasets/Last", windowSubstate="DatasetDependencies") == "D1"
    assert windows("/datapipelines/P/activities/c", windowEnd="2024-01-01T02:00:00Z") == "C1 C0"
    assert windows("/datasets/Last", runStart="2024-01-01") == "D2 D0"
    assert windows(runStart="2025-01-01") == ""
    assert "NAME eq" in api.refusal(400, "POST", "/activitywindows", {"filter": "Duration gt 5"})


def test_gateway_keys_are_shown_only_on_request(api):
    created = api("PUT", "/gateways/G", {"properties": {"description": "Office"}})["properties"]
    keys = api("POST", "/gateways/G/listauthkeys")
    assert created["key"] == keys["key1"] != keys["key2"]
    assert keys["key1"] not in str(api("PUT", "/gateways/G", api("GET", "/gateways/G"))) + str(
        api("GET", "/gateways")
    )
    new = api("POST", "/gateways/G/regenerateauthkey", {"keyname": "key2"})
    assert api("POST", "/gateways/G/listauthkeys") == keys | new != keys


def test_a_put_does_not_start_what_was_published_in_another_mode(api, settings):
    api.put(pipeline("P", slice_copy("C"), **period(0, 1)))
    settings.HEADRACE_LOCAL = False
    assert "another mode" in api.refusal(
        409, "PUT", "/linkedservices/Other", lake("Other").document
    )


def test_a_pipeline_that_a_put_left_out_of_step_is_held_and_can_still_be_paused(api, world):
    api.put(pipeline("P", slice_copy("C") | {"scheduler": HOURLY}, **period(0, 4)))
    api.put(sliced("Out", "out/{Hour}.csv", {"frequency": "Hour", "interval": 2}))
    world.settle()
    first = api("GET", f"/datasets/Out/slices?{DAY}")["value"][0]
    assert (first["state"], PipelineRun.objects.count()) == ("Waiting", 0)
    assert "'scheduler' must match" in first["message"]
    api("POST", "/datapipelines/P/pause")


def test_a_dataset_that_is_made_again_starts_with_no_slices(api, world):
    api.put(pipeline("P", slice_copy("C"), **period(0, 1)))
    world.settle()
    api("DELETE", "/datapipelines/P")
    api("DELETE", "/datasets/Out")
    api.put(sliced("Out", "new/{Hour}.csv"), pipeline("P", slice_copy("C"), **period(0, 1)))
    world.settle()
    assert world.written("new") == ["01-00.csv"]
