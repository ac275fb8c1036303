"""Two servers and a Celery worker, on PostgreSQL and Redis."""

import requests

from tests.support.documents import fail, pipeline, text_of
from tests.support.mail import SENDER
from tests.support.visitor import Visitor
from tests.support.web import reply
from tests.support.world import eventually


def test_a_worker_reports_in_and_sends_each_alert_once(headrace, postgres, redis, serve_mail, web):
    state, box, hook = postgres.new_database(), serve_mail(), web.serve()
    headrace.variables |= {
        "HEADRACE_DATABASE_URL": state.url,
        "HEADRACE_BROKER_URL": redis,
        "HEADRACE_SMTP_HOST": "127.0.0.1",
        "HEADRACE_SMTP_PORT": str(box.server.port),
        "HEADRACE_SMTP_SECURITY": "none",
        "HEADRACE_MAIL_FROM": SENDER,
    }
    visitor = Visitor(headrace.serve()[1])
    headrace.serve()

    def health():
        with requests.Session() as session:
            session.trust_env = False
            return session.get(f"{visitor.address}health").json()

    factory = "/factories/sales"
    visitor.post("/factories/", name="sales", adf_version=2)
    visitor.post(
        f"{factory}/author/save/", kind="pipeline", text=text_of(pipeline("Bad", fail("F")))
    )
    visitor.post(f"{factory}/author/publish/")
    rule = {"name": "On call", "is_enabled": "on", "scope": "all", "on_failure": "on"}
    to = {"recipients": "ops@example.test", "webhook_format": "json"}
    visitor.post(f"{factory}/monitor/alerts/new/", **rule, **to, webhook=hook.on("/in", reply()))
    visitor.post(f"{factory}/monitor/pipelines/Bad/run/")
    eventually(lambda: "Bad failed" in visitor.get(f"{factory}/monitor/alerts/"))
    eventually(lambda: "2 running" in visitor.get(f"{factory}/monitor/"))
    assert "No worker is up" in visitor.get(f"{factory}/monitor/alerts/")
    assert (health()["scheduler"], health()["workers"], box.received) == ("up", "down", [])

    worker = headrace.start("worker")
    worker.line("Worker ready")
    eventually(lambda: state.run("SELECT fate FROM monitoring_delivery") == [("Sent",)] * 2)
    assert (box.subjects, hook.calls) == (["[sales] Bad failed"], ["POST /in"])
    assert health()["status"] == "up"
    assert worker.stop() == 0
    assert health()["workers"] == "down"
