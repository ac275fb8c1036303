"""Sybase, which in ADF means SQL Anywhere."""

from factories.definitions.fields import text
from factories.definitions.node import JsonObject
from runner.stores.base import Evidence
from runner.stores.dbapi import syntax
from runner.stores.dbapi.families import Family, TableKind
from runner.stores.dbapi.settings import ServerSettings, Target, declare
from runner.stores.drivers import Driver
from runner.stores.sign_in import encrypt_flag

FAMILY = Family(
    "sybase",
    "Sybase",
    "tsql",
    tables=(TableKind("Sybase table", ("Sybase",)),),
    syntax=syntax.TSQL,
    own_types={"BIT": "BOOLEAN"},
    home="dba",
    ignores_case=True,
)


class SybaseSettings(ServerSettings):
    schema = text("schema", "The owner of a table that is named without one.").optional()
    encrypt = encrypt_flag()

    def target(self) -> Target:
        target = self.with_password(self.stated({}), 2638, schema=self.schema or "")
        if self.encrypt is not False:
            raise self.node.error(
                "FreeTDS has no TLS for Sybase. To send the password and the rows in clear, set "
                "'encrypt' to false. Or use ODBC, with SAP's own driver."
            )
        return target


_EXAMPLE: JsonObject = {
    "server": "myserver",
    "database": "mydatabase",
    "authenticationType": "Basic",
    "username": "myuser",
    "password": "",
}

SYBASE = declare(
    FAMILY,
    names=("Sybase", "OnPremisesSybase"),
    settings=SybaseSettings,
    dialect="runner.stores.sybase.dialect:Sybase",
    driver=Driver("pyodbc", "odbc"),
    evidence=Evidence.DRIVER_ONLY,
    tried_on="FreeTDS read our settings, and was refused by a closed port. It must be installed.",
    examples={1: ("OnPremisesSybase", _EXAMPLE), 2: ("Sybase", _EXAMPLE)},
)
STORE_TYPES = [SYBASE]
