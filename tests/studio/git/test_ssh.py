"""The real git program, behind an SSH server on loopback."""

import io
import shlex
import socketserver
import subprocess
import threading
from contextlib import suppress
from types import SimpleNamespace

import paramiko
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from runner.outbound import guard
from tests.support.documents import pipeline
from tests.support.git import ALONE


def new_key():
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH)
    text = Ed25519PrivateKey.generate().private_bytes(*form, serialization.NoEncryption()).decode()
    return text, paramiko.Ed25519Key.from_private_key(io.StringIO(text))


def pump(read, write, finish):
    with suppress(OSError, EOFError):
        while data := read(65536):
            write(data)
        finish()


def run_git(channel, command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["git", *command], env=ALONE, **pipes) as process:

        def feed():
            with suppress(ValueError):
                pump(channel.recv, process.stdin.write, process.stdin.close)

        threading.Thread(target=feed, daemon=True).start()
        pump(process.stdout.read, channel.sendall, channel.shutdown_write)


@pytest.fixture
def ssh(origin):
    (private, allowed), (_, host_key), offered = new_key(), new_key(), []

    class Rules(paramiko.ServerInterface):
        def check_auth_publickey(self, username, key):
            offered.append(key)
            return paramiko.AUTH_SUCCESSFUL if key == allowed else paramiko.AUTH_FAILED

        def check_channel_request(self, kind, chanid):
            return paramiko.OPEN_SUCCEEDED

        def check_channel_exec_request(self, channel, command):
            words = shlex.split(command.decode().removeprefix("git-"))
            threading.Thread(target=run_git, args=[channel, words], daemon=True).start()
            return True

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with paramiko.Transport(self.request) as transport, suppress(EOFError, OSError):
                transport.add_server_key(host_key)
                transport.start_server(server=Rules())
                transport.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"ssh://git@127.0.0.1:{server.server_address[1]}{origin.path}"
        yield SimpleNamespace(url=url, key=private, host_key=host_key.fingerprint, offered=offered)
        server.shutdown()


def test_work_goes_both_ways(one, origin, ssh):
    origin.commit(pipeline("First"))
    one.connect(ssh.url, credential=ssh.key.replace("\n", "\r\n"), host_key=ssh.host_key)
    one.commit(pipeline("Ours"))
    origin.commit(pipeline("Theirs"))
    one.git("pull")
    one.git("push")
    assert len(origin.files()) == 3
    origin.everything()


def test_only_the_given_host_key_is_trusted(one, ssh, monkeypatch):
    page = one.connect(ssh.url, 422, credential=ssh.key)
    assert f"is not known yet, so nothing was sent. It showed {ssh.host_key}" in page
    assert ssh.key.split()[5] not in page
    other_text, other = new_key()
    assert "is not the one" in one.connect(
        ssh.url, 422, credential=ssh.key, host_key=other.fingerprint
    )
    assert ssh.offered == []
    assert "does not take this key" in one.connect(
        ssh.url, 422, credential=other_text, host_key=ssh.host_key
    )
    assert "needs a private key" in one.connect(ssh.url, 422, credential="a token")
    monkeypatch.setattr(guard, "is_refused", lambda address: True)
    assert "link-local" in one.connect(ssh.url, 422, credential=ssh.key, host_key=ssh.host_key)
