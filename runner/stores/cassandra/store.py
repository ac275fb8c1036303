"""Cassandra, through Apache's driver."""

import logging
import re
import socket
import struct
from collections.abc import Callable, Generator, Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

from cassandra import ConsistencyLevel, util
from cassandra.auth import PlainTextAuthProvider
from cassandra.policies import HostFilterPolicy, RoundRobinPolicy
from cassandra.query import SimpleStatement, tuple_factory

from runner.errors import Cancelled, Failure
from runner.formats.json_values import Clock, Day, Guid, Int32, Number, json_text
from runner.outbound.tls import new_context
from runner.stores.addresses import is_refused, permitted_addresses
from runner.stores.base import StoreContext
from runner.stores.cassandra import FAMILY, Nodes
from runner.stores.cassandra.rules import keyspace_of
from runner.stores.documents.keys import RecordSourceKeys, query_of
from runner.stores.documents.store import DocumentStore
from runner.stores.documents.values import EPOCH, binary, moment_at
from runner.stores.records import Collection, NoSuchCollection, Page
from runner.stores.sign_in import NO_TLS
from runner.stores.table_names import quoted
from runner.stores.waiting import unless_cancelled

T = TypeVar("T")

_CONNECT_SECONDS = 15
_PAGE_SECONDS = 300
_MISSING = re.compile(r"(?i)unconfigured table|(keyspace|table) \S+ does not exist")
_UNMET = re.compile("WRONG_VERSION|EOF|reset|timed out")
"""What a handshake with a node that has no TLS ends in."""

# It logs each fault that it also raises.
logging.getLogger("cassandra").setLevel(logging.CRITICAL)


def is_permitted(node: Any) -> bool:
    """Of a node that the cluster names. It gives addresses, never names."""
    return not is_refused(node.address)


class _Tls:
    """The driver knows only addresses, and a certificate has the name that the author wrote."""

    check_hostname = True

    def __init__(self, names: Mapping[str, str], ca_file: Path | None) -> None:
        self._names, self._context = names, new_context(True, ca_file)

    def wrap_socket(self, line: socket.socket, server_hostname: str) -> socket.socket:
        name = self._names.get(server_hostname, server_hostname)
        return self._context.wrap_socket(line, server_hostname=name)


class CassandraStore(DocumentStore):
    family = FAMILY

    def __init__(self, nodes: Nodes, context: StoreContext) -> None:
        super().__init__(context)
        self._nodes = nodes
        self._cluster: Any = None

    @cached_property
    def _session(self) -> Any:
        # This import fails where there is no event loop for it, which `_ask` then reports.
        from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile

        nodes, name = self._nodes, self.context.name
        addresses = {at: host for host in nodes.hosts for at in permitted_addresses(host, name)}
        if not addresses:
            raise self.failure(f"the host '{', '.join(nodes.hosts)}' was not found.")
        profile = ExecutionProfile(
            HostFilterPolicy(RoundRobinPolicy(), is_permitted),
            request_timeout=_PAGE_SECONDS,
            row_factory=tuple_factory,
        )
        self._cluster = Cluster(
            list(addresses),
            nodes.port,
            ssl_context=_Tls(addresses, self.context.permissions.ca_file)
            if nodes.uses_tls
            else None,
            auth_provider=PlainTextAuthProvider(nodes.user, nodes.password) if nodes.user else None,
            execution_profiles={EXEC_PROFILE_DEFAULT: profile},
            # Every server since 2.2 speaks it.
            protocol_version=4,
            connect_timeout=_CONNECT_SECONDS,
            control_connection_timeout=_CONNECT_SECONDS,
            schema_metadata_enabled=False,
            token_metadata_enabled=False,
            monitor_reporting_enabled=False,
        )
        return self._cluster.connect()

    def close(self) -> None:
        if self._cluster:
            self._cluster.shutdown()

    def collections(self) -> list[str]:
        query = "SELECT keyspace_name, table_name FROM system_schema.tables"
        found = self._ask("list its tables", lambda: list(self._session.execute(query)))
        return sorted(".".join(each) for each in found if not re.match("system(_|$)", each[0]))

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        source, query = RecordSourceKeys(collection.side), query_of(collection.side)
        if query and not re.match(r"(?i)select\b", query):
            raise self.failure("a source's query must begin with SELECT.")
        doing = "run the query" if query else f"read '{collection.name}'"
        table = ".".join(map(quoted, collection.name.split(".", 1)))
        statement = SimpleStatement(
            query or f"SELECT * FROM {table}",
            consistency_level=ConsistencyLevel.name_to_value[source.consistency_level],
            fetch_size=source.page_size if source.page_size > 0 else 5000,
        )

        def begin() -> Any:
            if query and (keyspace := keyspace_of(collection)):
                self._session.execute(f"USE {quoted(keyspace)}")
            return self._session.execute(statement)

        result = self._ask(doing, begin)
        columns = list(zip(result.column_names, result.column_types, strict=True))
        while True:
            try:
                documents = [
                    {
                        name: _exact(value, kind.typename)
                        for (name, kind), value in zip(columns, row, strict=True)
                    }
                    for row in result.current_rows
                ]
            except (ValueError, OverflowError) as error:
                raise self.failure(f"cannot {doing}: a date is out of range ({error}).") from None
            yield Page(documents, len(json_text(documents)))
            if not result.has_more_pages:
                return
            self._ask(doing, result.fetch_next_page)

    def _ask(self, doing: str, call: Callable[[], T]) -> T:
        try:
            return unless_cancelled(self.context.cancel, call)
        except (Cancelled, Failure):
            raise
        # The driver's errors have no base in common.
        except Exception as error:
            causes = getattr(error, "errors", None)
            said = "; ".join(map(str, causes.values())) if isinstance(causes, dict) else str(error)
            message = f"cannot {doing}. {said or error}"
            if self._nodes.uses_tls and "_session" not in vars(self) and _UNMET.search(said):
                message = f"{message.rstrip('.')}. {NO_TLS}"
            if _MISSING.search(said):
                raise NoSuchCollection(f"{self.label}: {message}") from None
            raise self.failure(message) from None


def _exact(value: Any, kind: str = "") -> Any:
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        if kind in ("int", "smallint", "tinyint"):
            return Int32(value)
        return Number(value) if kind == "varint" else value
    if isinstance(value, float):
        return _shortest_single(value) if kind == "float" else value
    if isinstance(value, Decimal):
        return Number(value)
    if isinstance(value, bytes | bytearray):
        return binary(bytes(value))
    if isinstance(value, UUID):
        return Guid(value)
    if isinstance(value, datetime):
        # The driver counts seconds in a float, so far dates are some microseconds off.
        return moment_at(round((value - EPOCH.replace(tzinfo=None)) / timedelta(milliseconds=1)))
    if isinstance(value, util.Date):
        return Day(value.date().isoformat())
    if isinstance(value, util.Time):
        # A logical time has steps of 100 ns.
        return str(value) if value.nanosecond % 100 else Clock(str(value)[:-2])
    if isinstance(value, Mapping):
        keys = (_exact(key) for key in value)
        names = (str(key) if isinstance(key, str) else json_text(key) for key in keys)
        return dict(zip(names, map(_exact, value.values()), strict=True))
    if hasattr(value, "_asdict"):
        return _exact(value._asdict())
    return list(map(_exact, value)) if isinstance(value, Iterable) else str(value)


def _shortest_single(value: float) -> float:
    """0.1 in 32 bits comes as 0.10000000149011612."""
    for digits in range(1, 10):
        short = float(f"{value:.{digits}g}")
        if abs(short) < 3.40282357e38 and struct.pack("<f", short) == struct.pack("<f", value):
            return short
    return value
