"""Handing one message to a mail server or a webhook."""

import json
import smtplib
import socket
import ssl
from contextlib import closing, suppress
from datetime import timedelta
from email.header import Header
from email.mime.text import MIMEText
from email.utils import format_datetime
from http.client import responses

from django.conf import settings

from factories.definitions.connection_strings import MASK
from factories.environments.environment import LOCAL
from factories.sealing import unseal
from runner.cancel import CancelToken
from runner.monitoring.alerts import bodies
from runner.monitoring.alerts.mail_server import MailServer
from runner.monitoring.models import AlertRule, Channel, Delivery
from runner.outbound.client import HttpClient
from runner.outbound.guard import check_stays_local
from runner.outbound.messages import HttpFailure, Request
from runner.outbound.tls import new_context
from runner.outbound.urls import Url

PATIENCE = timedelta(seconds=15)
NO_MAIL_SERVER = "No mail server is set. Set HEADRACE_SMTP_HOST and HEADRACE_MAIL_FROM."


class Undelivered(Exception):
    def __init__(self, why: str, *, may_pass: bool, wait: timedelta | None = None) -> None:
        super().__init__(why)
        self.may_pass, self.wait = may_pass, wait


def send_webhook(delivery: Delivery, rule: AlertRule) -> None:
    url, digest = Url.parse(unseal(rule.sealed_webhook)), delivery.digest
    body = {
        Channel.SLACK: lambda: bodies.for_slack(digest),
        Channel.TEAMS: lambda: bodies.for_teams(digest),
        Channel.JSON: lambda: bodies.for_programs(digest, str(delivery.pk)),
    }[Channel(rule.webhook_format)]()
    content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(delivery.pk)}
    is_local = delivery.environment == LOCAL
    client = HttpClient(CancelToken(), settings.HEADRACE_PERMISSIONS, is_local, set())
    try:
        # After a redirect a POST becomes a GET, whose 200 would pass for a delivery.
        reply = client.send(
            Request("POST", url, headers, content, PATIENCE), follow_redirects=False
        )
    except HttpFailure as fault:
        # What a broken server said may quote the path, which is the secret.
        raise Undelivered(fault.message.partition(" broke: ")[0], may_pass=True) from None
    if not 200 <= reply.status < 300:
        # So may the reply's body.
        answer = f"{url.origin} answered {reply.status} {responses.get(reply.status, '')}".strip()
        may_pass = reply.status >= 500 or reply.status in (408, 429)
        raise Undelivered(f"{answer}.", may_pass=may_pass, wait=reply.retry_after())


def send_mail(delivery: Delivery, rule: AlertRule) -> str:
    """Returns a note of any recipients that were refused while the others were taken."""
    server: MailServer | None = settings.HEADRACE_MAIL
    if server is None:
        raise Undelivered(NO_MAIL_SERVER, may_pass=True)
    if delivery.environment == LOCAL:
        check_stays_local(server.host)
    where = f"The mail server {server.host}:{server.port}"
    try:
        with closing(_connect(server)) as smtp:
            if server.security == "starttls":
                smtp.starttls(context=_tls())
            if server.user:
                smtp.login(server.user, server.password)
            message = _mail(delivery, server.sender, rule.recipients)
            refused = smtp.sendmail(server.sender, rule.recipients, message)
            # It has taken the message, so a rude goodbye must not cause a second one.
            with suppress(OSError):
                smtp.quit()
    except smtplib.SMTPRecipientsRefused as error:
        may_pass = any(code < 500 for code, _ in error.recipients.values())
        raise Undelivered(_refusals(where, error.recipients), may_pass=may_pass) from None
    except smtplib.SMTPResponseException as error:
        said = f"{where} answered {error.smtp_code} {_words(error.smtp_error)}"
        raise Undelivered(_struck(said, server), may_pass=True) from None
    except (OSError, UnicodeError) as error:
        said = f"{where} cannot be used: {getattr(error, 'strerror', None) or error}"
        raise Undelivered(_struck(said, server), may_pass=True) from None
    return _refusals(where, refused) if refused else ""


def _connect(server: MailServer) -> smtplib.SMTP:
    # With no name given, smtplib would look this machine's up in the DNS.
    name, seconds = socket.gethostname(), PATIENCE.total_seconds()
    if server.security == "tls":
        return smtplib.SMTP_SSL(server.host, server.port, name, timeout=seconds, context=_tls())
    return smtplib.SMTP(server.host, server.port, name, seconds)


def _tls() -> ssl.SSLContext:
    return new_context(True, settings.HEADRACE_PERMISSIONS.ca_file)


def _mail(delivery: Delivery, sender: str, recipients: list[str]) -> str:
    message = MIMEText(bodies.plain_text(delivery.digest), "plain", "utf-8")
    # Always encoded, so that nothing in a name can pass for an encoded word or a new header.
    message["Subject"] = Header(
        bodies.subject(delivery.digest), "utf-8", header_name="Subject"
    ).encode()
    message["From"] = f"Headrace <{sender}>"
    message["To"] = ",\n ".join(recipients)
    message["Date"] = format_datetime(delivery.created_at)
    # The same on each try, so that a mailbox can drop a double.
    message["Message-ID"] = f"<{delivery.pk}@{sender.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    return message.as_string()


def _refusals(where: str, refused: dict[str, tuple[int, bytes]]) -> str:
    each = (f"{address} ({code} {_words(said)})" for address, (code, said) in refused.items())
    return f"{where} refused {', '.join(each)}."


def _words(said: bytes | str) -> str:
    return " ".join((said.decode(errors="replace") if isinstance(said, bytes) else said).split())


def _struck(text: str, server: MailServer) -> str:
    return text.replace(server.password, MASK) if server.password else text
