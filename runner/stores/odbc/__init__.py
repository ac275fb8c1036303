"""Any database that has an ODBC driver on the worker."""

import re

from factories.definitions.connection_strings import split_pairs
from factories.definitions.errors import Unsupported
from factories.definitions.fields import choice, text
from factories.definitions.node import JsonObject
from runner.stores.base import Evidence
from runner.stores.dbapi.families import Family, TableKind
from runner.stores.dbapi.settings import DatabaseSettings, Target, declare
from runner.stores.drivers import Driver
from runner.stores.sign_in import connection_string, secret

FAMILY = Family(
    "odbc", "ODBC", "postgres", tables=(TableKind("ODBC table", ("Odbc",)),), is_sink=True
)

_HOST_KEYS = ("server", "servername", "host", "hostname", "system", "dbcname", "servernode")
_PASSWORD_KEYS = ("pwd", "password")
# Each driver has keys of its own, and many of those name a file or a library.
_OTHER_KEYS = """
    dsn driver database db databasename port portnumber uid user userid username schema warehouse
    role catalog servicename sid protocol sslmode ssl encrypt encryptionmethod readonly
    trustservercertificate validateservercertificate hostnameincertificate applicationintent
    charset clientcharset tds_version authmech httppath thrifttransport sparkservertype
    boolsaschar usedeclarefetch fetch maxvarcharsize maxlongvarcharsize no_cache
"""
_KEYS: dict[str, str | None] = {
    key: key for key in (*_HOST_KEYS, *_PASSWORD_KEYS, *_OTHER_KEYS.split())
}
_NAME = re.compile(r"\w[\w .,()&$#@:+-]*")
_SHAPES = {
    "httppath": re.compile(r"[\w/.-]+"),
    **dict.fromkeys(("uid", "user", "userid", "username"), re.compile(r"[^;{}=\x00-\x1f]+")),
}
_USE_A_DSN = "Whoever runs Headrace can put it in an ODBC data source, which DSN= then names."


def braced(value: str) -> str:
    """Not every driver understands braces, so they are used only where they must be."""
    is_plain = value == value.strip() and not re.search(r"[;{}=]", value)
    return value if is_plain else "{" + value.replace("}", "}}") + "}"


class OdbcSettings(DatabaseSettings):
    name_keys = ("database", "db", "databasename", "dsn")

    connection_string = connection_string("DSN=NAME, or Driver={NAME} with Server and Database.")
    credential = secret("credential", "The secret part of the connection string.")
    authentication_type = choice(
        "authenticationType", "Basic uses 'userName' and 'password'.", "Basic", "Anonymous"
    ).optional()
    user_name = text("userName", "The user to sign in as.").optional()
    password = secret("password", "The password.")

    def target(self) -> Target:
        pairs = self._pairs("connection string", self.connection_string)
        if self.credential:
            pairs |= self._pairs("credential", self.credential)
        if self.authentication_type == "Basic" or (self.user_name and not self.authentication_type):
            pairs["uid"] = self.usable(self.user_name, "user name")
            pairs["pwd"] = self.usable(self.password, "password")
        password = next((pairs.pop(key) for key in _PASSWORD_KEYS if key in pairs), "")
        password = password and self.usable(password, "password")
        hosts = [self._host(pairs[key]) for key in _HOST_KEYS if key in pairs]
        for key, value in pairs.items():
            if key not in (*_HOST_KEYS, *_PASSWORD_KEYS) and not _SHAPES.get(key, _NAME).fullmatch(
                value
            ):
                feature = f"a path or punctuation in the connection string's '{key}'"
                raise Unsupported(self.node.place, feature, _USE_A_DSN)
        if "dsn" not in pairs and not ("driver" in pairs and hosts):
            raise self.node.error("The connection string needs a DSN, or a Driver and a Server.")
        return Target(
            hosts[0] if hosts else "",
            0,
            pairs.get("database") or pairs.get("dsn", ""),
            pairs.get("uid", ""),
            password,
            self.seconds({}, "connectionTimeout"),
            pairs,
            tuple(hosts[1:]),
        )

    def _pairs(self, what: str, written: str | None) -> dict[str, str]:
        try:
            pairs = split_pairs(self.usable(written, what))
        except ValueError as error:
            raise self.node.error(str(error)) from None
        found: dict[str, str] = {}
        for pair in pairs:
            if pair.key not in _KEYS:
                # What follows a semicolon in a bare password reads as a key.
                is_secret = what == "credential" or not found.keys().isdisjoint(_PASSWORD_KEYS)
                key = "one of the keys" if is_secret else f"the key '{pair.name}'"
                raise Unsupported(self.node.place, f"{key} in the {what}", _USE_A_DSN)
            is_braced = pair.written.startswith("{") and pair.written.endswith("}")
            if value := pair.written[1:-1].replace("}}", "}") if is_braced else pair.value:
                found[pair.key] = value
        return found

    def _host(self, written: str) -> str:
        """SQL Server's drivers also take tcp:HOST,PORT and HOST\\INSTANCE."""
        bare = re.sub(r"(?i)^tcp:|(?<=\w)(\\\w+)?(,\d+)?$", "", written)
        return self.address(bare, 0)[0]


_EXAMPLE: JsonObject = {
    "connectionString": "DSN=mysource",
    "authenticationType": "Basic",
    "userName": "myuser",
    "password": "",
}

ODBC = declare(
    FAMILY,
    names=("Odbc", "OnPremisesOdbc"),
    settings=OdbcSettings,
    dialect="runner.stores.odbc.dialect:Odbc",
    driver=Driver("pyodbc", "odbc"),
    evidence=Evidence.REAL_SERVER,
    tried_on="unixODBC with psqlODBC 13, on PostgreSQL 15. No other driver.",
    examples={1: ("OnPremisesOdbc", _EXAMPLE), 2: ("Odbc", _EXAMPLE)},
)
STORE_TYPES = [ODBC]
