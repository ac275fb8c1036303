import json

import pytest

from runner.models import PipelineRun, Purpose
from studio.access.models import AuditEntry
from tests.support.control import activity, branch, for_each, set_to, variables
from tests.support.desk import AUTHOR
from tests.support.documents import after, fail, pipeline, text_of, wait


class Debugged:
    def __init__(self, client, *activities, at=()):
        self.client = client
        text = text_of(pipeline("P", *activities, **variables()))
        form = {"kind": "pipeline", "text": text, "breakpoint": at}
        self.first_page = client.post(AUTHOR + "debug/", form).text
        self.run = PipelineRun.objects.get()
        self.url = f"{AUTHOR}debug/{self.run.pk}/"

    def look(self, alone="", **look):
        return self.client.get(self.url, {"look": json.dumps(look), "alone": alone})

    def states(self, **look):
        states = json.loads(self.look(**look).context["states"])
        return {name: state for name, (state, _) in states.items()}

    def run_alone(self, **look):
        return self.client.post(self.url + "alone/", {"look": json.dumps(look)}).json()


def choosy_loop():
    return for_each(
        "Each", "@range(1, 3)", branch("If", "@equals(item(), 2)", [fail("No")], [wait("Ok")])
    )


def test_the_colours_follow_the_depth_and_the_iteration(desk):
    debugged = Debugged(desk.client, choosy_loop(), wait("Later", **after("Each")))
    assert "No broke" in debugged.first_page
    assert debugged.states() == {"Each": "Failed", "Later": "Skipped"}
    inside = {"containers": ["Each", "If"]}
    assert debugged.states(**inside)["No"] == "Failed"
    third = debugged.states(**inside, iterations={"Each": 3})
    assert (third["Ok"], "No" in third) == ("Succeeded", False)
    assert debugged.states(containers=["Gone"], iterations={"Each": -5}) == debugged.states()


def test_a_paused_run_is_found_again_and_its_control_is_audited(desk):
    debugged = Debugged(desk.client, wait("First"), choosy_loop() | after("First"), at=["No"])
    assert debugged.url in desk.client.get(AUTHOR + "pipeline/P/").text
    assert debugged.states()["Each"] == "Paused"
    pane = debugged.look(containers=["Each", "If"], chosen="No").context
    assert pane["values"][0][:2] == ("item()", "2\n")
    assert [line.attempt.name for line in pane["before"]] == ["First"]
    desk.client.post(debugged.url + "resume/", {"attempts": pane["pause"].attempt.pk})
    assert debugged.states()["Each"] == "Failed"
    assert AuditEntry.objects.filter(action="continued").count() == 1
    assert debugged.url not in desk.client.get(AUTHOR + "pipeline/P/").text


def test_a_secret_stays_masked_at_a_pause(desk):
    login = {"type": "Basic", "password": {"type": "SecureString", "value": "hunter2!"}}
    call = activity("Call", "WebActivity", url="http://127.0.0.1/", method="GET")
    call["typeProperties"]["authentication"] = login | {"username": "me"}
    debugged = Debugged(desk.client, call, at=["Call"])
    pane = debugged.look(chosen="Call")
    assert pane.context["pause"].attempt.input["authentication"]["password"]["value"] == "*" * 10
    assert "hunter2" not in pane.text + debugged.first_page


def test_an_activity_that_ran_alone_colours_only_its_own_iteration(desk):
    debugged = Debugged(desk.client, choosy_loop())
    first = {"containers": ["Each", "If"], "iterations": {"Each": 1}}
    alone = debugged.run_alone(**first, chosen="No")["alone"]
    assert debugged.states(**first, alone=alone)["No"] == "Failed"
    assert "No" not in debugged.states(**first | {"iterations": {"Each": 3}}, alone=alone)


def test_nothing_runs_alone_in_a_loop_that_gave_no_item(desk):
    inner = for_each("Empty", "@json('[]')", set_to("Set", "text", "@string(item())"))
    debugged = Debugged(desk.client, for_each("Each", "@range(1, 2)", inner))
    answer = debugged.run_alone(containers=["Each", "Empty"], chosen="Set")
    assert answer == {"refusal": "'Empty' began no iteration, so it gives no item."}


def test_a_run_that_was_refused_says_why(desk):
    debugged = Debugged(desk.client, wait("A", **after("A")))
    assert debugged.run.message.split(": ")[-1][:10] in debugged.look(chosen="A").text
    assert "Nothing began" in debugged.run_alone(chosen="A")["refusal"]


@pytest.mark.parametrize("action", ["breakpoints/", "resume/", "alone/"])
def test_other_runs_cannot_be_controlled(desk, action):
    debugged = Debugged(desk.client, wait("A", 5))
    PipelineRun.objects.update(purpose=Purpose.MANUAL)
    assert desk.client.post(debugged.url + action).status_code == 404
