"""What each store that has a server says when it cannot get in."""

import base64
import socket
import subprocess
import sys
import threading
from ctypes.util import find_library

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.stores import addresses
from tests.runner.stores.support import open_store, service
from tests.support.needs import PROJECT, unavailable

SECRET = base64.b64encode(b"not the secret").decode()
KINDS = {
    "AzureBlobStorage": "BlobEndpoint=http://127.0.0.1:{port}/a;SharedAccessSignature=sig={secret}",
    "PostgreSql": "Host=127.0.0.1;Port={port};UID=me;Password={secret}",
    "SqlServer": "Server=127.0.0.1,{port};UID=me;Password={secret};Connect Timeout=2",
}


@pytest.fixture(params=KINDS)
def kind(request):
    needs_libraries = request.param == "SqlServer" and sys.platform == "linux"
    if needs_libraries and not all(map(find_library, ("ltdl", "gssapi_krb5"))):
        unavailable(
            "The SQL Server driver's libraries are missing. Run scripts/install-test-servers."
        )
    return request.param


def at(port, kind):
    return service(kind, connectionString=KINDS[kind].format(port=port, secret=SECRET))


def refusal(document):
    with pytest.raises(Failure, match="Linked service 'Subject'") as raised:
        open_store(document).test()
    assert SECRET.rstrip("=") not in raised.value.message
    return raised.value


def test_a_server_that_is_down_is_named(kind, closed_port):
    message = refusal(at(closed_port, kind)).message
    assert str(closed_port) in message
    assert "refused" in message or "timeout" in message


def test_a_wrong_postgres_password(postgres):
    document = postgres.admin.linked_service()
    document["properties"]["typeProperties"]["password"] = SECRET
    failure = refusal(document)
    assert failure.code == "SqlFailedToConnect"
    assert "password authentication failed" in failure.message


def test_a_wrong_account_key(azurite):
    text = azurite.connection_string.replace(azurite.key, SECRET)
    assert (
        "Check the account key" in refusal(service("AzureStorage", connectionString=text)).message
    )


def test_a_wrong_sql_server_password(sql_server):
    sql_server["properties"]["typeProperties"]["connectionString"] += f";Password={SECRET}"
    assert refusal(sql_server).code == "SqlFailedToConnect"


def test_a_cancel_does_not_wait_for_a_server_that_never_answers(kind):
    cancel, accepted = CancelToken(), []

    def accept_and_cancel():
        accepted.append(listener.accept()[0])
        cancel.cancel()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept_and_cancel, daemon=True).start()
        with pytest.raises(Cancelled):
            open_store(at(listener.getsockname()[1], kind), cancel=cancel).test()
        accepted[0].close()


def test_a_process_exits_cleanly_while_a_cancelled_sign_in_is_under_way(kind):
    code = f"""if True:
        import contextlib, sys, threading
        from tests.runner.stores.test_connecting import *
        cancel = CancelToken()
        threading.Thread(target=lambda: (input(), cancel.cancel())).start()
        with contextlib.suppress(Cancelled):
            open_store(at(sys.argv[1], {kind!r}), cancel=cancel).test()
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        command = [sys.executable, "-c", code, str(listener.getsockname()[1])]
        process = subprocess.Popen(command, cwd=PROJECT, stdin=subprocess.PIPE)
        with process, listener.accept()[0]:
            process.communicate(b"\n")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("address", "refused"),
    [
        ("169.254.0.1", True),
        ("169.254.255.255", True),
        ("::ffff:169.254.0.1", True),
        ("fe80::1%eth0", True),
        ("fd00:ec2::254", True),
        ("fd00:ec2::23", True),
        ("fd20:ce::254", True),
        ("168.63.129.16", True),
        ("::ffff:100.100.100.200", True),
        ("fd00::254", False),
        ("100.100.100.100", False),
        ("169.255.0.1", False),
        ("127.0.0.1", False),
        ("10.0.0.5", False),
        ("::1", False),
    ],
)
def test_the_guard_refuses_link_local_and_metadata_addresses_only(address, refused):
    assert addresses.is_refused(address) is refused
