import threading

import pytest

from factories.environments.environment import LIVE
from runner.monitoring.alerts.deliveries import RETRY_PAUSES, deliver_next
from runner.monitoring.alerts.rules import delete_rule, save_rule, send_test
from runner.monitoring.models import Delivery
from runner.outbound.urls import Url
from tests.support.database import everything_stored
from tests.support.documents import fail, pipeline
from tests.support.monitoring import together
from tests.support.web import reply

PATH = "/services/T0/the-secret-path"
MARKUP = "<!channel> [click](http://elsewhere.test) & *more*"


@pytest.fixture
def hook(web):
    return web.serve()


def fail_once(ops, url, message=MARKUP, **rule):
    failing = {**fail("F"), "typeProperties": {"message": message, "errorCode": "7"}}
    secure = {"key": {"type": "SecureString"}}
    ops.publish(pipeline("Bad", failing, parameters=secure))
    rule = ops.rule(url, on_failure=True, **rule)
    ops.run("Bad", parameters={"key": "a-planted-password"})
    ops.keep()
    return rule


def fate():
    delivery = Delivery.objects.get()
    return delivery.fate, delivery.trouble


def test_a_program_gets_json_once_however_many_couriers_there_are(ops, hook):
    fail_once(ops, hook.on(PATH, reply(202)), "@concat('It is ', pipeline().parameters.key)")
    together(ops.deliver)
    [call] = hook.received
    assert (call.method, call.headers["Content-Type"]) == ("POST", "application/json")
    assert call.json["id"] == call.headers["Idempotency-Key"] == str(Delivery.objects.get().pk)
    [alert] = call.json["alerts"]
    assert (alert["event"], alert["kind"], alert["name"]) == ("failed", "pipeline", "Bad")
    assert alert["url"] in call.json["text"]
    assert "It is **********" in alert["detail"]
    assert "the-secret-path" not in everything_stored()


def test_slack_gets_no_markup_from_an_error(ops, hook):
    fail_once(ops, hook.on(PATH, reply()), webhook_format="slack")
    ops.deliver()
    [call] = hook.received
    section, link = call.json["blocks"][:2]
    assert section["text"]["type"] == "plain_text"
    assert "&lt;!channel&gt;" in section["text"]["text"]
    assert link["elements"][0]["text"] == f"<{ops.lines()[0]['url']}|Open>"


def test_teams_gets_an_adaptive_card_of_plain_text(ops, hook):
    fail_once(ops, hook.on(PATH, reply(202)), webhook_format="teams")
    ops.deliver()
    [attachment] = hook.received[0].json["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    title, detail, _ = (block["inlines"][0] for block in attachment["content"]["body"])
    assert title["selectAction"]["url"] == ops.lines()[0]["url"]
    assert (detail["type"], detail["text"].endswith(MARKUP)) == ("TextRun", True)


def test_a_fault_that_may_pass_is_retried_with_the_same_id(ops, hook):
    fail_once(ops, hook.on(PATH, reply(500), reply(429, Retry_After=600), reply()))
    calls = []
    for seconds in (0, 59, 1, 599, 1, 9999):
        ops.send(seconds=seconds)
        calls.append(len(hook.received))
    assert (calls, fate()) == ([1, 1, 2, 2, 3, 3], ("Sent", ""))
    assert len({each.json["id"] for each in hook.received}) == 1


def test_it_gives_up_in_the_end(ops, closed_port):
    fail_once(ops, f"http://127.0.0.1:{closed_port}{PATH}")
    for _ in range(12):
        ops.send(days=1)
    assert (fate()[0], Delivery.objects.get().tries) == ("Failed", len(RETRY_PAUSES) + 1)
    assert "Cannot connect" in fate()[1]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (reply(404, f"Cannot POST {PATH}"), "Failed"),
        (reply(302, Location="/elsewhere"), "Failed"),
        (lambda handler: handler.wfile.write(f"POST {PATH} what?\r\n".encode()), "Pending"),
    ],
)
def test_a_bad_answer_is_no_delivery_and_never_leaks_the_url(ops, hook, answer, outcome, caplog):
    hook.on("/elsewhere", reply())
    fail_once(ops, hook.on(PATH, answer))
    ops.deliver()
    assert (fate()[0], hook.calls) == (outcome, [f"POST {PATH}"])
    assert hook.url in fate()[1]
    assert "the-secret-path" not in everything_stored() + caplog.text


def test_a_message_whose_worker_hangs_is_taken_over(world, ops, hook):
    arrived, release = threading.Event(), threading.Event()

    def hang(handler):
        arrived.set()
        release.wait(60)
        reply(404)(handler)

    fail_once(ops, hook.on(PATH, hang, reply()))
    lost = threading.Thread(target=together, args=[ops.deliver, 1])
    lost.start()
    arrived.wait(60)
    assert not deliver_next(None)
    ops.send(minutes=5)
    release.set()
    lost.join()
    assert (len(hook.received), fate()) == (2, ("Sent", ""))


def test_a_retry_goes_to_the_mended_url(ops, hook):
    rule = fail_once(ops, hook.on(PATH, reply(503)))
    ops.deliver()
    save_rule(rule, Url.parse(hook.on("/new", reply())))
    ops.send(minutes=1)
    assert hook.calls == [f"POST {PATH}", "POST /new"]


def test_a_deleted_rule_sends_no_more_and_its_history_stays(ops, hook):
    delete_rule(fail_once(ops, hook.on(PATH, reply())))
    ops.deliver()
    assert (hook.calls, fate()) == ([], ("Failed", "Its rule was deleted or turned off."))


def test_local_mode_calls_only_this_machine_whichever_worker_has_it(ops, web):
    remote = web.serve("hooks.test")
    fail_once(ops, remote.on(PATH, reply()))
    assert not deliver_next(LIVE)
    assert deliver_next(None)
    assert (remote.calls, web.looked_up, fate()[0]) == ([], [], "Failed")
    assert "Local mode lets nothing leave" in fate()[1]


def test_on_real_stores_another_host_is_called(world, ops, web):
    world.environment, remote = LIVE, web.serve("hooks.test")
    fail_once(ops, remote.on(PATH, reply()))
    ops.deliver()
    assert (remote.calls, web.looked_up) == ([f"POST {PATH}"], ["hooks.test"])


def test_a_test_is_tried_once_and_one_at_a_time(world, ops, hook):
    world.save()
    rule = ops.rule(hook.on(PATH, reply(500)), on_failure=True, is_enabled=False)
    assert [send_test(rule, "operator"), send_test(rule, "operator")] == [True, False]
    ops.deliver()
    assert fate() == ("Failed", f"{hook.url} answered 500 Internal Server Error.")
