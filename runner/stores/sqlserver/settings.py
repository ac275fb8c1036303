"""The properties of a SQL Server linked service, and their translation for the ODBC driver."""

import re
from dataclasses import dataclass, field

from factories.definitions.errors import Unsupported
from factories.definitions.fields import choice, flag, integer, no_effect, refused, text
from runner.stores.entra import EntraIdentity, EntraSignIn
from runner.stores.sign_in import connection_string, secret

_NO_EFFECT = """
    app applicationname asynchronousprocessing async commandtimeout connectionlifetime
    connectionreset connectretrycount connectretryinterval enlist failoverpartner
    ipaddresspreference loadbalancetimeout maxpoolsize minpoolsize multipleactiveresultsets
    packetsize persistsecurityinfo poolblockingperiod pooling transparentnetworkipresolution
    typesystemversion workstationid wsid
"""
_KEYS: dict[str, str | None] = {
    **dict.fromkeys(("datasource", "server", "address", "addr", "networkaddress"), "server"),
    **dict.fromkeys(("initialcatalog", "database"), "database"),
    **dict.fromkeys(("userid", "uid", "user"), "userName"),
    **dict.fromkeys(("password", "pwd"), "password"),
    **dict.fromkeys(("connecttimeout", "connectiontimeout", "timeout"), "connectTimeout"),
    **dict.fromkeys(("integratedsecurity", "trusted_connection"), "integratedSecurity"),
    "authentication": "authentication",
    "encrypt": "encrypt",
    "trustservercertificate": "trustServerCertificate",
    "hostnameincertificate": "hostNameInCertificate",
    "applicationintent": "applicationIntent",
    "multisubnetfailover": "multiSubnetFailover",
    **dict.fromkeys(_NO_EFFECT.split()),
}
_SERVER = re.compile(
    r"(?i)(?:tcp:)?\s*(?P<host>[\w.-]+|\(local\)|\[[0-9a-f:]+\])"
    r"(?P<instance>\\[\w$]+)?\s*(?:,\s*(?P<port>\d{1,5}))?"
)
_ENCRYPT = {
    **dict.fromkeys(("true", "yes", "mandatory"), "yes"),
    **dict.fromkeys(("false", "no", "optional"), "no"),
    "strict": "strict",
}
_YES_OR_NO = {"true": "yes", "yes": "yes", "false": "no", "no": "no"}
_INTENTS = {"readonly": "ReadOnly", "readwrite": "ReadWrite"}
_USE_A_LOGIN = "Use a SQL login, a service principal or a managed identity"
_IDENTITIES = ("SystemAssignedManagedIdentity", "UserAssignedManagedIdentity")
_POOL = "Connections are not pooled."


@dataclass(frozen=True)
class SqlServerTarget:
    host: str
    server: str
    """As ODBC takes it: `tcp:host,1433`."""
    database: str
    user: str
    password: str = field(repr=False)
    connect_timeout: int
    options: dict[str, str]
    identity: EntraIdentity | None = None
    """Signs in by a token, in place of a user and a password."""

    def odbc_connection_string(self) -> str:
        quoted = {"Server": self.server, "Database": self.database}
        quoted |= {"UID": self.user, "PWD": self.password} | self.options
        return ";".join(
            key + "={" + value.replace("}", "}}") + "}" for key, value in quoted.items() if value
        )


class SqlServerSettings(EntraSignIn):
    connection_string = connection_string(
        "ADO.NET's form: Data Source, Initial Catalog, User ID and Password."
    )
    server = text("server", "The host, with ,PORT or \\INSTANCE if needed.").optional()
    database = text("database", "The database.").optional()
    authentication_type = choice(
        "authenticationType",
        "If left out, it follows from the other keys. Windows is refused.",
        *("SQL", "ServicePrincipal", *_IDENTITIES, "Windows"),
    ).optional()
    user_name = text("userName", "The SQL login.").optional()
    password = secret("password", "The password, if the connection string leaves it out.")
    encrypt = choice(
        "encrypt", "TLS for the connection. It is mandatory unless stated.", *_ENCRYPT
    ).optional()
    trust_certificate = flag("trustServerCertificate", "Accept any certificate.").optional()
    certificate_host = text("hostNameInCertificate", "The name to expect in it.").optional()
    intent = choice(
        "applicationIntent", "ReadOnly goes to a replica.", *_INTENTS.values()
    ).optional()
    multi_subnet = flag("multiSubnetFailover", "Try all addresses at once.").optional()
    connect_timeout = integer("connectTimeout", "Seconds to wait for sign-in.").optional()
    integrated_security = refused("integratedSecurity", f"{_USE_A_LOGIN}.", unless=(False,))
    always_encrypted = refused("alwaysEncryptedSettings", "Always Encrypted is not supported.")
    command_timeout = no_effect("commandTimeout", "The activity's timeouts apply.")
    failover_partner = no_effect("failoverPartner", "Only 'server' is tried.")
    retry_count = no_effect("connectRetryCount", "The activity's retry policy applies.")
    retry_interval = no_effect("connectRetryInterval", "The activity's retry policy applies.")
    load_balance_timeout = no_effect("loadBalanceTimeout", _POOL)
    max_pool_size = no_effect("maxPoolSize", _POOL)
    min_pool_size = no_effect("minPoolSize", _POOL)
    pooling = no_effect("pooling", _POOL)
    active_result_sets = no_effect("multipleActiveResultSets", "Each read has its own connection.")
    packet_size = no_effect("packetSize", "The driver chooses it.")

    def stated_name(self) -> str | None:
        pairs = self.plain_pairs()
        return pairs.get("initialcatalog") or pairs.get("database") or self.plain("database")

    def target(self) -> SqlServerTarget:
        stated = self.stated(_KEYS)
        is_integrated = stated.get("integratedSecurity", "no").lower() not in ("false", "no")
        if is_integrated or self.authentication_type == "Windows":
            raise self.lacks("Windows authentication (Integrated Security)", _USE_A_LOGIN)
        way = stated.get("authentication", "SqlPassword")
        if way.replace(" ", "").lower() != "sqlpassword":
            raise self.lacks(way, _USE_A_LOGIN)
        identity = self._identity(stated)
        password = "" if identity else self.usable(stated.get("password"), "password")
        host, server = self._address(stated.get("server", ""))
        options = {
            "Encrypt": self.one_of(stated, "encrypt", _ENCRYPT) or "yes",
            "TrustServerCertificate": self.one_of(stated, "trustServerCertificate", _YES_OR_NO),
            "HostnameInCertificate": stated.get("hostNameInCertificate", ""),
            "ApplicationIntent": self.one_of(stated, "applicationIntent", _INTENTS),
            "MultiSubnetFailover": self.one_of(stated, "multiSubnetFailover", _YES_OR_NO),
            # A session that reconnects by itself has lost its temporary tables.
            "ConnectRetryCount": "0",
        }
        is_unchecked = options["Encrypt"] == "no" or options["TrustServerCertificate"] == "yes"
        if (
            identity
            and not identity.principal
            and (is_unchecked or options["HostnameInCertificate"])
        ):
            raise self.node.error(
                "The managed identity's token goes only to a server whose certificate is "
                "checked. Leave out 'Encrypt', 'TrustServerCertificate' and "
                "'HostNameInCertificate'."
            )
        return SqlServerTarget(
            host,
            server,
            stated.get("database", ""),
            "" if identity else self.usable(stated.get("userName"), "user name"),
            password,
            self.seconds(stated, "connectTimeout"),
            options,
            identity,
        )

    def _identity(self, stated: dict[str, str]) -> EntraIdentity | None:
        way = self.authentication_type
        if way == "ServicePrincipal" or (not way and self.principal_id):
            return self.service_principal()
        # As in ADF, a server with no user means the managed identity.
        has_user = "userName" in stated or self.node.get("encryptedCredential").value
        if way in _IDENTITIES or (not way and "server" in stated and not has_user):
            return self.managed_identity()
        return None

    def _address(self, written: str) -> tuple[str, str]:
        if re.match(r"(?i)(np|lpc|admin):|\(localdb\)|\\\\", written):
            raise Unsupported(self.node.place, "a SQL Server protocol other than TCP")
        match = _SERVER.fullmatch(written.strip())
        if not match:
            raise self.node.error(
                "The server (Data Source) must be HOST, HOST,PORT or HOST\\INSTANCE."
            )
        host = "localhost" if match["host"].lower() in (".", "(local)") else match["host"]
        where = f",{match['port']}" if match["port"] else match["instance"] or ""
        return host.strip("[]"), f"tcp:{host}{where}"
