"""MySQL and MariaDB."""

from typing import Any

from factories.definitions.fields import flag, integer, no_effect, refused, text
from factories.definitions.node import JsonObject
from runner.stores.base import Evidence, StoreType
from runner.stores.dbapi import syntax
from runner.stores.dbapi.families import Family, TableKind
from runner.stores.dbapi.settings import (
    COMMON_KEYS,
    NO_FILES,
    YES_OR_NO,
    ServerSettings,
    Target,
    declare,
)
from runner.stores.drivers import Driver
from runner.stores.sign_in import connection_string

FAMILY = Family(
    "mysql",
    "MySQL",
    "mysql",
    tables=(
        TableKind("MySQL table", ("MySql",)),
        TableKind("Azure MySQL table", ("AzureMySql",)),
        TableKind("MariaDB table", ("MariaDB", "AzureMariaDB")),
    ),
    is_sink=True,
    syntax=syntax.MYSQL,
    own_types={
        **dict.fromkeys(("DATETIME", "TIMESTAMPTZ"), "TIMESTAMP(n=0)"),
        **dict.fromkeys(("USMALLINT", "MEDIUMINT", "UMEDIUMINT", "YEAR", "INT"), "INT"),
        **dict.fromkeys(("UINT", "BIGINT"), "BIGINT"),
        "SMALLINT": "SMALLINT",
        "UBIGINT": "DECIMAL(20,0)",
        "DECIMAL": "DECIMAL(n=10,0)",
        "CHAR": "VARCHAR(n)",
        "TIME": "TIME(n=0)",
    },
    ignores_case=True,
    clock_in_seconds=True,
)

_NO_EFFECT = """
    allowpublickeyretrieval allowuservariables allowzerodatetime characterset charset
    defaultcommandtimeout maxpoolsize minpoolsize persistsecurityinfo pooling usesystemtruststore
"""
_KEYS: dict[str, str | None] = {
    **COMMON_KEYS,
    "datasource": "server",
    "initialcatalog": "database",
    "sslmode": "sslMode",
    "treattinyasboolean": "treatTinyAsBoolean",
    "convertzerodatetime": "convertZeroDateTime",
    **dict.fromkeys(_NO_EFFECT.split()),
}
# In the order of ADF's numbers, each with its spellings in ADO.NET and in ODBC.
_MODES = {
    "disable": "0 none disabled",
    "prefer": "1 preferred",
    "require": "2 required",
    "verify-ca": "3 verifyca verify_ca",
    "verify-full": "4 verifyfull verify_identity",
}
_SSL_MODES = {each: mode for mode, others in _MODES.items() for each in (mode, *others.split())}


class MySqlSettings(ServerSettings):
    name_keys = ("database", "db", "initialcatalog")

    connection_string = connection_string("Server, Port, Database, UID, PWD and SSLMode.")
    password = ServerSettings.password.also("pwd")
    ssl_mode = text(
        "sslMode", "0 disable, 1 prefer, 2 require, 3 verify-ca, 4 verify-full (default)."
    ).optional()
    driver_version = text("driverVersion", "With v2, TINYINT(1) is Boolean.").optional()
    tiny_is_boolean = flag("treatTinyAsBoolean", "Overrides 'driverVersion'.").optional()
    converts_zero = flag("convertZeroDateTime", "Read 0000-00-00 as 0001-01-01.").optional()
    connection_timeout = integer("connectionTimeout", "Seconds to wait for sign-in.").optional()
    guid_format = refused("guidFormat", "CHAR(36) is read as text.", unless=("None", "Default"))
    ssl_certificate = refused("sslCert", NO_FILES)
    ssl_key = refused("sslKey", NO_FILES).secret()
    allows_zero = no_effect("allowZeroDateTime", "A zero date fails, unless it is converted.")
    trust_store = no_effect("useSystemTrustStore", "The system's authorities are always trusted.")
    schema = no_effect("schema", "In MySQL, the schema is the database.")

    def target(self) -> Target:
        stated = self.stated(_KEYS)
        is_v2 = stated.get("driverVersion", "").lower() == "v2"
        return self.with_password(
            stated,
            3306,
            ssl_mode=self.one_of(stated, "sslMode", _SSL_MODES) or "verify-full",
            tiny_is_boolean=self.one_of(stated, "treatTinyAsBoolean", YES_OR_NO)
            or ("yes" if is_v2 else "no"),
            converts_zero=self.one_of(stated, "convertZeroDateTime", YES_OR_NO),
        )


_EXAMPLE: JsonObject = {
    "server": "myserver",
    "database": "mydatabase",
    "username": "myuser",
    "password": "",
}
_VERSION_2: JsonObject = {**_EXAMPLE, "port": 3306, "sslMode": 4, "driverVersion": "v2"}
_STRING = "Server=myserver.mysql.database.azure.com;Database=mydatabase;UID=myuser;PWD="


def _declare(label: str, tried_on: str, **types: JsonObject) -> StoreType[Any]:
    """The first is the type of version 2. One that has no example is only another name."""
    return declare(
        FAMILY,
        names=tuple(types),
        label=label,
        settings=MySqlSettings,
        dialect="runner.stores.mysql.dialect:MySql",
        driver=Driver("pymysql", "mysql"),
        evidence=Evidence.REAL_SERVER,
        tried_on=tried_on,
        examples={
            1 if name.startswith("OnPremises") else 2: (name, example)
            for name, example in types.items()
            if example
        },
    )


_NOT_MYSQL = "MariaDB 10.11, with and without TLS. Never MySQL itself."
MYSQL = _declare("MySQL", _NOT_MYSQL, MySql=_VERSION_2, OnPremisesMySql=_EXAMPLE)
AZURE_MYSQL = _declare("Azure MySQL", _NOT_MYSQL, AzureMySql={"connectionString": _STRING})
MARIADB = _declare(
    "MariaDB", "MariaDB 10.11, with and without TLS.", MariaDB=_VERSION_2, AzureMariaDB={}
)
STORE_TYPES = [MYSQL, AZURE_MYSQL, MARIADB]
