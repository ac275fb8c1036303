"""Teradata."""

from factories.definitions.fields import integer, no_effect, text
from factories.definitions.node import JsonObject
from runner.stores.base import Evidence
from runner.stores.dbapi.families import Family, TableKind
from runner.stores.dbapi.settings import COMMON_KEYS, ServerSettings, Target, declare
from runner.stores.drivers import Driver
from runner.stores.sign_in import connection_string

FAMILY = Family(
    "teradata",
    "Teradata",
    "teradata",
    tables=(TableKind("Teradata table", ("Teradata",), "sales", has_databases=True),),
    own_types={"FLOAT": "DOUBLE PRECISION"},
    ignores_case=True,
)

_KEYS: dict[str, str | None] = {
    **COMMON_KEYS,
    "dbcname": "server",
    "defaultdatabase": "database",
    "tdmstportnumber": "port",
    "httpsportnumber": "httpsPortNumber",
    "sslmode": "sslMode",
    **dict.fromkeys(("mechanismname", "authentication"), "mechanism"),
    **dict.fromkeys(("usedataencryption", "characterset", "maxrespsize")),
}
_SSL_MODES = {
    each: each.upper()
    for each in ("Disable", "Allow", "Prefer", "Require", "Verify-CA", "Verify-Full")
}


class TeradataSettings(ServerSettings):
    name_keys = ("database", "defaultdatabase")

    connection_string = connection_string("DBCName, Uid, Pwd, MechanismName and SslMode.")
    port = ServerSettings.port.also("portNumber")
    https_port = integer("httpsPortNumber", "For TLS: 443 unless stated.", most=65535).optional()
    ssl_mode = text("sslMode", f"{', '.join(_SSL_MODES)} (default).").optional()
    encrypts = no_effect("useDataEncryption", "Without TLS, Teradata's own is always on.")
    character_set = no_effect("characterSet", "Text travels as UTF-8.")
    response_size = no_effect("maxRespSize", "The driver chooses it.")

    def target(self) -> Target:
        stated = self.stated(_KEYS)
        return self.with_password(
            stated,
            1025,
            https_port=str(self.stated_node("port", stated.get("httpsPortNumber", 443)).integer()),
            sslmode=self.one_of(stated, "sslMode", _SSL_MODES) or "VERIFY-FULL",
            # The others would sign in with this machine's own tickets, or open a browser.
            logmech=self.one_of(stated, "mechanism", {"TD2": "TD2", "LDAP": "LDAP"}) or "TD2",
        )


_EXAMPLE: JsonObject = {
    "server": "myserver",
    "authenticationType": "Basic",
    "username": "myuser",
    "password": "",
}

TERADATA = declare(
    FAMILY,
    names=("Teradata", "OnPremisesTeradata"),
    settings=TeradataSettings,
    dialect="runner.stores.teradata.dialect:Teradata",
    driver=Driver("teradatasql", "teradata"),
    evidence=Evidence.DRIVER_ONLY,
    tried_on="teradatasql took our settings, and was refused by a closed port.",
    examples={1: ("OnPremisesTeradata", _EXAMPLE), 2: ("Teradata", _EXAMPLE)},
)
STORE_TYPES = [TERADATA]
