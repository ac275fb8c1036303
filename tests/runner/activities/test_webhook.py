import pytest
import requests

from runner.engine import callbacks
from tests.runner.activities.calling import activity, attempt_of, recorded
from tests.support.documents import pipeline, write_factory
from tests.support.visitor import Visitor
from tests.support.web import reply
from tests.support.world import eventually


def webhook(url, **settings):
    return activity("WebHook", url=url, method="POST", **settings)


def post(url, body):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(url, json=body, timeout=60).status_code


def calling_back_first(body):
    def answer(handler):
        reply(post(handler.received.json["callBackUri"], body))(handler)

    return answer


@pytest.fixture
def called(world, web):
    """Runs a WebHook as far as its wait. Gives the run, and what the endpoint was sent."""

    def start(answer=None, **settings):
        server = web.serve()
        run = world.start(pipeline("P", webhook(server.on("/", answer or reply(202)), **settings)))
        type(run).objects.update(server_url="http://localhost")
        world.settle()
        return run, server.received

    return start


def token_in(received):
    return received[0].json["callBackUri"].rpartition("/")[2]


def test_the_callbacks_body_is_the_output(world, called):
    run, received = called(body='{"job": 7}')
    world.settle(minutes=9)
    assert (attempt_of(run).status, received[0].json["job"]) == ("InProgress", 7)
    assert callbacks.receive(token_in(received), {"rows": 3, "StatusCode": 500})
    world.settle()
    assert (attempt_of(run).status, attempt_of(run).output["rows"]) == ("Succeeded", 3)
    assert len(received) == 1
    assert token_in(received) not in recorded(run)


@pytest.mark.parametrize(("timeout", "hours"), [("02:00:00", 2), ("1.00:00:00", 24)])
def test_with_no_callback_it_times_out(world, called, timeout, hours):
    run, received = called(timeout=timeout)
    world.settle(hours=hours, seconds=-1)
    assert attempt_of(run).status == "InProgress"
    world.settle(seconds=1)
    assert attempt_of(run).status == "TimedOut"
    assert attempt_of(run).error["message"] == f"No callback came within {timeout}."
    assert not callbacks.receive(token_in(received), {})


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ({"StatusCode": 200}, None),
        ({"statusCode": "OK"}, None),
        ({}, None),
        ({"StatusCode": "403", "Error": {"ErrorCode": 7, "Message": "No."}}, ("7", "No.")),
        ({"StatusCode": 500}, ("500", "The callback reported the status 500.")),
        ({"Error": "It broke."}, ("500", "It broke.")),
    ],
)
def test_a_callback_can_report_its_status(world, called, body, error):
    run, received = called(reportStatusOnCallBack=True)
    callbacks.receive(token_in(received), {"Output": {"rows": 3}, **body})
    world.settle()
    attempt = attempt_of(run)
    assert attempt.output["rows"] == 3
    assert (attempt.error and (attempt.error["errorCode"], attempt.error["message"])) == error


def test_a_status_that_cannot_be_read_is_not_a_success(world, called):
    run, received = called(reportStatusOnCallBack=True)
    callbacks.receive(token_in(received), {"StatusCode": "BadRequest"})
    world.settle()
    assert "BadRequest" in attempt_of(run).error["message"]


def test_an_endpoint_that_refuses_fails_it_at_once_and_its_echo_is_masked(called):
    run, received = called(lambda handler: reply(400, handler.received.body)(handler))
    assert attempt_of(run).error["errorCode"] == "2108"
    assert token_in(received) not in recorded(run)


def test_a_body_that_is_not_an_object_is_not_sent(called):
    run, received = called(body="[1]")
    assert "so that it can take 'callBackUri'" in attempt_of(run).error["message"]
    assert received == []


def test_a_server_takes_the_callback_once(headrace, web):
    endpoint = web.serve()
    visitor = Visitor(headrace.serve("--local")[1])
    page = visitor.debug(pipeline("P", webhook(endpoint.on("/", reply(202)))))
    address = eventually(lambda: endpoint.received)[0].json["callBackUri"]
    assert [post(address, {"said": "all-loaded"}) for _ in range(2)] == [200, 404]
    assert "Succeeded" in visitor.finished(page)


def test_the_callback_may_come_before_the_endpoint_has_answered(headrace, web, tmp_path):
    url = web.serve().on("/", calling_back_first({"rows": 3}))
    folder = write_factory(tmp_path / "factory", pipeline("P", webhook(url)))
    [attempt] = headrace.json("run", folder, "P", "--local")["activityRuns"]
    assert attempt["output"]["rows"] == 3
