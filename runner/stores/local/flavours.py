"""How the other databases differ from PostgreSQL, as far as their stand-ins follow them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from runner.stores.dbapi import families, syntax
from runner.stores.dbapi.families import Family
from runner.stores.dbapi.syntax import STANDARD, Syntax

_COMMON_TYPES = {
    **dict.fromkeys(("NVARCHAR", "NCHAR"), "VARCHAR(n)"),
    **dict.fromkeys(("MEDIUMTEXT", "LONGTEXT", "TINYTEXT", "CLOB", "NCLOB"), "TEXT"),
    **dict.fromkeys(("BINARY", "VARBINARY", "BLOB", "MEDIUMBLOB", "LONGBLOB"), "BYTEA"),
    **dict.fromkeys(("TINYBLOB", "RAW", "VARBYTE"), "BYTEA"),
    **dict.fromkeys(("TINYINT", "UTINYINT", "BYTEINT"), "SMALLINT"),
    **dict.fromkeys(("DATETIME", "TIMESTAMPNTZ"), "TIMESTAMP(n)"),
    "TIMESTAMPLTZ": "TIMESTAMPTZ(n)",
}


@dataclass(frozen=True)
class Flavour:
    family: Family
    syntax: Syntax = STANDARD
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


_WHOLE_NUMBERS = dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT"), "DECIMAL(38,0)")
_ALL = (
    Flavour(
        families.MYSQL,
        syntax.MYSQL,
        {
            **dict.fromkeys(("DATETIME", "TIMESTAMPTZ"), "TIMESTAMP(n=0)"),
            **dict.fromkeys(("USMALLINT", "MEDIUMINT", "UMEDIUMINT", "YEAR", "INT"), "INT"),
            **dict.fromkeys(("UINT", "BIGINT"), "BIGINT"),
            "SMALLINT": "SMALLINT",
            "UBIGINT": "DECIMAL(20,0)",
            "DECIMAL": "DECIMAL(n=10,0)",
            "CHAR": "VARCHAR(n)",
            "TIME": "TIME(n=0)",
        },
        ignores_case=True,
        clock_in_seconds=True,
    ),
    Flavour(
        families.ORACLE,
        syntax.ORACLE,
        {**_WHOLE_NUMBERS, "DATE": "TIMESTAMP(0)", "FLOAT": "DECIMAL"},
        empty_is_null=True,
    ),
    Flavour(
        families.SNOWFLAKE,
        syntax.SNOWFLAKE,
        {
            **_WHOLE_NUMBERS,
            "DECIMAL": "DECIMAL(n=38,0)",
            "FLOAT": "DOUBLE PRECISION",
            "CHAR": "VARCHAR(n=1)",
        },
        home="public",
    ),
    Flavour(
        families.REDSHIFT,
        syntax.REDSHIFT,
        {"DECIMAL": "DECIMAL(n=18,0)", "VARCHAR": "VARCHAR(n=256)", "TEXT": "VARCHAR(256)"},
        home="public",
    ),
    Flavour(families.ODBC),
    Flavour(families.DB2, own_types={"DECIMAL": "DECIMAL(n=5,0)"}),
    Flavour(families.HANA, own_types={"SECONDDATE": "TIMESTAMP(0)"}),
    Flavour(families.SYBASE, syntax.TSQL, {"BIT": "BOOLEAN"}, home="dba", ignores_case=True),
    Flavour(
        families.TERADATA,
        own_types={"FLOAT": "DOUBLE PRECISION"},
        ignores_case=True,
    ),
)
FLAVOURS = {each.family.name: each for each in _ALL}
