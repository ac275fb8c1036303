"""Start a server on a free loopback port, for as long as a `with` block lasts."""

import base64
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import TupleRow

HOST = "127.0.0.1"
_TOOLS = Path(__file__).resolve().parents[3] / ".tools"
_START_SECONDS = 90


class ProgramMissing(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not installed. Run scripts/install-test-servers.")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def find_program(name: str, *folders: Path) -> str:
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), *os.get_exec_path()]))
    if not found:
        raise ProgramMissing(name)
    return found


def postgres_program(name: str) -> str:
    """Such as `psql`. Debian keeps the server's programs off the PATH."""
    installed = Path("/usr/lib/postgresql").glob("*/bin")
    return find_program(name, *sorted(installed, key=lambda bin: -float(bin.parent.name)))


@dataclass(frozen=True)
class Database:
    port: int
    name: str
    user: str
    password: str

    @property
    def url(self) -> str:
        return f"postgresql://{self.user}:{self.password}@{HOST}:{self.port}/{self.name}"

    def linked_service(self, name: str = "Postgres") -> dict[str, Any]:
        settings = {
            "server": HOST,
            "port": self.port,
            "database": self.name,
            "username": self.user,
            "password": {"type": "SecureString", "value": self.password},
        }
        return {"name": name, "properties": {"type": "PostgreSqlV2", "typeProperties": settings}}

    def connect(self) -> psycopg.Connection[TupleRow]:
        return psycopg.connect(self.url, autocommit=True)

    def run(self, sql: str) -> list[TupleRow]:
        """Run a script, and return the rows of its first statement, if it has any."""
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []


@dataclass(frozen=True)
class Postgres:
    admin: Database
    daemon: "Daemon"

    def new_database(self) -> Database:
        name = f"test_{secrets.token_hex(6)}"
        self.admin.run(f"CREATE DATABASE {name}")
        return Database(self.admin.port, name, self.admin.user, self.admin.password)


@contextmanager
def running_postgres(*, durable: bool = False, pem: bytes = b"") -> Iterator[Postgres]:
    """`durable` leaves fsync on, as a benchmark should. `pem` is a key and certificate for TLS."""
    initdb, server = postgres_program("initdb"), postgres_program("postgres")
    admin = Database(free_port(), "postgres", "headrace", secrets.token_hex(12))
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="headrace-postgres-") as scratch:
        folder = Path(scratch)
        (folder / "password").write_text(admin.password)
        (folder / "own.pem").write_bytes(pem)
        (folder / "own.pem").chmod(0o600)
        if user:
            for path in (folder, *folder.iterdir()):
                shutil.chown(path, user)
        create = [initdb, "--pgdata=data", f"--username={admin.user}", "--pwfile=password"]
        create += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(create, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        start = [server, "-D", "data", "-h", HOST, "-p", str(admin.port), "-k", ""]
        start += ["-c", f"fsync={durable}", "-c", "timezone=UTC"]
        if pem:
            start += ["-l", "--ssl_cert_file=../own.pem", "--ssl_key_file=../own.pem"]
        # SIGINT is the shutdown that does not wait for clients to leave.
        stop = signal.SIGINT if os.name == "posix" else signal.SIGTERM
        with _running(start, folder, lambda: admin.connect().close(), user, stop) as daemon:
            yield Postgres(admin, daemon)


@contextmanager
def running_redis() -> Iterator[str]:
    """Gives its URL."""
    with running_redis_daemon() as (url, _):
        yield url


@contextmanager
def running_redis_daemon() -> Iterator[tuple[str, "Daemon"]]:
    port = free_port()
    command = [find_program("redis-server"), "--bind", HOST, "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory(prefix="headrace-redis-") as folder,
        _running(command, Path(folder), lambda: _knock(port)) as daemon,
    ):
        yield f"redis://{HOST}:{port}/0", daemon


@dataclass(frozen=True)
class Azurite:
    port: int
    account: str = "testaccount"
    key: str = base64.b64encode(b"a dummy key that opens only Azurite").decode()

    @property
    def endpoint(self) -> str:
        return f"http://{HOST}:{self.port}/{self.account}"

    @property
    def connection_string(self) -> str:
        return f"AccountName={self.account};AccountKey={self.key};BlobEndpoint={self.endpoint}"

    def linked_service(self, name: str = "Blob") -> dict[str, Any]:
        settings = {"connectionString": self.connection_string}
        properties = {"type": "AzureBlobStorage", "typeProperties": settings}
        return {"name": name, "properties": properties}

    def client(self) -> Any:
        from azure.storage.blob import BlobServiceClient

        return BlobServiceClient.from_connection_string(self.connection_string)

    def new_container(self) -> str:
        name = f"test-{secrets.token_hex(6)}"
        with self.client() as client:
            client.create_container(name)
        return name


@contextmanager
def running_azurite(*options: str) -> Iterator[Azurite]:
    program = find_program("azurite-blob", _TOOLS / "node_modules" / ".bin")
    azurite = Azurite(free_port())
    command = [program, "--blobHost", HOST, "--blobPort", str(azurite.port), "--silent", *options]
    # The SDK is newer than the emulator, which would otherwise refuse it.
    command += ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
    accounts = {"AZURITE_ACCOUNTS": f"{azurite.account}:{azurite.key}"}
    with (
        tempfile.TemporaryDirectory(prefix="headrace-azurite-") as folder,
        _running(command, Path(folder), lambda: _knock(azurite.port), variables=accounts),
    ):
        yield azurite


def _knock(port: int) -> None:
    socket.create_connection((HOST, port), timeout=5).close()


@dataclass
class Daemon:
    """A server's process. It can be stopped, and started again on the same port and files."""

    launch: Callable[[], "subprocess.Popen[bytes]"]
    probe: Callable[[], None]
    log: Path
    _process: "subprocess.Popen[bytes] | None" = None

    def start(self) -> None:
        self._process = process = self.launch()
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(self.probe):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{process.args!r} did not start:\n{self.log.read_text()}")
            time.sleep(0.05)

    def stop(self, number: int) -> None:
        if process := self._process:
            process.send_signal(number)
            try:
                process.wait(timeout=20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def _running(
    command: list[str],
    folder: Path,
    probe: Callable[[], None],
    user: str | None = None,
    stop: int = signal.SIGTERM,
    variables: dict[str, str] | None = None,
) -> Iterator[Daemon]:
    log = folder / "server.log"

    def launch() -> "subprocess.Popen[bytes]":
        with log.open("ab") as output:
            return subprocess.Popen(
                command,
                cwd=folder,
                user=user,
                env={**os.environ, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    daemon = Daemon(launch, probe, log)
    try:
        daemon.start()
        yield daemon
    finally:
        daemon.stop(stop)


def _answers(probe: Callable[[], None]) -> bool:
    try:
        probe()
    except (OSError, psycopg.OperationalError):
        return False
    return True
