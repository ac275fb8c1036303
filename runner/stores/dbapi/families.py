"""What is true of a kind of database on a real server and on its stand-in alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from factories.definitions.resources import AdfVersion
from runner.errors import Failure
from runner.stores.dbapi.syntax import STANDARD, Syntax

FAMILY_NAMES = (
    *("mysql", "oracle", "snowflake", "odbc", "redshift"),
    *("db2", "hana", "sybase", "teradata"),
)
"""Each is a package in `runner.stores`, which has a `FAMILY` and its `STORE_TYPES`."""

_COMMON_TYPES = {
    **dict.fromkeys(("NVARCHAR", "NCHAR"), "VARCHAR(n)"),
    **dict.fromkeys(("MEDIUMTEXT", "LONGTEXT", "TINYTEXT", "CLOB", "NCLOB"), "TEXT"),
    **dict.fromkeys(("BINARY", "VARBINARY", "BLOB", "MEDIUMBLOB", "LONGBLOB"), "BYTEA"),
    **dict.fromkeys(("TINYBLOB", "RAW", "VARBYTE"), "BYTEA"),
    **dict.fromkeys(("TINYINT", "UTINYINT", "BYTEINT"), "SMALLINT"),
    **dict.fromkeys(("DATETIME", "TIMESTAMPNTZ"), "TIMESTAMP(n)"),
    "TIMESTAMPLTZ": "TIMESTAMPTZ(n)",
}
WHOLE_NUMBERS_AS_DECIMALS = dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT"), "DECIMAL(38,0)")


class TableKind(NamedTuple):
    """A dataset type. ADF names it, its source and its sink by a stem, as in `OracleTable`."""

    label: str
    stems: tuple[str, ...]
    schema: str = ""
    """For its example. With none, Azure takes only a `tableName`."""
    versions: tuple[AdfVersion, ...] = (2,)
    has_databases: bool = False
    """Its key for the schema is `database`."""


@dataclass(frozen=True)
class Family:
    name: str
    label: str
    sql_dialect: str
    """sqlglot's name for its SQL or, if it has none, for the nearest."""
    tables: tuple[TableKind, ...]
    is_sink: bool = False
    folds_upper: bool = False
    """Whether a name without quotes means its upper-case form."""
    syntax: Syntax = STANDARD

    # How it differs from PostgreSQL, as far as its stand-in follows it.
    own_types: Mapping[str, str] = field(default_factory=dict)
    """PostgreSQL's type for sqlglot's name. `(n)` keeps the sizes, and `(n=0)` has a default."""
    home: str = ""
    """The schema that a name without one is in, if it is not called after the database."""
    ignores_case: bool = False
    """When it compares text."""
    empty_is_null: bool = False
    clock_in_seconds: bool = False
    """Whether CURRENT_TIMESTAMP has no fraction and no zone."""

    @property
    def types(self) -> dict[str, str]:
        return {**_COMMON_TYPES, **self.own_types}

    def require_sink(self, linked_service: str) -> None:
        if not self.is_sink:
            raise Failure(
                "UnsupportedFeature",
                f"Linked service '{linked_service}': Headrace only reads {self.label}, so a copy "
                "cannot write to it.",
            )


def package_of(name: str) -> ModuleType:
    return import_module(f"runner.stores.{name}")


def family_named(name: str) -> Family:
    family: Family = package_of(name).FAMILY
    return family


def database_stems(*, only_sinks: bool = False) -> list[str]:
    families = (each for each in map(family_named, FAMILY_NAMES) if each.is_sink or not only_sinks)
    return [stem for each in families for table in each.tables for stem in table.stems]
