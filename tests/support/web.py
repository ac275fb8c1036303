"""Web servers on loopback: any that a test scripts, and Entra's and Key Vault's own routes."""

import base64
import json
import socket
import ssl
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from runner.outbound.permissions import Permissions, ServicePrincipal

CLIENT_SECRET = "the-client-secret"


@dataclass
class Received:
    method: str
    target: str
    headers: Message
    body: bytes
    certificate: dict | None

    @property
    def json(self):
        return json.loads(self.body)


def reply(status=200, body=b"", **headers):
    """`Retry_After=3` is the header Retry-After."""
    if not isinstance(body, bytes):
        body = (body if isinstance(body, str) else json.dumps(body)).encode()

    def write(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return write


def in_vault(name, **rest):
    store = {"referenceName": "Vault", "type": "LinkedServiceReference"}
    return {"type": "AzureKeyVaultSecret", "store": store, "secretName": name, **rest}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_tls = isinstance(self.connection, ssl.SSLSocket)
        certificate = self.connection.getpeercert() if is_tls else None
        self.received = Received(self.command, self.path, self.headers, body, certificate)
        self.server.received.append(self.received)
        replies = self.server.routes.get(self.path.partition("?")[0], [self.server.otherwise])
        with suppress(OSError):
            (replies.pop(0) if len(replies) > 1 else replies[0])(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = answer  # noqa: N815

    def log_message(self, *_):
        pass


class WebServer(ThreadingHTTPServer):
    def __init__(self, host, context):
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.socket.bind(self.server_address)
        self.server_activate()
        self.port = self.socket.getsockname()[1]
        self.url = f"{'https' if context else 'http'}://{host}:{self.port}"
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.routes, self.received, self.otherwise = {}, [], reply(404)

    def on(self, path, *replies):
        """They are given in turn, and the last one from then on. Gives the URL."""
        self.routes[path] = list(replies)
        return self.url + path

    @property
    def calls(self):
        return [f"{each.method} {each.target}" for each in self.received]


class Web:
    def __init__(self, stack, folder):
        self._stack = stack
        self.ca = trustme.CA()
        self.ca_file = folder / "ca.pem"
        self.ca.cert_pem.write_to_path(self.ca_file)
        self.looked_up = []

    def serve(self, host="127.0.0.1", *, tls=False, asks_for_certificate=False):
        context = None
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.ca.issue_cert(host).configure_cert(context)
            if asks_for_certificate:
                self.ca.configure_trust(context)
                context.verify_mode = ssl.CERT_REQUIRED
        server = self._stack.enter_context(WebServer(host, context))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self._stack.callback(server.shutdown)
        return server

    def pfx(self, name, password):
        issued = self.ca.issue_cert(name, key_type=trustme.KeyType.RSA)
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        certificate = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes())
        locked = serialization.BestAvailableEncryption(password.encode())
        packed = pkcs12.serialize_key_and_certificates(None, key, certificate, None, locked)
        return base64.b64encode(packed).decode()


class Azure:
    """A token is `CLIENT@SCOPE`, so that a test can see whose it is and what it is for."""

    def __init__(self, web):
        self._web = web
        self.authority = web.serve(tls=True)
        tenant = f"{self.authority.url}/tenant"
        endpoints = {
            "token_endpoint": self.authority.on("/tenant/oauth2/v2.0/token", self._issue),
            "authorization_endpoint": f"{tenant}/authorize",
            "issuer": f"{tenant}/v2.0",
        }
        self.authority.on("/tenant/v2.0/.well-known/openid-configuration", _json(200, endpoints))
        self.permissions = Permissions(
            principal=ServicePrincipal("tenant", "factory", CLIENT_SECRET),
            authority=self.authority.url,
            ca_file=web.ca_file,
        )

    def vault(self, secrets, host="mine.vault.localhost", resource="https://vault.localhost"):
        """A key of `secrets` is a name, or `name/version`."""
        challenge = f'Bearer authorization="{self.authority.url}/tenant", resource="{resource}"'

        def answer(handler):
            path = handler.path.partition("?")[0].removeprefix("/secrets/").rstrip("/")
            if handler.headers["Authorization"] != f"Bearer factory@{resource}/.default":
                _json(401, {"error": {"code": "Unauthorized"}}, WWW_Authenticate=challenge)(handler)
            elif path in secrets:
                _json(200, {"value": secrets[path], "id": f"{server.url}/secrets/{path}"})(handler)
            else:
                error = {"code": "SecretNotFound", "message": f"{path} is not in this vault."}
                _json(404, {"error": error})(handler)

        server = self._web.serve(host, tls=True)
        server.otherwise = answer
        return server

    def _issue(self, handler):
        form = dict(parse_qsl(handler.received.body.decode()))
        if form.get("client_secret") == CLIENT_SECRET or "client_assertion" in form:
            token = f"{form['client_id']}@{form['scope']}"
            _json(200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600})(handler)
        else:
            said = f"The secret {form.get('client_secret')} is wrong."
            _json(401, {"error": "invalid_client", "error_description": said})(handler)


def _json(status, body, **headers):
    return reply(status, body, Content_Type="application/json", **headers)


@pytest.fixture
def web(tmp_path, monkeypatch):
    """While it lasts, names under `.test` are this machine, and no other name exists."""
    real = socket.getaddrinfo

    def look_up(host, *rest, **options):
        if host not in ("127.0.0.1", "::1", "localhost"):
            web.looked_up.append(host)
            if not host.endswith(".test"):
                raise socket.gaierror(socket.EAI_NONAME, "No such name")
            host = "127.0.0.1"
        return real(host, *rest, **options)

    with ExitStack() as stack:
        web = Web(stack, tmp_path)
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield web


@pytest.fixture
def azure(web):
    return Azure(web)
