"""MariaDB on loopback, with a certificate from an authority that only the tests know."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pymysql
import trustme

from tests.support.servers.launch import HOST, _knock, _running, find_program, free_port

PASSWORD = "pä;ss'wörd"


@dataclass(frozen=True)
class MariaDb:
    port: int
    authority: Path

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        """As the administrator."""
        options: dict[str, Any] = {"user": "root", "autocommit": True, "ssl_disabled": True}
        with pymysql.connect(host=HOST, port=self.port, **options) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return list(cursor.fetchall())

    def new_database(self) -> dict[str, Any]:
        """A linked service's `typeProperties`, for a user who has only that database."""
        name = f"test{secrets.token_hex(6)}"
        password = PASSWORD.replace("'", "''")
        self.run(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
        self.run(f"GRANT ALL ON {name}.* TO {name}@'{HOST}' IDENTIFIED BY '{password}'")
        address = {"server": HOST, "port": self.port, "sslMode": 0}
        return {**address, "database": name, "username": name, "password": PASSWORD}


@contextmanager
def running_mariadb() -> Iterator[MariaDb]:
    install = find_program("mariadb-install-db")
    server = find_program("mariadbd", Path("/usr/sbin"))
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="headrace-mariadb-") as scratch:
        folder, authority = Path(scratch), trustme.CA()
        mariadb = MariaDb(free_port(), folder / "authority.pem")
        authority.cert_pem.write_to_path(mariadb.authority)
        authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
        if user:
            for path in (folder, folder / "own.pem"):
                shutil.chown(path, user)
        common = ["--no-defaults", f"--datadir={folder / 'data'}", "--skip-name-resolve"]
        common += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        create = [install, *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(create, cwd=folder, user=user, check=True, capture_output=True)
        start = [server, *common, f"--bind-address={HOST}", f"--port={mariadb.port}"]
        start += [f"--socket={folder / 'socket'}", "--default-time-zone=+00:00"]
        start += [f"--ssl-{part}={folder / 'own.pem'}" for part in ("cert", "key")]
        # The laxest mode, so that only our own care keeps values whole.
        with _running([*start, "--sql-mode="], folder, lambda: _knock(mariadb.port), user):
            yield mariadb
