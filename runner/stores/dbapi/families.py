"""What is true of a kind of database on a real server and on its stand-in alike."""

from typing import NamedTuple

from runner.errors import Failure


class Family(NamedTuple):
    name: str
    label: str
    sql_dialect: str
    """sqlglot's name for its SQL or, if it has none, for the nearest."""
    is_sink: bool = False
    folds_upper: bool = False
    """Whether a name without quotes means its upper-case form."""

    def require_sink(self, linked_service: str) -> None:
        if not self.is_sink:
            raise Failure(
                "UnsupportedFeature",
                f"Linked service '{linked_service}': Headrace only reads {self.label}, so a copy "
                "cannot write to it.",
            )


MYSQL = Family("mysql", "MySQL", "mysql", is_sink=True)
ORACLE = Family("oracle", "Oracle", "oracle", is_sink=True, folds_upper=True)
ODBC = Family("odbc", "ODBC", "postgres", is_sink=True)
SNOWFLAKE = Family("snowflake", "Snowflake", "snowflake", is_sink=True, folds_upper=True)
REDSHIFT = Family("redshift", "Amazon Redshift", "redshift")
DB2 = Family("db2", "Db2", "postgres", folds_upper=True)
HANA = Family("hana", "SAP HANA", "postgres", folds_upper=True)
SYBASE = Family("sybase", "Sybase", "tsql")
TERADATA = Family("teradata", "Teradata", "teradata")

FAMILIES = {
    each.name: each
    for each in (MYSQL, ORACLE, ODBC, SNOWFLAKE, REDSHIFT, DB2, HANA, SYBASE, TERADATA)
}
