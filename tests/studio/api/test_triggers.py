import uuid

import pytest
from django.test import Client

from factories.environments.environment import LIVE
from factories.lifecycle import create_factory
from runner.models import PipelineRun
from runner.scheduling.triggers.events import new_key
from tests.support.api import ALL_TIME
from tests.support.documents import lake, pipeline, slice_copy, sliced, wait
from tests.support.triggers import (
    STORAGE,
    TOPICS,
    blob_trigger,
    custom_trigger,
    publish_and_start,
    schedule_trigger,
    taking_a_value,
    trigger_runs,
    tumbling_trigger,
    values,
)


def test_a_started_trigger_says_so_and_cannot_be_changed_or_deleted(world, v2):
    trigger = schedule_trigger("T", "Day")
    v2.put(taking_a_value(), trigger)
    for _ in range(2):
        v2("POST", "/triggers/t/start")
    assert v2("POST", "/querytriggers")["value"][0]["properties"]["runtimeState"] == "Started"
    assert v2("POST", "/triggers/T/getEventSubscriptionStatus")["status"] == "Enabled"
    for call in (("PUT", "/triggers/T", trigger.document), ("DELETE", "/triggers/T")):
        assert v2(*call, status=400)["error"]["code"] == "TriggerEnabledCannotUpdate"
    v2("POST", "/triggers/T/stop")
    assert v2.put(trigger)["properties"]["runtimeState"] == "Stopped"


def test_a_windows_run_is_listed_cancelled_and_rerun(world, v2):
    v2.put(taking_a_value("P", wait("W", 60)), tumbling_trigger("T", interval=24))
    v2("POST", "/triggers/T/start")
    world.settle()
    only = {"operand": "Status", "operator": "Equals", "values": ["Inprogress"]}
    [running] = v2("POST", "/queryTriggerRuns", ALL_TIME | {"filters": [only]})["value"]
    assert running["properties"]["windowEndTime"] == "2024-01-02T00:00:00Z"
    assert running["triggeredPipelines"] == {"P": str(PipelineRun.objects.get().pk)}
    address = f"/triggers/T/triggerRuns/{running['triggerRunId']}"
    assert "is running" in v2.refusal(409, "POST", f"{address}/rerun")
    v2("POST", f"{address}/cancel")
    v2("POST", f"{address}/rerun")
    world.settle(seconds=1)
    world.settle(minutes=1)
    listed = v2("POST", "/queryTriggerRuns", ALL_TIME)["value"]
    assert [each["status"] for each in listed] == ["Cancelled", "Succeeded"]
    v2("POST", "/triggers/T/stop")
    assert "is stopped" in v2.refusal(400, "POST", f"{address}/rerun")


def test_a_backlog_is_held_while_a_put_leaves_its_pipeline_broken(world, v2):
    data = {
        "type": "Binary",
        "linkedServiceName": {"referenceName": "Lake", "type": "LinkedServiceReference"},
    }
    data["typeProperties"] = {"location": {"type": "AzureBlobStorageLocation", "container": "in"}}
    look = {"dataset": {"referenceName": "D", "type": "DatasetReference"}, "fieldList": ["exists"]}
    v2.put(lake())
    v2("PUT", "/datasets/D", {"properties": data})
    v2.put(taking_a_value("P", {"name": "G", "type": "GetMetadata", "typeProperties": look}))
    v2.put(tumbling_trigger("T", interval=12))
    v2("POST", "/triggers/T/start")
    location = {"type": "AzureBlobStorageLocation", "container": "@dataset().name"}
    needy = {"parameters": {"name": {"type": "String"}}, "typeProperties": {"location": location}}
    v2("PUT", "/datasets/D", {"properties": data | needy})
    world.settle()
    assert values() == []
    v2("PUT", "/datasets/D", {"properties": data})
    world.settle()
    assert len(values()) == 2


def test_a_one_time_pipeline_has_activity_windows(world, v1):
    datasets = [sliced("In", "in/a.csv").document, sliced("Out", "out/a.csv").document]
    v1.put(lake(), pipeline("Once", slice_copy("C"), pipelineMode="OneTime", datasets=datasets))
    world.put("in/a.csv", "1\n")
    world.settle()
    [window] = v1("POST", "/datapipelines/Once/activitywindows")["value"]["activityWindows"]
    assert (window["activityName"], window["windowState"]) == ("C", "Ready")


@pytest.fixture
def post(world):
    world.environment = LIVE
    world.save(taking_a_value())
    key = new_key(world.factory, LIVE)

    def post(*events, path="", status=200, key=key):
        reply = Client(enforce_csrf_checks=True).post(
            f"/events/test-factory{path}", events, "application/json", headers={"aeg-sas-key": key}
        )
        assert reply.status_code == status, reply.content
        return reply.json()

    return post


@pytest.fixture(autouse=True)
def real_stores(request, world, settings):
    settings.HEADRACE_LOCAL = "post" not in request.fixturenames


def event(subject="sales/eu", kind="loaded", **rest):
    return {
        "id": str(uuid.uuid4()),
        "subject": subject,
        "eventType": kind,
        "data": {"rows": 12},
        **rest,
    }


def blob_event(path, kind="BlobCreated", account="lake", **data):
    container, _, name = path.partition("/")
    return event(
        f"/blobServices/default/containers/{container}/blobs/{name}",
        f"Microsoft.Storage.{kind}",
        topic=f"{STORAGE}/{account}",
        data={"api": "PutBlob", "contentLength": 5, **data},
    )


def test_an_event_that_is_delivered_twice_starts_each_pipeline_once(world, post):
    trigger = custom_trigger("T", starts="PQ", subjectBeginsWith="Sales/")
    publish_and_start(world, taking_a_value("Q"), trigger)
    wanted = event(topic=f"{TOPICS}/Sales")
    others = [event("stock/eu"), event(kind="Dropped"), event(topic=f"{TOPICS}/other")]
    assert post(wanted, wanted, *others) == {"triggerRuns": 1}
    assert post(wanted) == post(event(), path="/other") == {"triggerRuns": 0}
    assert (values("P"), values("Q")) == (["12"], ["12"])


def test_an_event_that_lacks_a_key_fails_its_trigger_run(world, post):
    publish_and_start(world, custom_trigger("T"))
    post(event(data={"lines": 1}))
    [fired] = trigger_runs()
    assert (fired.status, "'rows'" in fired.message, values()) == ("Failed", True, [])


def test_an_events_text_is_never_an_expression(world, post):
    publish_and_start(world, custom_trigger("T"))
    post(event(data={"rows": "@add(1,2)"}))
    assert values() == ["@add(1,2)"]


def test_events_are_queued_however_many_the_pipeline_holds_back(world, post):
    publish_and_start(world, taking_a_value("P", wait("W", 9), concurrency=1), custom_trigger("T"))
    post(*(event() for _ in range(105)))
    assert (len(values()), trigger_runs(status="Failed")) == (105, [])


def test_storage_events_are_filtered_as_the_trigger_says(world, post):
    publish_and_start(world, blob_trigger("T", "/in/blobs/eu/", blobPathEndsWith=".csv"))
    post(
        blob_event("in/eu/2024/a b.csv"),
        blob_event("in/eu/lake.csv", api="CreateFile", contentLength=1),
        blob_event("in/eu/empty.csv", contentLength=0),
        blob_event("in/eu/gone.csv", "BlobDeleted"),
        blob_event("in/eu/elsewhere.csv", account="other"),
        blob_event("in/us/a.csv"),
    )
    assert values() == ["in/eu/2024|a b.csv"]


def test_event_grids_handshake_is_answered(post):
    asked = event(
        "", "Microsoft.EventGrid.SubscriptionValidationEvent", data={"validationCode": "7"}
    )
    assert post(asked) == {"validationResponse": "7"}


def test_only_this_factorys_key_for_this_mode_opens_it(world, post):
    publish_and_start(world, custom_trigger("T"))
    others = [new_key(create_factory("other", 2), LIVE), new_key(world.factory, "local")]
    for key in ("", "é", *others):
        post(event(), key=key, status=401)
    assert values() == []
    address = f"/events/test-factory?key={new_key(world.factory, LIVE)}"
    assert Client().post(address, event(), "application/json").json() == {"triggerRuns": 1}


@pytest.mark.parametrize(
    ("bad", "words"),
    [(event(id=None), "'id' is missing"), ({"specversion": "1.0"}, "CloudEvent"), (7, "an object")],
)
def test_a_delivery_with_a_bad_event_does_nothing(world, post, bad, words):
    publish_and_start(world, custom_trigger("T"))
    assert words in post(event(), bad, status=400)["error"]["message"]
    assert values() == []
