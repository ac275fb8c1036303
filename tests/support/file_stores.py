"""The file servers, each started once, and each as a subject of the conformance suite.

HEADRACE_TEST_SFTP, _FTP, _SMB, _S3, _HDFS, _GEN1, _BLOB, _GEN2 and _AZURE_FILES each point a suite
at a real server: give the linked service's `typeProperties` as JSON, with one more key, `folder`,
for where the tests may write.
"""

import ftplib
import json
import os
import secrets
from contextlib import closing, suppress
from functools import partial
from urllib.parse import quote

import pytest
import requests

from tests.support.servers import file_servers
from tests.support.servers.fixtures import _serve
from tests.support.servers.hadoop import running_hadoop


def _once(name, launcher):
    @pytest.fixture(scope="session", name=name)
    def server():
        yield from _serve(launcher)

    return server


openssh = _once("openssh", file_servers.running_openssh)
plain_openssh = _once("plain_openssh", partial(file_servers.running_openssh, "posix-rename"))
pyftpdlib = _once("pyftpdlib", file_servers.running_pyftpdlib)
vsftpd = _once("vsftpd", file_servers.running_vsftpd)
samba = _once("samba", file_servers.running_samba)
moto = _once("moto", file_servers.running_moto)
azurite_with_tokens = _once("azurite_with_tokens", file_servers.running_azurite_with_tokens)
hadoop = _once("hadoop", running_hadoop)


def new_name():
    return f"t{secrets.token_hex(6)}"


def real_server(name):
    """Its properties and a folder of the test's own, if the environment names one."""
    if stated := os.environ.get(f"HEADRACE_TEST_{name}"):
        properties = json.loads(stated)
        return properties, f"{properties.pop('folder', '')}/{new_name()}".lstrip("/")
    return None


def put_on_disk(server, path, data=b"data"):
    file = server.folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    # vsftpd runs as another user.
    for folder in file.relative_to(server.folder).parents:
        (server.folder / folder).chmod(0o777)
    file.chmod(0o644)


def put_by_ftp(target, path, data):
    from runner.outbound.tls import new_context
    from runner.stores.ftp.line import Line

    tls = new_context(target.checks_certificate, None) if target.uses_tls else None
    with closing(Line(target, tls)) as line:
        line.sign_in()
        parts = path.split("/")
        for depth in range(1, len(parts)):
            with suppress(ftplib.error_perm):
                line.mkd("/".join(parts[:depth]))
        connection = line.begin(f"STOR {path}")
        connection.sendall(data)
        line.end(connection)


def put_by_webhdfs(properties, path, data):
    query = {"op": "CREATE", "overwrite": "true", "user.name": properties.get("userName")}
    url = f"{properties['url'].rstrip('/')}/{quote(path)}"
    moved = requests.put(url, params=query, allow_redirects=False, timeout=60)
    requests.put(moved.headers["Location"], data, timeout=60).raise_for_status()
