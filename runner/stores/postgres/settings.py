"""The properties of a PostgreSQL linked service."""

import re
from dataclasses import dataclass, field

from factories.definitions.fields import flag, integer, no_effect, refused, text
from runner.stores.sign_in import AzureSignIn, connection_string, secret

_NO_EFFECT = """
    applicationname commandtimeout connectionidlelifetime includeerrordetail keepalive
    logparameters maximumpoolsize maxpoolsize minimumpoolsize minpoolsize persistsecurityinfo
    pooling readbuffersize
"""
_KEYS: dict[str, str | None] = {
    **dict.fromkeys(("server", "host"), "server"),
    **dict.fromkeys(("database", "db"), "database"),
    **dict.fromkeys(("uid", "userid", "username", "user"), "username"),
    **dict.fromkeys(("password", "pwd", "psw"), "password"),
    **dict.fromkeys(("timeout", "connectiontimeout"), "connectionTimeout"),
    **dict.fromkeys(("encryptionmethod", "em"), "encryptionMethod"),
    **dict.fromkeys(("validateservercertificate", "vsc"), "validateServerCertificate"),
    "port": "port",
    "sslmode": "sslMode",
    "trustservercertificate": "trustServerCertificate",
    "searchpath": "schema",
    "timezone": "timezone",
    **dict.fromkeys(_NO_EFFECT.split()),
}
# In the order of ADF's numbers.
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_ENCRYPTION_METHODS = {"0": "disable", "1": "require", "6": "prefer"}
_USE_A_PASSWORD = "Use a user name and password"
_NO_FILES = "A linked service cannot read this machine's files."


@dataclass(frozen=True)
class PostgresTarget:
    host: str
    port: int
    database: str
    user: str
    password: str = field(repr=False)
    ssl_mode: str
    connect_timeout: int
    schema: str
    timezone: str


class PostgresSettings(AzureSignIn):
    connection_string = connection_string("Host, Port, Database, UID and Password.")
    server = text("server", "The host.").optional()
    port = integer("port", "The port, 5432 unless stated.", least=1, most=65535).optional()
    database = text("database", "The database.").optional()
    schema = text("schema", "Where a table with no schema is looked for.").optional()
    authentication_type = refused("authenticationType", f"{_USE_A_PASSWORD}.", unless=("Basic",))
    username = text("username", "The role to sign in as.").optional()
    password = secret("password", "The password, if the connection string leaves it out.")
    ssl_mode = text(
        "sslMode", "0 disable, 1 allow, 2 prefer (default), 3 require, 4 verify-ca, 5 verify-full."
    ).optional()
    trust_certificate = flag(
        "trustServerCertificate", "False makes 'require' check the certificate."
    ).optional()
    connection_timeout = (
        integer("connectionTimeout", "Seconds to wait for sign-in.").also("timeout").optional()
    )
    timezone = text("timezone", "The session's time zone.").optional()
    encoding = refused("encoding", "Text travels as UTF-8.", unless=("UTF8", "UTF-8"))
    ssl_certificate = refused("sslCertificate", _NO_FILES)
    ssl_key = refused("sslKey", _NO_FILES).secret()
    ssl_password = refused("sslPassword", _NO_FILES).secret()
    command_timeout = no_effect("commandTimeout", "The activity's timeouts apply.")
    read_buffer_size = no_effect("readBufferSize", "The driver chooses it.")
    log_parameters = no_effect("logParameters", "Parameters are never logged.")

    def stated_name(self) -> str | None:
        pairs = self.plain_pairs()
        return pairs.get("database") or pairs.get("db") or self.plain("database")

    def target(self) -> PostgresTarget:
        stated = self.stated(_KEYS)
        password = self.usable(stated.get("password"), "password")
        user = self.usable(stated.get("username"), "user name")
        # A path would be a Unix socket, on which the server trusts this machine's account.
        address = re.fullmatch(
            r"(?P<host>[\w.-]+)(:(?P<port>\d+))?|\[?(?P<v6>[0-9A-Fa-f:.]+)\]?",
            stated.get("server", "").strip(),
        )
        if not address:
            raise self.node.error("The server must be one host name or IP address.")
        return PostgresTarget(
            host=address["host"] or address["v6"],
            port=self.stated_node("port", address["port"] or stated.get("port", 5432)).integer(),
            database=stated.get("database", user),
            user=user,
            password=password,
            ssl_mode=self._ssl_mode(stated),
            connect_timeout=self.seconds(stated, "connectionTimeout"),
            schema=stated.get("schema", ""),
            timezone=stated.get("timezone", ""),
        )

    def _ssl_mode(self, stated: dict[str, str]) -> str:
        if "sslMode" in stated:
            spellings = {
                spelling: mode
                for number, mode in enumerate(_SSL_MODES)
                for spelling in (str(number), mode, mode.replace("-", ""))
            }
            mode = self.one_of(stated, "sslMode", spellings)
            checked = stated.get("trustServerCertificate", "").lower() == "false"
        else:
            mode = self.one_of(stated, "encryptionMethod", _ENCRYPTION_METHODS) or "prefer"
            checked = stated.get("validateServerCertificate", "1") != "0"
        return "verify-full" if mode == "require" and checked else mode
