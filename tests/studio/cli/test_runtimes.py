"""Two servers and the workers of two runtimes, as processes on PostgreSQL and Redis."""

import signal

import pytest

from factories.definitions.resources import Kind
from tests.support.documents import adopted, after, copy, csv, pipeline, resource, table
from tests.support.environments import on_runtime
from tests.support.servers.launch import running_redis_daemon
from tests.support.visitor import Visitor
from tests.support.world import eventually


class Cluster:
    """A copy on the runtime Office, which cannot end while the test holds a lock."""

    def __init__(self, headrace, postgres, redis, azurite):
        self.headrace, self.azurite = headrace, azurite
        self.state, self.target = postgres.new_database(), postgres.new_database()
        self.target.run("""
            CREATE TABLE orders (id int);
            CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END $$;
            CREATE TRIGGER hold AFTER INSERT ON orders EXECUTE FUNCTION hold()
        """)
        headrace.variables |= {
            "HEADRACE_DATABASE_URL": self.state.url,
            "HEADRACE_BROKER_URL": redis,
        }

    def start_run(self, visitor, factory="visited"):
        container = self.azurite.new_container()
        with self.azurite.client() as client:
            client.get_blob_client(container, "in.csv").upload_blob(b"id\n1\n2\n")
        return visitor.debug(
            resource(Kind.INTEGRATION_RUNTIME, "Office", {"type": "SelfHosted"}),
            adopted(self.azurite.linked_service()),
            on_runtime(adopted(self.target.linked_service()), "Office"),
            csv("In", f"{container}/in.csv", "Blob"),
            csv("Staged", f"{container}/staged.csv", "Blob"),
            table("Out", "orders"),
            pipeline(
                "P",
                copy("Stage", "In", "Staged"),
                copy("Load", "Staged", sink={"type": "AzurePostgreSqlSink"}, **after("Stage")),
            ),
            factory=factory,
        )

    def worker(self, *options):
        worker = self.headrace.start("worker", *options)
        worker.line("Worker ready")
        return worker

    def wait_until_held(self):
        waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted"
        eventually(lambda: self.target.run(waiting))

    def done_by(self):
        rows = self.state.run("SELECT name, worker FROM runner_activityrun")
        return {name: int(worker.rpartition(":")[2] or 0) for name, worker in rows}


@pytest.fixture
def cluster(headrace, postgres, redis, azurite):
    return Cluster(headrace, postgres, redis, azurite)


def test_a_copy_waits_for_its_runtime_and_outlives_that_worker(headrace, cluster):
    # Each has a home of its own, as on two machines that start at once.
    for name in ("HEADRACE_SECRETS_KEY", "HEADRACE_SESSION_KEY"):
        headrace.variables[name] = headrace("key", "new").stdout.strip()
    other = headrace.start("serve", "--port", 0)
    headrace.variables["HEADRACE_HOME"] += "-2"
    visitor = Visitor(headrace.serve()[1])
    other.line("Sign in: ")
    default = cluster.worker()
    run_page = cluster.start_run(visitor)
    eventually(lambda: "of the runtime office, and none is up" in visitor.get(run_page))
    assert "The runtime office has no worker" in visitor.get("/factories/visited/monitor/")
    assert "headrace worker --runtime office" in visitor.get("/factories/visited/manage/workers/")

    with cluster.target.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        doomed = cluster.worker("--runtime", "Office")
        cluster.wait_until_held()
        assert cluster.done_by() == {"Stage": default.process.pid, "Load": doomed.process.pid}
        doomed.process.kill()
        doomed.process.wait()
    # In place of the half minute that its lease lasts.
    cluster.state.run("UPDATE runner_activityrun SET due_at = now() WHERE name = 'Load'")
    heir = cluster.worker("--runtime", "office")
    visitor.finished(run_page)
    assert cluster.state.run("SELECT status FROM runner_pipelinerun") == [("Succeeded",)]
    assert cluster.done_by()["Load"] == heir.process.pid
    assert cluster.target.run("SELECT id FROM orders ORDER BY id") == [(1,), (2,)]


def test_a_busy_worker_takes_work_again_after_redis_was_away(headrace, cluster):
    with running_redis_daemon() as (url, redis):
        headrace.variables |= {"HEADRACE_BROKER_URL": url, "HEADRACE_LEASE_SECONDS": "6"}
        visitor = Visitor(headrace.serve()[1])
        worker = cluster.worker("--runtime", "default", "--runtime", "Office", "--threads", 1)
        with cluster.target.connect() as holder:
            holder.execute("SELECT pg_advisory_lock(1)")
            run_page = cluster.start_run(visitor)
            cluster.wait_until_held()
            redis.stop(signal.SIGKILL)
        visitor.finished(run_page)
        next_page = cluster.start_run(visitor, "second")
        redis.start()
        visitor.finished(next_page)
        worker.stop()
    # Celery tells of the lost connection with a traceback.
    worker.log_file.unlink()
    assert cluster.target.run("SELECT count(*) FROM orders") == [(4,)]


def test_a_worker_nudges_the_next_and_drains_on_sigterm(headrace, cluster):
    server, link = headrace.serve()
    cluster.start_run(Visitor(link))
    # With no scheduler to remind of it, only the worker's own nudge can start the second copy.
    server.stop()
    with cluster.target.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        hasty = cluster.worker("--runtime", "default", "--runtime", "Office", "--drain", 1)
        cluster.wait_until_held()
        assert hasty.stop() == 0
        assert cluster.state.run("SELECT phase FROM runner_activityrun WHERE name = 'Load'") == [
            ("queued",)
        ]
        interrupted = cluster.worker("--runtime", "Office")
        cluster.wait_until_held()
        interrupted.process.send_signal(signal.SIGINT)
        assert interrupted.process.wait(60) == 0
        assert cluster.state.run("SELECT phase FROM runner_activityrun WHERE name = 'Load'") == [
            ("queued",)
        ]
        patient = cluster.worker("--runtime", "Office")
        cluster.wait_until_held()
        patient.process.terminate()
        patient.line("Draining")
    assert patient.process.wait(60) == 0
    assert cluster.state.run("SELECT status FROM runner_pipelinerun") == [("Succeeded",)]
    assert cluster.target.run("SELECT count(*) FROM orders") == [(2,)]
