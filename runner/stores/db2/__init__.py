"""IBM Db2."""

from factories.definitions.errors import Unsupported
from factories.definitions.fields import text
from factories.definitions.node import JsonObject
from runner.stores.base import Evidence
from runner.stores.dbapi.families import Family, TableKind
from runner.stores.dbapi.settings import (
    COMMON_KEYS,
    USE_A_PASSWORD,
    ServerSettings,
    Target,
    declare,
)
from runner.stores.drivers import Driver
from runner.stores.sign_in import connection_string, encrypt_flag

FAMILY = Family(
    "db2",
    "Db2",
    "postgres",
    tables=(TableKind("Db2 table", ("Db2",), "SALES"),),
    folds_upper=True,
    own_types={"DECIMAL": "DECIMAL(n=5,0)"},
)

_KEYS: dict[str, str | None] = {
    **COMMON_KEYS,
    "authenticationtype": "authentication",
    "packagecollection": "packageCollection",
    "certificatecommonname": "certificateCommonName",
}


class Db2Settings(ServerSettings):
    connection_string = connection_string("Server, Database, Username and Password.")
    schema = text("schema", "Where a table with no schema is looked for.").optional()
    packages = text("packageCollection", "Where the driver's packages are bound.").optional()
    certificate_name = text("certificateCommonName", "It must be the server's name.").optional()
    encrypt = encrypt_flag()

    def target(self) -> Target:
        stated = self.stated(_KEYS)
        if (way := stated.get("authentication", "Basic")).lower() != "basic":
            raise self.lacks(way, USE_A_PASSWORD)
        certificate_name = stated.get("certificateCommonName", "")
        target = self.with_password(
            stated,
            50000,
            schema=stated.get("schema", ""),
            packages=stated.get("packageCollection", ""),
            tls="" if self.encrypt is False else "yes",
        )
        if certificate_name.lower() not in ("", target.host.lower()):
            advice = "Name the server as its certificate does."
            raise Unsupported(self.node.place, "a 'certificateCommonName' of another host", advice)
        if certificate_name and self.encrypt is False:
            raise self.node.error("'certificateCommonName' asks for TLS, and 'encrypt' is false.")
        if not target.database:
            raise self.node.error("Db2 needs a 'database'.")
        values = (target.database, target.user, target.password, *target.options.values())
        if any(";" in each for each in values):
            raise self.node.error("Db2's driver takes no semicolon in a name or a password.")
        return target


_EXAMPLE: JsonObject = {
    "server": "myserver:50000",
    "database": "mydatabase",
    "authenticationType": "Basic",
    "username": "myuser",
    "password": "",
}

DB2 = declare(
    FAMILY,
    names=("Db2", "OnPremisesDb2"),
    settings=Db2Settings,
    dialect="runner.stores.db2.dialect:Db2",
    driver=Driver("ibm_db_dbi", "db2"),
    evidence=Evidence.DRIVER_ONLY,
    tried_on="Written from the source of ibm_db 3.4, which has no build for Arm and was never run.",
    examples={1: ("OnPremisesDb2", _EXAMPLE), 2: ("Db2", _EXAMPLE)},
)
STORE_TYPES = [DB2]
