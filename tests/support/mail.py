"""A real SMTP server on loopback."""

import asyncio
import ssl
import threading
from contextlib import ExitStack
from email import message_from_bytes, policy

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from runner.monitoring.alerts.mail_server import MailServer

SENDER = "headrace@example.test"


class Mailbox:
    def __init__(self):
        self.received, self.envelopes = [], []
        self.refused = {}
        """An answer, by recipient."""
        self.answers = []
        """To the next messages. After those, it takes them."""
        self.server = None

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.refused:
            return self.refused[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.answers:
            return self.answers.pop(0)
        self.envelopes.append(envelope)
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    @property
    def subjects(self):
        return [each["Subject"] for each in self.received]


@pytest.fixture
def serve_mail():
    """With a `ca` it speaks TLS and, with a `password`, takes mail only after a sign-in."""

    def serve(security="none", ca=None, password=""):
        box, loop, context = Mailbox(), asyncio.new_event_loop(), None
        if ca:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            ca.issue_cert("127.0.0.1").configure_cert(context)

        def check(server, session, envelope, mechanism, given):
            return AuthResult(success=given.password.decode() == password, handled=False)

        def protocol():
            return SMTP(
                box,
                hostname="localhost",
                loop=loop,
                tls_context=context if security == "starttls" else None,
                require_starttls=True,
                authenticator=check,
                auth_required=bool(password),
            )

        wrapped = context if security == "tls" else None
        listener = loop.run_until_complete(
            loop.create_server(protocol, "127.0.0.1", 0, ssl=wrapped)
        )
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        for step in (loop.close, listener.close, thread.join):
            stack.callback(step)
        stack.callback(loop.call_soon_threadsafe, loop.stop)
        port = listener.sockets[0].getsockname()[1]
        box.server = MailServer("127.0.0.1", port, security, SENDER, password and "me", password)
        return box

    with ExitStack() as stack:
        yield serve


@pytest.fixture
def mailbox(serve_mail, settings):
    box = serve_mail()
    settings.HEADRACE_MAIL = box.server
    return box
