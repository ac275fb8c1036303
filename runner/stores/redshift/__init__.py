"""Amazon Redshift."""

from factories.definitions.fields import choice
from factories.definitions.node import JsonObject
from runner.stores.base import Evidence
from runner.stores.dbapi import syntax
from runner.stores.dbapi.families import Family, TableKind
from runner.stores.dbapi.settings import ServerSettings, Target, declare

FAMILY = Family(
    "redshift",
    "Amazon Redshift",
    "redshift",
    tables=(TableKind("Amazon Redshift table", ("AmazonRedshift",), "public"),),
    syntax=syntax.REDSHIFT,
    own_types={"DECIMAL": "DECIMAL(n=18,0)", "VARCHAR": "VARCHAR(n=256)", "TEXT": "VARCHAR(256)"},
    home="public",
)


class RedshiftSettings(ServerSettings):
    ssl_mode = choice(
        "sslMode",
        "Headrace's own, for a cluster whose certificate cannot be checked.",
        *("disable", "require", "verify-ca", "verify-full"),
    ).default("verify-full")

    def target(self) -> Target:
        return self.with_password(self.stated({}), 5439, ssl_mode=self.ssl_mode)


_EXAMPLE: JsonObject = {
    "server": "mycluster.example.redshift.amazonaws.com",
    "port": 5439,
    "database": "mydatabase",
    "username": "myuser",
    "password": "",
}

REDSHIFT = declare(
    FAMILY,
    names=("AmazonRedshift",),
    settings=RedshiftSettings,
    dialect="runner.stores.redshift.dialect:Redshift",
    driver=None,
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="PostgreSQL 15, whose protocol it shares, stood in for it. Never Redshift.",
    examples={1: ("AmazonRedshift", _EXAMPLE), 2: ("AmazonRedshift", _EXAMPLE)},
)
STORE_TYPES = [REDSHIFT]
