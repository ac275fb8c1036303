"""Snowflake."""

import re
from urllib.parse import parse_qsl

from factories.definitions.errors import Unsupported
from factories.definitions.fields import choice, flag, text
from runner.stores.base import Evidence
from runner.stores.dbapi import syntax
from runner.stores.dbapi.families import WHOLE_NUMBERS_AS_DECIMALS, Family, TableKind
from runner.stores.dbapi.settings import DatabaseSettings, Target, declare
from runner.stores.drivers import Driver
from runner.stores.sign_in import connection_string, secret

FAMILY = Family(
    "snowflake",
    "Snowflake",
    "snowflake",
    tables=(TableKind("Snowflake table", ("SnowflakeV2", "Snowflake"), "PUBLIC"),),
    is_sink=True,
    folds_upper=True,
    syntax=syntax.SNOWFLAKE,
    own_types={
        **WHOLE_NUMBERS_AS_DECIMALS,
        "DECIMAL": "DECIMAL(n=38,0)",
        "FLOAT": "DOUBLE PRECISION",
        "CHAR": "VARCHAR(n=1)",
    },
    home="public",
)

_DOMAINS = (".snowflakecomputing.com", ".snowflakecomputing.cn")
_URL_KEYS = {
    **{each: each for each in ("user", "password", "database", "warehouse", "role", "schema")},
    "db": "database",
    "account": "accountIdentifier",
}


class SnowflakeSettings(DatabaseSettings):
    connection_string = connection_string(
        "The older way: jdbc:snowflake://HOST/?user=…&db=…&warehouse=…&role=…"
    )
    account = text("accountIdentifier", "Such as myorg-myaccount.").optional()
    host = text("host", "If it is not ACCOUNT.snowflakecomputing.com.").optional()
    database = text("database", "The database.").optional()
    schema = text("schema", "Where a table with no schema is looked for.").optional()
    warehouse = text("warehouse", "What runs the SQL.").optional()
    role = text("role", "If left out, the user's own.").optional()
    authentication_type = choice(
        "authenticationType", "How to sign in.", "Basic", "KeyPair", "AADServicePrincipal"
    ).default("Basic")
    user = text("user", "The user to sign in as.").optional()
    password = secret("password", "For Basic.")
    private_key = secret("privateKey", "For KeyPair: the key, as PEM text.")
    passphrase = secret("privateKeyPassphrase", "If that key is encrypted.")
    client_id = text("clientId", "For a service principal.").optional()
    client_secret = secret("clientSecret", "For a service principal.")
    tenant = text("tenantId", "For a service principal.").optional()
    scope = text("scope", "For a service principal: that of Snowflake's application.").optional()
    is_utc = flag("useUtcTimestamps", "Read every zoned time in UTC.").optional()

    def stated_name(self) -> str | None:
        query = dict(parse_qsl(self.plain("connectionString").partition("?")[2]))
        return query.get("db") or query.get("database") or self.plain("database")

    def pairs(self, keys: object) -> dict[str, str]:
        if not self.node.get("connectionString").present:
            return {}
        written = self.usable(self.connection_string, "connection string").strip()
        found = re.fullmatch(r"(?is)jdbc:snowflake://([^?]+?)/?(?:\?(.*))?", written)
        if not found:
            raise self.node.error("The connection string must start with jdbc:snowflake://HOST.")
        pairs = {"host": found[1]}
        for key, value in parse_qsl(found[2] or ""):
            if key.lower() not in _URL_KEYS:
                # What follows an ampersand in a password reads as a key.
                named = "after the password" if "password" in pairs else f"'{key}'"
                raise Unsupported(self.node.place, f"the connection string key {named}")
            pairs[_URL_KEYS[key.lower()]] = value
        return pairs

    def target(self) -> Target:
        stated = self.stated({})
        account = stated.get("accountIdentifier", "")
        written = stated.get("host") or account + _DOMAINS[0]
        is_plain = written.startswith("http://")
        host, port = self.address(re.sub("^https?://", "", written).rstrip("/"), 443)
        # The connector goes wherever its server sends it, so that must be one of Snowflake's.
        is_theirs = not is_plain and host.lower().endswith(_DOMAINS)
        if not is_theirs and host not in ("localhost", "127.0.0.1", "::1"):
            raise self.node.error(f"The host must be under {_DOMAINS[0][1:]}, and have TLS.")
        options = {key: stated.get(key, "") for key in ("schema", "warehouse", "role")}
        options |= {
            "account": (account or host).partition(".")[0],
            "protocol": "http" if is_plain else "https",
            "way": self.authentication_type,
            "is_utc": "yes" if self.is_utc else "",
        }
        if self.authentication_type == "AADServicePrincipal":
            user, password = (
                stated.get("user", ""),
                self.usable(self.client_secret, "client secret"),
            )
            for key in ("clientId", "tenantId", "scope"):
                options[key] = self.node.get(key).text()
        else:
            if self.authentication_type == "KeyPair":
                password = self.usable(self.private_key, "private key")
                options["passphrase"] = self.passphrase or ""
            else:
                password = self.usable(stated.get("password"), "password")
            user = self.usable(stated.get("user"), "user name")
        timeout = self.seconds(stated, "connectionTimeout")
        return Target(host, port, stated.get("database", ""), user, password, timeout, options)


SNOWFLAKE = declare(
    FAMILY,
    names=("SnowflakeV2", "Snowflake"),
    settings=SnowflakeSettings,
    dialect="runner.stores.snowflake.dialect:Snowflake",
    driver=Driver("snowflake.connector", "snowflake"),
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="Snowflake's connector, against a server with set answers. Its SQL was never run.",
    examples={
        2: (
            "SnowflakeV2",
            {
                "accountIdentifier": "myorg-myaccount",
                "database": "mydatabase",
                "warehouse": "mywarehouse",
                "authenticationType": "Basic",
                "user": "myuser",
                "password": "",
            },
        )
    },
)
STORE_TYPES = [SNOWFLAKE]
