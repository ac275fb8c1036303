import json

import pytest
from django.core import serializers

from factories.definitions.errors import Place
from factories.definitions.node import Node
from factories.sealing import unpack
from runner.models import ActivityRun, PipelineRun, TriggerRun
from runner.records import trigger_run_record
from runner.scheduling.triggers.events import Event, deliver
from runner.scheduling.triggers.reruns import rerun_trigger_run
from studio.access.links import owner_sign_in_path
from tests.support.documents import pipeline, wait
from tests.support.triggers import custom_trigger, publish_and_start, taking_a_value, trigger_runs

SECRET = "planted-0123456789"
SECURE = pipeline("P", wait("W"), parameters={"value": {"type": "SecureString"}})
NUMBER = pipeline("N", wait("W"), parameters={"value": {"type": "Int"}})


def send(world, data):
    event = {"id": "1", "eventType": "Loaded", "subject": "sales/eu", "data": data}
    deliver(world.factory, world.environment, Event.at(Node(event, Place("event"))))
    world.settle()


@pytest.mark.parametrize(
    ("starts", "value", "data"),
    [
        ("QP", "@triggerBody().event.data.x", {"x": SECRET}),
        ("P", "Bearer @{triggerBody().event.data.x}", {"x": SECRET}),
        ("NP", "@triggerBody().event.data.x", {"x": SECRET}),
        ("Q", "@triggerBody().event.data.x", {"x": f"https://a.example/b?sv=1&sig={SECRET}"}),
        ("Q", "@triggerBody().event.data.password", {"password": SECRET}),
    ],
    ids=["secure parameter", "part of one", "no run starts", "signature", "password"],
)
def test_a_secret_in_an_event_is_on_no_page_and_in_no_record(world, client, starts, value, data):
    trigger = custom_trigger("T", starts=starts, value=value)
    publish_and_start(world, SECURE, NUMBER, taking_a_value("Q"), trigger)
    send(world, data)
    rerun_trigger_run(*trigger_runs())
    client.get(owner_sign_in_path())
    for fired in trigger_runs():
        page = client.get(f"/factories/test-factory/monitor/trigger-runs/{fired.pk}/").text
        assert "sales/eu" in page
        assert SECRET not in page + json.dumps(trigger_run_record(fired))
    for model in (TriggerRun, PipelineRun, ActivityRun):
        assert SECRET not in serializers.serialize("json", model.objects.all())
    given = [unpack(run.packed_parameters)["value"] for run in PipelineRun.objects.all()]
    assert [SECRET in each for each in given] == [True] * (0 if "N" in starts else 2 * len(starts))


@pytest.mark.parametrize(
    "data",
    [None, 7, "text", [[{"name": {}}]], {"type": 7, "typeProperties": 1, "": {"type": []}}],
)
def test_data_of_any_shape_is_searched_and_kept(world, data):
    publish_and_start(world, taking_a_value(), custom_trigger("T", value="@triggerBody().event.id"))
    send(world, data)
    [fired] = trigger_runs()
    assert (fired.status, fired.body["event"]["data"]) == ("Succeeded", data)
