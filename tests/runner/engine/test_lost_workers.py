"""A worker is lost by claiming an attempt and then not finishing it."""

import threading

import pytest

from factories.definitions.resources import Kind
from factories.sealing import seal
from runner.activities.base import NO_RETRY, Outcome
from runner.engine.leases import MOST_RESTARTS, Lease
from runner.engine.runs import cancel_run
from runner.engine.worker import perform
from runner.environments import connector_for
from runner.errors import Cancelled
from runner.models import StagedPath
from tests.support.documents import copy, csv, lake, pipeline


def claim(world, run):
    world.nudges.clear()
    return Lease.claim(run.attempts.get(was_retried=False).pk, "a doomed worker")


def test_a_doubled_nudge_runs_it_once(world, database, start_query_copy):
    start_query_copy("SELECT 1 AS n")
    world.nudges *= 3
    world.settle()
    assert database.run("SELECT n FROM sink") == [(1,)]


@pytest.mark.parametrize(("is_harmful", "attempts"), [(False, 2), (True, 1)])
def test_a_timeout_is_not_retried_if_that_would_do_harm(
    world, start_file_copy, is_harmful, attempts
):
    run = start_file_copy(retry=1)
    lease = claim(world, run)
    lease.record(commit_intent={NO_RETRY: is_harmful})
    lease.time_out()
    lease.finish(None)
    assert run.attempts.count() == attempts


def test_a_lost_nudge_is_sent_again(world, start_file_copy):
    world.put("in/a.csv", "n\n1\n")
    run = start_file_copy()
    world.nudges.clear()
    world.settle(seconds=10)
    assert run.attempts.get().status == "Succeeded"


def test_only_one_worker_gets_the_claim(world, start_file_copy):
    run = start_file_copy()
    assert claim(world, run)
    assert claim(world, run) is None


def test_a_lost_attempt_starts_again_without_using_a_retry(world, start_file_copy):
    world.put("in/a.csv", "n\n1\n")
    run = start_file_copy()
    claim(world, run)
    world.settle(seconds=29)
    assert run.attempts.get().status == "InProgress"
    world.settle(seconds=1)
    assert (run.attempts.get().status, run.attempts.get().times_lost) == ("Succeeded", 1)


def test_a_late_worker_can_neither_commit_nor_report(world, database, start_query_copy):
    run = start_query_copy("SELECT 1 AS n")
    late = claim(world, run)
    world.tick(seconds=30)
    assert perform(late, threading.Event())[0] is None
    assert not late.renew({"rowsCopied": 99})
    late.finish(Outcome({"rowsCopied": 99}))
    assert (run.attempts.get().status, database.run("SELECT n FROM sink")) == ("Queued", [])
    world.settle()
    assert database.run("SELECT n FROM sink") == [(1,)]


def test_an_attempt_that_keeps_killing_its_worker_fails(world, start_file_copy):
    run = start_file_copy()
    for _ in range(MOST_RESTARTS + 1):
        claim(world, run)
        world.tick(seconds=30)
    run.refresh_from_db()
    assert run.status == "Failed"
    assert "stopped answering 4 times (last: a doomed worker)" in run.message


def test_a_commit_that_took_effect_is_not_made_again(world, database, start_query_copy):
    run = start_query_copy("SELECT 1 AS n")
    perform(claim(world, run), threading.Event())
    world.settle(seconds=30)
    attempt = run.attempts.get()
    assert (attempt.status, attempt.output["rowsCopied"]) == ("Succeeded", 1)
    assert database.run("SELECT n FROM sink") == [(1,)]


def test_a_commit_that_cannot_be_settled_fails_whatever_the_policy(world, start_file_copy):
    run = start_file_copy(retry=5)
    claim(world, run).record(commit_intent={"target": "out"})
    world.settle(seconds=30)
    run.refresh_from_db()
    assert (run.status, run.attempts.count()) == ("Failed", 1)
    assert "CommitOutcomeUnknown" in run.message


def test_no_commit_is_allowed_after_a_cancel(world, start_file_copy):
    run = start_file_copy()
    lease = claim(world, run)
    cancel_run(run.pk)
    with pytest.raises(Cancelled):
        lease.record(commit_intent={})
    world.tick(seconds=30)
    run.refresh_from_db()
    assert run.status == "Cancelled"


def test_a_cancel_that_comes_after_the_commit_does_not_hide_it(world, start_file_copy):
    world.put("in/a.csv", "n\n1\n")
    run = start_file_copy()
    lease = claim(world, run)
    outcome = perform(lease, threading.Event())
    cancel_run(run.pk)
    lease.finish(*outcome)
    run.refresh_from_db()
    assert run.status == "Succeeded"


def test_what_a_lost_worker_staged_is_swept(world, start_file_copy):
    run = start_file_copy()
    lease = claim(world, run)
    lease.record_staging(seal("Lake"), "out/a.csv")
    service = world.draft().definitions().require(Kind.LINKED_SERVICE, "Lake")
    with connector_for(world.factory, world.environment, world.draft().definitions()).open(
        service
    ) as store:
        staged = store.stage("out/a.csv", lease.token.hex)
        staged.write(b"half a file")
        staged.finish()

    def leftovers():
        files = (path for path in world.factory.files.rglob("*") if path.is_file())
        return [path for path in files if path.read_bytes() == b"half a file"]

    assert leftovers()
    world.settle(seconds=30)
    assert (leftovers(), StagedPath.objects.count()) == ([], 0)


def test_a_sweep_whose_messages_are_lost_is_asked_for_again_soon(world, start_file_copy):
    run = start_file_copy()
    claim(world, run).record_staging(seal("Lake"), "out/a.csv")
    for _ in range(2):
        world.tick(seconds=30)
        world.nudges.clear()
    world.settle(seconds=30)
    assert StagedPath.objects.count() == 0


@pytest.mark.parametrize(("behavior", "attempts"), [("PreserveHierarchy", 2), ("MergeFiles", 1)])
def test_a_repeat_that_fails_tells_of_the_lost_commit(world, behavior, attempts):
    world.save(lake(), csv("In", "in/a.csv"), csv("Out", "out/"))
    world.put("in/a.csv", "n\n1\n")
    sink = {"type": "DelimitedTextSink", "copyBehavior": behavior}
    run = world.start(pipeline("P", copy("C", sink=sink, policy={"retry": 1})))
    perform(claim(world, run), threading.Event())
    world.put("in/a.csv", 'n\n"never closed\n')
    world.settle(seconds=30)
    assert len(world.written("out")) == 1
    assert "the data may have been written" in run.attempts.get(attempt=0).error["message"]
    # A merged file's name is made up, so a retry would write a second one.
    assert run.attempts.count() == attempts
