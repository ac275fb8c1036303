"""SAP HANA."""

from factories.definitions.node import JsonObject
from runner.stores.base import Evidence
from runner.stores.dbapi.families import Family, TableKind
from runner.stores.dbapi.settings import COMMON_KEYS, YES_OR_NO, ServerSettings, Target, declare
from runner.stores.drivers import Driver
from runner.stores.sign_in import connection_string, encrypt_flag

FAMILY = Family(
    "hana",
    "SAP HANA",
    "postgres",
    tables=(TableKind("SAP HANA table", ("SapHana",), "SALES"),),
    folds_upper=True,
    own_types={"SECONDDATE": "TIMESTAMP(0)"},
)

_KEYS: dict[str, str | None] = {
    **COMMON_KEYS,
    "servernode": "server",
    "databasename": "database",
    **dict.fromkeys(("currentschema", "cs"), "schema"),
    "encrypt": "encrypt",
    "sslvalidatecertificate": "sslValidateCertificate",
    "sslhostnameincertificate": "sslHostNameInCertificate",
}


class HanaSettings(ServerSettings):
    name_keys = ("databasename", "database")

    connection_string = connection_string("SERVERNODE, DATABASENAME, UID, PWD and ENCRYPT.")
    encrypt = encrypt_flag()

    def target(self) -> Target:
        stated = self.stated(_KEYS)
        return self.with_password(
            stated,
            30015,
            schema=stated.get("schema", ""),
            encrypt=self.one_of(stated, "encrypt", YES_OR_NO) or "yes",
            validate=self.one_of(stated, "sslValidateCertificate", YES_OR_NO) or "yes",
            certificate_name=stated.get("sslHostNameInCertificate", ""),
        )


_EXAMPLE: JsonObject = {
    "server": "myserver:30015",
    "authenticationType": "Basic",
    "userName": "myuser",
    "password": "",
}

HANA = declare(
    FAMILY,
    names=("SapHana",),
    settings=HanaSettings,
    dialect="runner.stores.hana.dialect:Hana",
    driver=Driver("hdbcli.dbapi", "hana"),
    evidence=Evidence.DRIVER_ONLY,
    tried_on="hdbcli took our settings, and was refused by a closed port.",
    examples={1: ("SapHana", _EXAMPLE), 2: ("SapHana", _EXAMPLE)},
)
STORE_TYPES = [HANA]
