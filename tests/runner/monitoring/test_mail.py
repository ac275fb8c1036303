from dataclasses import replace

import pytest
from django.core.exceptions import ImproperlyConfigured

from runner.monitoring.alerts.rules import send_test
from runner.monitoring.models import Delivery
from runner.outbound.permissions import Permissions
from studio import config
from tests.support.database import everything_stored
from tests.support.documents import fail, pipeline
from tests.support.mail import SENDER

PASSWORD = "the-mail-password"


@pytest.fixture
def failed(ops):
    ops.publish(pipeline("Bäd", fail("F")))
    ops.rule(on_failure=True, recipients=["a@example.test", "b@example.test"])
    return ops.run("Bäd")


def fate():
    delivery = Delivery.objects.get()
    return delivery.fate, delivery.trouble


def test_a_mail_names_the_run_and_only_a_courier_sends_it(ops, failed, mailbox):
    ops.keep()
    assert mailbox.received == []
    ops.deliver()
    ops.send(hours=1)
    [mail] = mailbox.received
    assert mail["Subject"] == "[test-factory, local] Bäd failed"
    assert (mail["From"], mail["To"]) == (f"Headrace <{SENDER}>", "a@example.test, b@example.test")
    assert mailbox.envelopes[0].rcpt_tos == ["a@example.test", "b@example.test"]
    assert (
        f"F broke\nhttp://adf.example.test/factories/test-factory/monitor/runs/{failed.pk}/"
        in mail.get_content()
    )
    assert fate() == ("Sent", "")


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_tls_needs_a_trusted_certificate(ops, failed, serve_mail, web, settings, security):
    box = serve_mail(security, web.ca, PASSWORD if security == "starttls" else "")
    settings.HEADRACE_MAIL = box.server
    ops.send()
    assert (box.received, "certificate verify failed" in fate()[1]) == ([], True)
    settings.HEADRACE_PERMISSIONS = Permissions(ca_file=web.ca_file)
    ops.send(minutes=1)
    assert (len(box.received), fate()) == (1, ("Sent", ""))


def test_a_wrong_password_is_reported_and_not_stored(ops, failed, serve_mail, web, settings):
    box = serve_mail("starttls", web.ca, "another")
    settings.HEADRACE_MAIL = replace(box.server, password=PASSWORD)
    settings.HEADRACE_PERMISSIONS = Permissions(ca_file=web.ca_file)
    ops.send()
    assert "answered 535" in fate()[1]
    assert PASSWORD not in everything_stored()


def test_a_server_with_no_starttls_gets_nothing(ops, failed, mailbox, settings):
    settings.HEADRACE_MAIL = replace(mailbox.server, security="starttls")
    ops.send()
    assert (mailbox.received, "STARTTLS" in fate()[1]) == ([], True)


def test_a_busy_server_is_tried_again(ops, failed, mailbox):
    mailbox.answers = ["451 Try later"]
    ops.send()
    assert fate() == (
        "Pending",
        f"The mail server 127.0.0.1:{mailbox.server.port} answered 451 Try later",
    )
    ops.send(minutes=1)
    assert (len(mailbox.received), fate()) == (1, ("Sent", ""))


@pytest.mark.parametrize(("refused", "outcome"), [("a", "Sent"), ("ab", "Failed")])
def test_refused_recipients_are_named(ops, failed, mailbox, refused, outcome):
    mailbox.refused = {f"{each}@example.test": "550 No such user" for each in refused}
    ops.send()
    assert fate()[0] == outcome
    assert "refused a@example.test (550 No such user)" in fate()[1]


def test_with_no_mail_server_the_message_waits_and_says_what_to_set(ops, failed):
    ops.send()
    assert (fate()[0], "HEADRACE_SMTP_HOST" in fate()[1]) == ("Pending", True)


def test_local_mode_does_not_even_look_up_another_host(ops, failed, mailbox, web, settings):
    settings.HEADRACE_MAIL = replace(mailbox.server, host="mail.test")
    ops.send()
    assert (fate()[0], web.looked_up, mailbox.received) == ("Failed", [], [])
    assert "Local mode lets nothing leave" in fate()[1]


@pytest.mark.parametrize(
    "name", ["x\r\nBcc: c@example.test", "=?utf-8?q?x=0D=0ABcc:_c@example.test?=", "é\u2028" * 40]
)
def test_a_name_stays_text_in_the_subject(world, ops, mailbox, name):
    world.save()
    send_test(ops.rule(name=name, on_failure=True), "operator")
    ops.deliver()
    [mail] = mailbox.received
    assert mail["Bcc"] is None
    assert mail["Subject"].endswith(" ".join(name.split()))


GOOD = {"SMTP_HOST": "smtp.test", "MAIL_FROM": "a@example.test"}


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"SMTP_HOST": "smtp.test"}, "HEADRACE_MAIL_FROM"),
        ({"MAIL_FROM": "a@example.test"}, "HEADRACE_SMTP_HOST"),
        (GOOD | {"SMTP_HOST": "smtp.test:25"}, "no port"),
        (GOOD | {"SMTP_PORT": "70000"}, "HEADRACE_SMTP_PORT"),
        (GOOD | {"SMTP_SECURITY": "ssl"}, "starttls, tls or none"),
        (GOOD | {"SMTP_USER": "me"}, "both"),
        (GOOD | {"SMTP_USER": "me", "SMTP_PASSWORD": PASSWORD, "SMTP_SECURITY": "none"}, "clear"),
    ],
)
def test_wrong_mail_settings_are_refused_at_start(monkeypatch, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(f"HEADRACE_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=words):
        config.mail_server()


def test_mail_is_encrypted_by_default(monkeypatch):
    for name, value in GOOD.items():
        monkeypatch.setenv(f"HEADRACE_{name}", value)
    assert (config.mail_server().security, config.mail_server().port) == ("starttls", 587)
