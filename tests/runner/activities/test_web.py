import json

import pytest
from django.db import connection

from runner.models import ActivityRun
from tests.runner.activities.calling import (
    attempt_of,
    go_live,
    put_secrets,
    recorded,
    reference,
    run_one,
    web_activity,
)
from tests.support.documents import after, csv, lake, pipeline, service
from tests.support.web import in_vault, reply


def test_an_object_becomes_the_output_and_the_next_activity_reads_it(world, web):
    server = web.serve()
    first = web_activity(server.on("/a", reply(201, {"id": 7, "é": "ü"}, X_Page="2")))
    body = {"id": "@activity('Call').output.id", "text": "é"}
    second = web_activity(server.on("/b", reply()), "PATCH", body=body, headers={"X-N": 5})
    run = world.run(pipeline("P", first, {**second, "name": "Next", **after("Call")}))
    output = attempt_of(run).output
    assert (output["id"], output["é"], output["ADFHttpStatusCodeInResponse"]) == (7, "ü", "201")
    assert output["ADFWebActivityResponseHeaders"]["X-Page"] == "2"
    sent = server.received[1]
    assert (sent.method, sent.json, sent.headers["X-N"]) == ("PATCH", {"id": 7, "text": "é"}, "5")
    assert sent.headers.get_content_type() == "application/json"


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (reply(204), ""),
        (reply(200, "[1, 2]"), "[1, 2]"),
        (reply(200, "{not json"), "{not json"),
        (reply(200, b"\xef\xbb\xbfhi"), "hi"),
        (reply(200, b"caf\xe9", Content_Type="text/plain; charset=ISO-8859-1"), "café"),
    ],
)
def test_any_other_reply_is_text_in_response(world, web, answer, text):
    assert run_one(world, web_activity(web.serve().on("/", answer))).output["Response"] == text


def test_bytes_that_are_not_text_fail_and_are_not_posted_for_again(world, web):
    server = web.serve()
    call = web_activity(
        server.on("/", reply(200, b"caf\xe9")), "POST", rest={"policy": {"retry": 2}}
    )
    run = world.run(pipeline("P", call))
    world.settle(minutes=5)
    assert "not text in 'utf-8'" in attempt_of(run).error["message"]
    assert server.calls == ["POST /"]


def test_text_is_sent_as_it_is_and_a_get_sends_no_body(world, web):
    server = web.serve()
    form = {"content-type": "application/x-www-form-urlencoded"}
    run_one(world, web_activity(server.url, "POST", body="a=1&b=é", headers=form))
    run_one(world, web_activity(server.url, body="left over"))
    assert [each.body for each in server.received] == ["a=1&b=é".encode(), b""]
    assert server.received[0].headers.get_all("Content-Type") == [form["content-type"]]


def test_an_error_status_fails_with_adfs_code_and_no_signature(world, web):
    url = web.serve().on("/", reply(403, "The signature s1gn+ed has expired."))
    run = world.run(pipeline("P", web_activity(f"@concat('{url}?si', 'g=s1gn', '%2Bed')")))
    error = attempt_of(run).error
    assert error["errorCode"] == "2108"
    assert error["message"].endswith("403 Forbidden: The signature ********** has expired.")
    assert "s1gn" not in recorded(run)


def test_an_error_does_not_quote_a_secure_output(world, web):
    url = web.serve().on("/", reply(403, "  Your code is 7741.\n"))
    run = world.run(pipeline("P", web_activity(url, rest={"policy": {"secureOutput": True}})))
    assert attempt_of(run).error["message"].endswith("403 Forbidden.")
    assert "Your code" not in recorded(run)


def test_a_server_that_is_not_there_fails_with_the_same_code(world, closed_port):
    error = run_one(world, web_activity(f"http://127.0.0.1:{closed_port}/")).error
    assert error["errorCode"] == "2108"
    assert "Nothing was sent" in error["message"]


def test_a_line_break_in_a_header_names_its_place(world, web):
    server = web.serve()
    headers = {"X-Name": "@concat('a', uriComponentToString('%0D%0A'), 'X-Admin: 1')"}
    error = run_one(world, web_activity(server.url, headers=headers)).error
    assert "headers['X-Name']" in error["message"]
    assert server.received == []


def test_a_202_is_polled_when_it_says_and_no_worker_waits(world, web):
    server = web.serve()
    server.on("/status", reply(202, Retry_After=60), reply(503), reply(200, {"done": True}))
    url = server.on("/start", reply(202, Location="/status?id=1", Retry_After=30))
    run = world.run(pipeline("P", web_activity(url, "POST", body="x", headers={"X-Mine": "1"})))
    for seconds, requests in [(29, 1), (1, 2), (59, 2), (1, 3), (10, 4)]:
        assert attempt_of(run).status == "InProgress"
        world.settle(seconds=seconds)
        assert len(server.received) == requests
    assert server.calls == ["POST /start", *["GET /status?id=1"] * 3]
    assert (server.received[-1].headers["X-Mine"], server.received[-1].body) == ("1", b"")
    assert attempt_of(run).output["done"] is True


def test_a_location_on_another_origin_gets_no_credential_or_header(world, web):
    first, second = web.serve(), web.serve()
    second.on("/status", reply(202, Location="/later"))
    second.on("/later", reply())
    url = first.on("/", reply(202, Location=f"{second.url}/status"))
    basic = {"type": "Basic", "username": "me", "password": "hunter2"}
    run = world.run(pipeline("P", web_activity(url, headers={"X-Mine": "1"}, authentication=basic)))
    world.settle(minutes=1)
    world.settle(minutes=1)
    assert (attempt_of(run).status, second.calls) == ("Succeeded", ["GET /status", "GET /later"])
    assert not any({"Authorization", "X-Mine"} & set(each.headers) for each in second.received)


def test_polling_gives_up_after_five_misses_or_at_the_policys_timeout(world, web, closed_port):
    server = web.serve()
    gone = server.on("/gone", reply(202, Location=f"http://127.0.0.1:{closed_port}/"))
    endless = server.on("/endless", reply(202, Location="/endless"))
    limited = web_activity(endless, name="Endless", rest={"policy": {"timeout": "00:10:00"}})
    run = world.run(pipeline("P", web_activity(gone, "PUT"), limited))
    for _ in range(5):
        assert attempt_of(run).status == "InProgress"
        world.settle(minutes=2)
    assert (attempt_of(run).status, attempt_of(run, "Endless").status) == ("Failed", "TimedOut")
    assert server.calls.count("PUT /gone") == 1


def test_with_async_off_the_202_is_the_reply(world, web):
    url = web.serve().on("/", reply(202, Location="/status"))
    output = run_one(world, web_activity(url, turnOffAsync=True)).output
    assert output["ADFWebActivityResponseHeaders"]["Location"] == "/status"


@pytest.mark.parametrize(("method", "is_recorded"), [("GET", False), ("DELETE", True)])
def test_a_request_with_an_effect_is_recorded_before_it_is_sent(world, web, method, is_recorded):
    intents = []

    def look(handler):
        intents.append(ActivityRun.objects.get().commit_intent)
        connection.close()
        reply()(handler)

    run_one(world, web_activity(web.serve().on("/", look), method))
    assert [bool(intent) for intent in intents] == [is_recorded]


def test_datasets_and_linked_services_join_the_body_with_secrets_masked(world, web):
    server = web.serve()
    text = "Server=s;User ID=me;Password=hunter2"
    database = service("Db", "SqlServer", connectionString=text, password=in_vault("pw"))
    vault = service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net/")
    put_secrets(world, {"pw": "from-the-vault"})
    call = web_activity(
        server.on("/", reply()),
        "POST",
        body='{"own": 1}',
        datasets=[reference("In", "Dataset")],
        linkedServices=[reference("Db")],
    )
    attempt = run_one(world, call, vault, database, lake(), csv("In", "in/a.csv"))
    sent = server.received[0].json
    assert (sent["own"], sent["datasets"][0]["name"]) == (1, "In")
    assert sent["linkedServices"][0]["properties"]["typeProperties"] == {
        "connectionString": "Server=s;User ID=me;Password=**********",
        "password": in_vault("pw"),
    }
    assert attempt.output["warnings"] == [
        "The linked service 'Db' was sent with its secrets masked."
    ]


def test_a_vault_reference_in_a_body_is_data(world, web):
    server = web.serve()
    put_secrets(world, {"pw": "from-the-vault"})
    vault = service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net/")
    run_one(world, web_activity(server.url, "PUT", body={"password": in_vault("pw")}), vault)
    assert server.received[0].json == {"password": in_vault("pw")}


def test_local_mode_names_the_host_that_it_will_not_call(world, web, settings):
    server = web.serve("api.test")
    call = web_activity(server.on("/", reply()))
    assert "nothing leave this machine, so 'api.test'" in run_one(world, call).error["message"]
    assert web.looked_up == []
    go_live(world, settings)
    assert run_one(world, call).status == "Succeeded"


def test_local_mode_answers_for_a_vault_that_is_called_by_url(world, web):
    server = web.serve()
    put_secrets(world, {"mine": {"api-key": "from-the-vault"}})
    managed = {"type": "MSI", "resource": "https://vault.azure.net"}
    secrets = "https://mine.vault.azure.net/secrets"
    read = web_activity(f"{secrets}/api-key/0123?api-version=7.0", authentication=managed)
    body = "@activity('Call').output.value"
    use = web_activity(server.on("/", reply()), "POST", name="Use", body=body, rest=after("Call"))
    run = world.run(pipeline("P", read, use))
    assert server.received[0].body == b"from-the-vault"
    assert attempt_of(run).output["standIns"] == {"vault": "secrets.json"}
    assert "from-the-vault" not in recorded(run)

    listed = run_one(world, web_activity(f"{secrets}?api-version=7.4")).output
    assert [each["id"] for each in listed["value"]] == [f"{secrets}/api-key"]
    assert "no secret 'other'" in run_one(world, web_activity(f"{secrets}/other")).error["message"]
    assert "only GET" in json.dumps(run_one(world, web_activity(f"{secrets}/a", "PUT")).error)
    assert web.looked_up == []
