"""One connection, which uses nothing but the linked service's own credentials."""

import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psycopg
from psycopg.pq import Conninfo
from psycopg.rows import TupleRow

from runner.errors import Failure
from runner.stores.addresses import permitted_addresses
from runner.stores.base import StoreContext
from runner.stores.postgres.settings import PostgresTarget
from runner.stores.table_names import quoted
from runner.stores.waiting import unless_cancelled

APPLICATION_NAME = "Headrace"
_NO_FILE = str(Path(__file__).with_name("no such file"))
# Values travel as text, so its forms must not depend on the server's settings.
_TEXT_FORMS = "SET datestyle = ISO; SET bytea_output = hex; SET extra_float_digits = 3"


class Session:
    def __init__(self, target: PostgresTarget, context: StoreContext) -> None:
        self.context = context
        self.connection = unless_cancelled(context.cancel, partial(_connect, target, context))
        self._interrupted_at: float | None = None

    def prepare(self, target: PostgresTarget) -> None:
        self.connection.execute(_TEXT_FORMS)
        if target.timezone:
            self.connection.execute("SELECT set_config('timezone', %s, false)", [target.timezone])
        if target.schema:
            names = [name.strip().strip('"') for name in target.schema.split(",")]
            path = ", ".join(map(quoted, names))
            self.connection.execute("SELECT set_config('search_path', %s, false)", [path])

    @contextmanager
    def doing(self, what: str) -> Iterator[psycopg.Connection[TupleRow]]:
        """A block that a cancel interrupts, and whose driver errors become Failures."""
        try:
            with self.context.cancel.interrupting(self._interrupt):
                yield self.connection
        except psycopg.Error as error:
            raise self.failure(f"{what} failed: {explain(error)}") from error

    def failure(self, message: str, code: str = "SqlOperationFailed") -> Failure:
        return Failure(code, f"Linked service '{self.context.name}': {message}")

    def _interrupt(self) -> None:
        self._interrupted_at = self._interrupted_at or time.monotonic()
        if time.monotonic() - self._interrupted_at < 5:
            self.connection.cancel_safe(timeout=2)
            return
        # The server has had its chance to answer, so stop waiting for it.
        with socket.socket(fileno=socket.dup(self.connection.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)


@contextmanager
def connected(target: PostgresTarget, context: StoreContext) -> Iterator[Session]:
    """Each piece of work has its own session, so the user's SQL cannot affect the next one."""
    session = Session(target, context)
    try:
        with session.doing("setting up the session"):
            session.prepare(target)
        yield session
    finally:
        session.connection.close()


def explain(error: psycopg.Error) -> str:
    said = error.diag
    where = said.context if (said.context or "").startswith("COPY") else None
    parts = (said.message_primary or str(error), said.message_detail, said.message_hint, where)
    return " ".join(" ".join(part.split()).rstrip(".") + "." for part in parts if part)


def _connect(target: PostgresTarget, context: StoreContext) -> psycopg.Connection[TupleRow]:
    name = context.name
    addresses = permitted_addresses(target.host, name)
    cause = "the host name is not known"
    if addresses:
        try:
            conninfo = connection_string(target, addresses, context.permissions.ca_file)
            return psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        except psycopg.Error as error:
            cause = str(error).splitlines()[0].rpartition("failed: ")[2].removeprefix("FATAL:")
    raise Failure(
        "SqlFailedToConnect",
        f"Linked service '{name}': cannot connect to the database '{target.database}' at "
        f"{target.host}:{target.port} as '{target.user}': {cause.strip().rstrip('.')}.",
    )


def connection_string(
    target: PostgresTarget, addresses: Sequence[str], ca_file: Path | None
) -> str:
    # libpq fills whatever is left out from PG* variables, so nothing is left out.
    defaults = {
        option.keyword.decode(): (option.compiled or b"").decode()
        for option in Conninfo.get_defaults()
        if option.envvar and option.keyword != b"service"
    }
    own = {
        # The addresses that the guard passed, so that a second look-up cannot give others.
        "host": ",".join([target.host] * len(addresses)),
        "hostaddr": ",".join(addresses),
        "port": str(target.port),
        "dbname": target.database,
        "user": target.user,
        "password": target.password,
        "passfile": _NO_FILE,
        "require_auth": "!gss,!sspi",
        "gssencmode": "disable",
        "sslmode": target.ssl_mode,
        "sslcertmode": "disable",
        "sslrootcert": _authorities(ca_file) if target.ssl_mode.startswith("verify") else _NO_FILE,
        "ssl_min_protocol_version": "TLSv1.2",
        "min_protocol_version": "3.0",
        "max_protocol_version": "3.0",
        "client_encoding": "UTF8",
        "application_name": APPLICATION_NAME,
        "connect_timeout": str(target.connect_timeout),
        # A query may rightly take hours, so it is a silent peer that times out.
        "keepalives_idle": "30",
        "keepalives_interval": "10",
        "keepalives_count": "3",
    }
    return psycopg.conninfo.make_conninfo("", **defaults | own)


def _authorities(ca_file: Path | None) -> str:
    from runner.outbound.tls import authorities_file

    return str(authorities_file(ca_file))
