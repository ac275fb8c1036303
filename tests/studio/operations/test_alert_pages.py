import pytest

from factories.lifecycle import create_factory
from factories.sealing import unseal
from runner.monitoring.models import AlertRule, Delivery
from runner.monitoring.retention import retention_days
from studio.access import grants
from studio.access.models import AuditEntry
from studio.access.roles import Role
from tests.support.database import everything_stored
from tests.support.documents import fail, pipeline
from tests.support.web import reply

ALERTS = "/factories/test-factory/monitor/alerts/"
URL = "https://hooks.example.test/services/the-secret-path"
RULE = {"name": "On call", "is_enabled": "on", "scope": "all", "on_failure": "on"}
MAILING = RULE | {"recipients": "ops@example.test"}
POSTING = RULE | {"webhook_format": "slack", "webhook": URL}


@pytest.fixture
def owner(ops, admin_client):
    ops.publish(pipeline("Bad", fail("F")))
    return admin_client


def test_a_webhook_is_sealed_masked_and_kept_through_an_edit(owner):
    pages = [owner.post(f"{ALERTS}new/", POSTING, follow=True).text]
    edit = f"{ALERTS}{AlertRule.objects.get().pk}/"
    pages += [owner.get(edit).text, owner.post(edit, POSTING | {"name": ""}).text]
    assert "Paste the URL again" in pages[-1]
    for typed in ("", "https://hooks.example.test/**********"):
        assert owner.post(edit, POSTING | {"webhook": typed}).status_code == 302
    assert unseal(AlertRule.objects.get().sealed_webhook) == URL
    assert "Slack at https://hooks.example.test" in pages[0]
    assert "the-secret-path" not in "".join(pages) + everything_stored()
    owner.post(edit, MAILING)
    assert AlertRule.objects.get().sealed_webhook == ""


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (RULE, "Give an e-mail address, a webhook, or both."),
        (MAILING | {"on_failure": ""}, "Choose at least one thing"),
        (MAILING | {"scope": "some"}, "Choose at least one pipeline."),
        (MAILING | {"scope": "some", "pipelines": "Nope"}, "Select a valid choice"),
        (MAILING | {"on_long": "on"}, "Say after how many minutes."),
        (MAILING | {"on_late": "on", "late_minutes": "9" * 30}, "less than or equal"),
        (MAILING | {"recipients": "ops@example.test\r\nBcc: x@example.test"}, "Bcc:&#x27; is not"),
        (MAILING | {"recipients": "Ann Other"}, "is not an e-mail address"),
        (POSTING | {"webhook": ""}, "Paste the webhook"),
        (POSTING | {"webhook_format": ""}, "Choose what is at this URL."),
        (POSTING | {"webhook": "file:///the-secret-path"}, "must be like https://host/path"),
        (POSTING | {"webhook": "https://other.test/**********"}, "Paste the whole URL"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(owner, form, words):
    answer = owner.post(f"{ALERTS}new/", form)
    assert (answer.status_code, AlertRule.objects.count()) == (422, 0)
    assert words in answer.text
    assert "the-secret-path" not in answer.text


def test_addresses_may_be_pasted_from_a_mail_program(owner):
    pasted = '"Team, Data" <data@example.test>; On Call <on.call@example.test>\n'
    pasted += "x@example.test, x@example.test"
    owner.post(f"{ALERTS}new/", RULE | {"recipients": pasted})
    expected = ["data@example.test", "on.call@example.test", "x@example.test"]
    assert AlertRule.objects.get().recipients == expected


def test_changes_are_audited(owner):
    owner.post(f"{ALERTS}new/", POSTING)
    rule = f"{ALERTS}{AlertRule.objects.get().pk}/"
    limits = {"on_long": "on", "long_minutes": 120, "late_minutes": 5}
    owner.post(rule, MAILING | limits | {"scope": "some", "pipelines": "Bad"})
    owner.post(f"{rule}test/")
    owner.post(f"{rule}delete/")
    assert [str(each) for each in AuditEntry.objects.order_by("pk")] == [
        "admin created the alert rule On call: failures; in all pipelines; "
        "to https://hooks.example.test (a new URL)",
        "admin changed the alert rule On call: failures, longer than 2 hours; "
        "in Bad; to ops@example.test",
        "admin tested the alert rule On call",
        "admin deleted the alert rule On call",
    ]


def test_the_page_says_what_to_set_for_mail_and_shows_what_failed(owner, ops, web, settings):
    hook = web.serve()
    ops.rule(
        hook.on("/in", reply(404)), on_failure=True, name="<b>Rule</b>", recipients=["a@b.test"]
    )
    assert "HEADRACE_SMTP_HOST" in owner.get(ALERTS).text
    ops.run("Bad")
    ops.send()
    page = owner.get(f"{ALERTS}?undelivered").text
    assert all(words in page for words in ("answered 404 Not Found.", "Not sent", "Retrying"))
    assert "<b>Rule" not in page
    assert "2 alerts not delivered" in owner.get("/factories/test-factory/monitor/").text


def test_a_rule_is_out_of_reach_from_another_factory_or_mode(owner, ops, settings):
    rule = ops.rule(on_failure=True)
    create_factory("another", 2)
    assert owner.post(f"/factories/another/monitor/alerts/{rule.pk}/test/").status_code == 404
    settings.HEADRACE_LOCAL = False
    assert owner.post(f"{ALERTS}{rule.pk}/delete/").status_code == 404
    assert Delivery.objects.count() == 0


def test_a_retention_is_reviewed_before_it_is_saved(world, ops, owner):
    ops.run("Bad")
    world.tick(days=31)
    review = owner.get("/retention/?days=30").text
    assert "would be deleted for good" in review
    assert "Nothing is older" in owner.get("/retention/?days=40").text
    for wrong in ("0", "-1", "1.5", "9" * 20, ""):
        assert 'role="alert"' in owner.post("/retention/", {"days": wrong}).text
    assert retention_days(world.environment) is None
    owner.post("/retention/", {"days": 30})
    assert "Kept for 30 days" in owner.get("/factories/test-factory/manage/settings/").text
    owner.post("/retention/", {"forever": ""})
    assert retention_days(world.environment) is None
    assert AuditEntry.objects.filter(action="set history to be kept for").count() == 2


def test_only_the_server_s_owner_is_offered_the_retention(world, owner, client):
    manage = "/factories/test-factory/manage/settings/"
    user = grants.create_user("person", "test")
    grants.set_role(user, world.factory, Role.OWNER, "test")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    assert ("/retention/" in owner.get(manage).text, "/retention/" in client.get(manage).text) == (
        True,
        False,
    )
