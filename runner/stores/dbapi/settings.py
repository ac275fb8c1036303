"""What the linked services of these databases share, and how one is declared."""

import importlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from factories.definitions.fields import integer, refused, text
from factories.definitions.node import JsonObject
from factories.definitions.resources import AdfVersion
from runner.stores.base import Evidence, LocalFolders, Store, StoreContext
from runner.stores.dbapi.families import Family
from runner.stores.drivers import Driver
from runner.stores.sign_in import ServerStoreType, SignIn, secret
from runner.stores.tables import TableStore

NO_FILES = "A linked service cannot read this machine's files."
USE_A_PASSWORD = "Use a user name and password"
YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "1"), "yes"),
    **dict.fromkeys(("false", "no", "0"), "no"),
}
COMMON_KEYS: dict[str, str | None] = {
    **dict.fromkeys(("server", "host", "hostname"), "server"),
    **dict.fromkeys(("port", "portnumber"), "port"),
    **dict.fromkeys(("database", "db"), "database"),
    **dict.fromkeys(("uid", "userid", "username", "user"), "username"),
    **dict.fromkeys(("password", "pwd"), "password"),
    **dict.fromkeys(("connectiontimeout", "connecttimeout", "logintimeout"), "connectionTimeout"),
}
# A path would be a Unix socket, on which a server may trust this machine's account.
_ADDRESS = (
    r"(?:(?P<host>\w[\w.-]*)|\[(?P<bracketed>[0-9A-Fa-f:.]+)\])(?::(?P<port>\d+))?"
    r"|(?P<v6>[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)"
)


@dataclass(frozen=True, repr=False, eq=False)
class Target:
    host: str
    """Empty if the administrator's own settings choose it, as an ODBC data source does."""
    port: int
    database: str
    user: str
    password: str
    connect_timeout: int
    options: Mapping[str, str] = field(default_factory=dict)
    """What else its own dialect needs."""
    other_hosts: tuple[str, ...] = ()

    def __str__(self) -> str:
        database = f"the database '{self.database}'" if self.database else "the database"
        port = f":{self.port}" if self.port else ""
        where = f" at {self.host}{port}" if self.host else ""
        return database + where + (f" as '{self.user}'" if self.user else "")


class DatabaseSettings(SignIn):
    name_keys: ClassVar[tuple[str, ...]] = ("database", "db")
    """The keys that may name the stand-in."""

    def target(self) -> Target:
        raise NotImplementedError

    def stated_name(self) -> str | None:
        pairs = self.plain_pairs()
        return next(filter(None, (pairs.get(k) or self.plain(k) for k in self.name_keys)), None)

    def address(self, written: str, port: str | int) -> tuple[str, int]:
        found = re.fullmatch(_ADDRESS, written.strip())
        if not found:
            raise self.node.error("The server must be one host name or IP address.")
        number = self.stated_node("port", found["port"] or port).integer()
        if not 0 <= number <= 65535:
            raise self.node.error(f"The port must be from 1 to 65,535, not {number}.")
        return found["host"] or found["bracketed"] or found["v6"], number

    def with_password(self, stated: Mapping[str, str], port: int, **options: str) -> Target:
        password = self.usable(stated.get("password"), "password")
        user = self.usable(stated.get("username"), "user name")
        host, port = self.address(stated.get("server", ""), stated.get("port", port))
        timeout = self.seconds(stated, "connectionTimeout")
        return Target(host, port, stated.get("database", ""), user, password, timeout, options)


class ServerSettings(DatabaseSettings):
    server = text("server", "The host, with :PORT if needed.").optional()
    port = integer("port", "If it is not the usual one.", least=1, most=65535).optional()
    database = text("database", "The database.").optional()
    authentication_type = refused("authenticationType", f"{USE_A_PASSWORD}.", unless=("Basic",))
    username = text("username", "The user to sign in as.").optional()
    password = secret("password", "The password, if no connection string holds it.")


def declare(
    family: Family,
    *,
    names: tuple[str, ...],
    label: str = "",
    settings: type[DatabaseSettings],
    dialect: str,
    driver: Driver | None,
    evidence: Evidence,
    tried_on: str,
    examples: Mapping[AdfVersion, tuple[str, JsonObject]],
) -> ServerStoreType[Any]:
    """`dialect` is `module:Class`. It is only named, because its module imports the driver."""

    def connect(given: DatabaseSettings, context: StoreContext) -> Store:
        target = given.target()
        from runner.stores.dbapi.store import DatabaseStore

        module, _, name = dialect.partition(":")
        return DatabaseStore(getattr(importlib.import_module(module), name), target, context)

    def stand_in(given: DatabaseSettings, context: StoreContext, local: LocalFolders) -> Store:
        from runner.stores.local.sql import open_database

        return open_database(given.stand_in_name(context.name), context, local, family.name)

    use = "" if family.is_sink else " A copy can read it, but not write to it."
    return ServerStoreType(
        names=names,
        label=label or family.label,
        help=f"Tables in a database of {label or family.label}.{use}",
        settings=settings,
        templates={
            version: {"type": name, "typeProperties": properties}
            for version, (name, properties) in examples.items()
        },
        interface=TableStore,
        connect=connect,
        stand_in=stand_in,
        evidence=evidence,
        tried_on=tried_on,
        driver=driver,
        is_sink=family.is_sink,
        sql_dialect=family.name,
    )
