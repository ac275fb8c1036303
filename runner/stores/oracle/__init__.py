"""Oracle."""

import re

from factories.definitions.errors import Unsupported
from factories.definitions.fields import choice, no_effect, refused, text
from runner.stores.base import Evidence
from runner.stores.dbapi import syntax
from runner.stores.dbapi.families import WHOLE_NUMBERS_AS_DECIMALS, Family, TableKind
from runner.stores.dbapi.settings import (
    COMMON_KEYS,
    USE_A_PASSWORD,
    DatabaseSettings,
    Target,
    declare,
)
from runner.stores.drivers import Driver
from runner.stores.sign_in import connection_string, secret

FAMILY = Family(
    "oracle",
    "Oracle",
    "oracle",
    tables=(TableKind("Oracle table", ("Oracle", "AmazonRdsForOracle"), "SALES", (1, 2)),),
    is_sink=True,
    folds_upper=True,
    syntax=syntax.ORACLE,
    own_types={**WHOLE_NUMBERS_AS_DECIMALS, "DATE": "TIMESTAMP(0)", "FLOAT": "DECIMAL"},
    empty_is_null=True,
)

_NO_EFFECT = """
    arraysize enablebulkload fetchtswtzastimestamp persistsecurityinfo pooling wireprotocolmode
"""
_KEYS: dict[str, str | None] = {
    **COMMON_KEYS,
    "datasource": "server",
    "sid": "sid",
    "servicename": "serviceName",
    **dict.fromkeys(("encryptionmethod", "em"), "encryptionMethod"),
    **dict.fromkeys(_NO_EFFECT.split()),
}
_NAME = r"[\w.$#-]+"
_EASY_CONNECT = (
    rf"(?i)(?:(?P<protocol>tcps?):)?(?://)?(?P<address>[^/?]+)(?:/(?P<service>{_NAME}))?"
)
_SETTING = r'\(\s*(\w+)\s*=\s*("[^"]*"|[^()]*)'
# Others name wallets, proxies, tokens and files of settings.
_DESCRIPTOR_KEYS = """
    ADDRESS ADDRESS_LIST CONNECT_DATA CONNECT_TIMEOUT DESCRIPTION DESCRIPTION_LIST EXPIRE_TIME
    FAILOVER HOST INSTANCE_NAME LOAD_BALANCE PORT PROTOCOL RETRY_COUNT RETRY_DELAY SDU SECURITY
    SERVER SERVICE_NAME SID SSL_SERVER_CERT_DN SSL_SERVER_DN_MATCH TRANSPORT_CONNECT_TIMEOUT
"""
_WISHES = ("accepted", "rejected", "requested", "required")
_NATIVE = "The driver has TLS, but not Oracle's own encryption."
_SPEED = "A hint about speed."
_TYPES = "Every type is read whole."


class OracleSettings(DatabaseSettings):
    connection_string = connection_string("Host, Port, Sid or ServiceName, User Id and Password.")
    server = text("server", "[tcps://]HOST[:PORT]/SERVICE, or a (DESCRIPTION=…).").optional()
    authentication_type = refused("authenticationType", f"{USE_A_PASSWORD}.", unless=("Basic",))
    username = text("username", "The user to sign in as.").optional()
    password = secret("password", "The password, if no connection string holds it.")
    encryption = choice(
        "encryptionClient", "It is required unless stated, and means TLS.", *_WISHES
    ).optional()
    checksum = choice("cryptoChecksumClient", "If required, it means TLS.", *_WISHES).optional()
    initialization = text("initializationString", "SQL that starts each session.").optional()
    encryption_types = no_effect("encryptionTypesClient", _NATIVE)
    checksum_types = no_effect("cryptoChecksumTypesClient", _NATIVE)
    lob_fetch_size = no_effect("initialLobFetchSize", _SPEED)
    fetch_size = no_effect("fetchSize", _SPEED)
    statement_cache = no_effect("statementCacheSize", _SPEED)
    bulk_load = no_effect("enableBulkLoad", _SPEED)
    older_types = no_effect("supportV1DataTypes", _TYPES)
    drops_zone = no_effect("fetchTswtzAsTimestamp", _TYPES)

    def stated_name(self) -> str | None:
        pairs = self.plain_pairs()
        server = pairs.get("datasource") or self.plain("server")
        found = re.search(rf"(?i)(?:(?:SERVICE_NAME|SID)\s*=\s*|[^/:]/)({_NAME})", server)
        return pairs.get("servicename") or pairs.get("sid") or (found[1] if found else None)

    def target(self) -> Target:
        stated = self.stated(_KEYS)
        server = stated.get("server", "").strip()
        descriptor = server if server.startswith("(") else self._descriptor(server, stated)
        found: dict[str, list[str]] = {}
        for key, value in re.findall(_SETTING, descriptor):
            if key.upper() not in _DESCRIPTOR_KEYS.split():
                raise Unsupported(self.node.place, f"'{key}' in a connect descriptor")
            found.setdefault(key.upper(), []).append(value.strip().strip('"'))
        password = self.usable(stated.get("password"), "password")
        user = self.usable(stated.get("username"), "user name")
        port = found.get("PORT", ["1521"])[0]
        (host, number), *others = (self.address(each, port) for each in found.get("HOST", [""]))
        is_tls = [each.lower() for each in found.get("PROTOCOL", [])] == ["tcps"] * (
            1 + len(others)
        )
        usual = "accepted" if stated.get("encryptionMethod") == "0" else "required"
        if "required" in (self.encryption or usual, self.checksum) and not is_tls:
            raise self.node.error(
                f"The connection must be encrypted. {_NATIVE} Write the server as "
                "tcps://HOST:PORT/SERVICE, or add EncryptionMethod=1 to the connection string. To "
                "do without, set 'encryptionClient' and 'cryptoChecksumClient' to accepted."
            )
        return Target(
            host,
            number,
            (found.get("SERVICE_NAME") or found.get("SID") or [""])[0],
            user,
            password,
            self.seconds(stated, "connectionTimeout"),
            {"descriptor": descriptor, "initialization": self.initialization or ""},
            tuple(other for other, _ in others),
        )

    def _descriptor(self, server: str, stated: dict[str, str]) -> str:
        """The driver would look any other text up in tnsnames.ora, or read options from it."""
        easy = re.fullmatch(_EASY_CONNECT, server)
        service = (easy and easy["service"]) or stated.get("serviceName")
        name = service or stated.get("sid", "")
        if not easy or not re.fullmatch(_NAME, name):
            raise self.node.error(
                "Give the server as HOST:PORT/SERVICE or as a (DESCRIPTION=…), or give a Sid or a "
                "ServiceName in the connection string. No tnsnames.ora is read."
            )
        host, port = self.address(easy["address"], stated.get("port", 1521))
        protocol = self.one_of(stated, "encryptionMethod", {"0": "tcp", "1": "tcps"})
        return (
            f"(DESCRIPTION=(ADDRESS=(PROTOCOL={easy['protocol'] or protocol or 'tcp'})"
            f"(HOST={host})(PORT={port}))"
            f"(CONNECT_DATA=({'SERVICE_NAME' if service else 'SID'}={name})))"
        )


_STRING = (
    "Host=myserver;Port=2484;EncryptionMethod=1;ServiceName=myservice;User Id=myuser;Password="
)

ORACLE = declare(
    FAMILY,
    names=("Oracle", "OnPremisesOracle", "AmazonRdsForOracle"),
    settings=OracleSettings,
    dialect="runner.stores.oracle.dialect:Oracle",
    driver=Driver("oracledb", "oracle"),
    evidence=Evidence.DRIVER_ONLY,
    tried_on="python-oracledb read our settings, and was refused by a closed port.",
    examples={
        1: ("OnPremisesOracle", {"connectionString": _STRING}),
        2: ("Oracle", {"connectionString": _STRING}),
    },
)
STORE_TYPES = [ORACLE]
