"""What holds on every kind of cluster."""

import threading

import pytest

from runner.browsing.opening import try_service
from runner.engine.leases import Lease
from runner.engine.runs import cancel_run
from runner.engine.worker import perform
from runner.environments import connector_for
from runner.models import StagedPath
from tests.support.database import everything_stored

RETRY = {"retry": 1, "retryIntervalInSeconds": 30}


def finish(world, cluster, run, ending="succeeded"):
    world.settle(seconds=31)
    cluster.jobs[-1]["ending"] = ending
    world.settle(seconds=31)
    run.refresh_from_db()
    return run.status


def test_it_waits_with_no_worker_and_leaves_nothing_behind(live, cluster):
    run = cluster.start(live)
    live.settle(seconds=5)
    attempt = run.attempts.get()
    assert (attempt.status, attempt.phase, attempt.lease) == ("InProgress", "paused", None)
    assert attempt.output
    assert finish(live, cluster, run) == "Succeeded"
    assert (len(cluster.jobs), StagedPath.objects.count()) == (1, 0)
    assert "planted-cluster-secret" not in everything_stored()


def test_a_failed_job_gives_its_reason_and_a_retry_is_a_new_job(live, cluster):
    run = cluster.start(live, policy=RETRY)
    finish(live, cluster, run, "failed")
    message = run.attempts.get(attempt=0).error["message"]
    assert "No such table." in message or "exit value 64" in message
    assert finish(live, cluster, run) == "Succeeded"
    assert [job["ending"] for job in cluster.jobs] == ["failed", "succeeded"]


def test_a_worker_that_is_lost_after_submitting_is_followed_and_not_repeated(live, cluster):
    run = live.start(*cluster.services, cluster.pipeline(policy=RETRY))
    live.nudges.clear()
    perform(Lease.claim(run.attempts.get().pk, "a doomed worker"), threading.Event())
    assert len(cluster.jobs) == 1
    assert finish(live, cluster, run) == "Succeeded"
    assert [job["ending"] for job in cluster.jobs] == ["succeeded"]


def test_a_submission_with_no_answer_and_failing_polls_start_nothing_new(live, cluster):
    cluster.faults = ["cut", None, 403, 403]
    run = cluster.start(live, policy=RETRY)
    for _ in range(4):
        live.settle(seconds=31)
    assert finish(live, cluster, run) == "Succeeded"
    assert (len(cluster.jobs), run.attempts.count()) == (1, 1)


@pytest.mark.parametrize("fault", [None, "cut"])
def test_a_cancel_stops_the_job_even_before_its_id_is_known(live, cluster, fault):
    cluster.faults = [fault]
    run = cluster.start(live)
    cluster.faults = [403]
    cancel_run(run.pk)
    live.settle()
    assert (run.attempts.get().status, cluster.jobs[0]["ending"]) == ("Cancelled", None)
    live.settle(minutes=1)
    assert (cluster.jobs[0]["ending"], StagedPath.objects.count()) == ("killed", 0)


def test_a_timeout_stops_the_job(live, cluster):
    run = cluster.start(live, policy={"timeout": "00:01:00"})
    live.settle(minutes=2)
    assert (run.attempts.get().status, cluster.jobs[0]["ending"]) == ("TimedOut", "killed")


def test_a_refused_submission_fails_at_once(live, cluster):
    cluster.faults = [400]
    run = cluster.start(live)
    assert "The job was not submitted" in run.attempts.get().error["message"]
    assert (cluster.jobs, StagedPath.objects.count()) == ([], 0)


def test_a_job_that_the_cluster_has_forgotten_is_not_run_again(live, spark):
    run = spark.start(live, policy=RETRY)
    spark.jobs[0]["sent"]["name"] = "someone else's, after a restart"
    for _ in range(22):
        live.tick(seconds=31)
        live.work()
    assert run.attempts.get().error["errorCode"] == "CommitOutcomeUnknown"
    assert [job["ending"] for job in spark.jobs] == [None]


def test_connection(live, cluster):
    definitions = live.save(*cluster.services).definitions()
    connector = connector_for(live.factory, "live", definitions)
    assert try_service(connector, cluster.services[-1]).startswith("Connected")


def test_local_mode_asks_for_a_mock_before_any_secret(world, databricks):
    databricks.use(encryptedCredential="ew0K")
    databricks.services[0].document["properties"]["typeProperties"]["domain"] = "https://adb.test"
    assert "mock" in databricks.start(world).attempts.get().error["message"]
