"""SQL Server's data types, and how DuckDB holds each.

Times are held as ticks, as in a batch of rows, because no DuckDB type spans the years 1 to 9999
in steps of 100 ns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from runner.rows.columns import Column, LogicalType
from runner.tsql.errors import Refused, SqlError


class Family(Enum):
    NULL = auto()
    BIT = auto()
    INTEGER = auto()
    DECIMAL = auto()
    MONEY = auto()
    FLOAT = auto()
    TEXT = auto()
    BINARY = auto()
    GUID = auto()
    DATE = auto()
    TIME = auto()
    DATETIME = auto()
    OFFSET = auto()


EXACT = {Family.BIT, Family.INTEGER, Family.DECIMAL, Family.MONEY}
NUMBERS = {*EXACT, Family.FLOAT}
TIMES = {Family.DATE, Family.TIME, Family.DATETIME, Family.OFFSET}
MOST_DIGITS = 38

# From the lowest precedence to the highest.
_TYPES: dict[str, tuple[Family, LogicalType, str]] = {
    "null": (Family.NULL, LogicalType.INT32, "INTEGER"),
    "binary": (Family.BINARY, LogicalType.BYTES, "BLOB"),
    "varbinary": (Family.BINARY, LogicalType.BYTES, "BLOB"),
    "char": (Family.TEXT, LogicalType.STRING, "VARCHAR"),
    "varchar": (Family.TEXT, LogicalType.STRING, "VARCHAR"),
    "nchar": (Family.TEXT, LogicalType.STRING, "VARCHAR"),
    "nvarchar": (Family.TEXT, LogicalType.STRING, "VARCHAR"),
    "uniqueidentifier": (Family.GUID, LogicalType.GUID, "VARCHAR"),
    "image": (Family.BINARY, LogicalType.BYTES, "BLOB"),
    "text": (Family.TEXT, LogicalType.STRING, "VARCHAR"),
    "ntext": (Family.TEXT, LogicalType.STRING, "VARCHAR"),
    "bit": (Family.BIT, LogicalType.BOOLEAN, "BOOLEAN"),
    "tinyint": (Family.INTEGER, LogicalType.BYTE, "UTINYINT"),
    "smallint": (Family.INTEGER, LogicalType.INT16, "SMALLINT"),
    "int": (Family.INTEGER, LogicalType.INT32, "INTEGER"),
    "bigint": (Family.INTEGER, LogicalType.INT64, "BIGINT"),
    "smallmoney": (Family.MONEY, LogicalType.DECIMAL, "DECIMAL"),
    "money": (Family.MONEY, LogicalType.DECIMAL, "DECIMAL"),
    "decimal": (Family.DECIMAL, LogicalType.DECIMAL, "DECIMAL"),
    "numeric": (Family.DECIMAL, LogicalType.DECIMAL, "DECIMAL"),
    "real": (Family.FLOAT, LogicalType.SINGLE, "FLOAT"),
    "float": (Family.FLOAT, LogicalType.DOUBLE, "DOUBLE"),
    "time": (Family.TIME, LogicalType.TIME, "BIGINT"),
    "date": (Family.DATE, LogicalType.DATE, "DATE"),
    "smalldatetime": (Family.DATETIME, LogicalType.DATE_TIME, "BIGINT"),
    "datetime": (Family.DATETIME, LogicalType.DATE_TIME, "BIGINT"),
    "datetime2": (Family.DATETIME, LogicalType.DATE_TIME, "BIGINT"),
    "datetimeoffset": (
        Family.OFFSET,
        LogicalType.DATE_TIME_OFFSET,
        'STRUCT(ticks BIGINT, "offset" SMALLINT)',
    ),
}
_PRECEDENCE = {name: rank for rank, name in enumerate(_TYPES)}
_SYNONYMS = {"integer": "int", "dec": "decimal", "character": "char"}
_SIZED = {"char", "varchar", "nchar", "nvarchar", "binary", "varbinary"}
_SCALED = {"time", "datetime2", "datetimeoffset"}
_FIXED_DIGITS = {
    "bit": (1, 0),
    "tinyint": (3, 0),
    "smallint": (5, 0),
    "int": (10, 0),
    "bigint": (19, 0),
    "smallmoney": (10, 4),
    "money": (19, 4),
    "datetime": (0, 3),
}


@dataclass(frozen=True)
class SqlType:
    name: str
    length: int | None = None
    """For text and bytes. None is `max`."""
    precision: int = 0
    scale: int = 0

    @property
    def family(self) -> Family:
        return _TYPES[self.name][0]

    @property
    def precedence(self) -> int:
        return _PRECEDENCE[self.name]

    @property
    def storage(self) -> str:
        storage = _TYPES[self.name][2]
        return f"DECIMAL({self.precision},{self.scale})" if storage == "DECIMAL" else storage

    @property
    def is_unicode(self) -> bool:
        return self.name in ("nchar", "nvarchar", "ntext")

    @property
    def is_padded(self) -> bool:
        return self.name in ("char", "nchar", "binary")

    @property
    def is_old_datetime(self) -> bool:
        return self.name in ("datetime", "smalldatetime")

    @property
    def longest(self) -> int:
        """The greatest length short of `max`."""
        return 4000 if self.is_unicode else 8000

    def __str__(self) -> str:
        if self.name in _SIZED:
            return f"{self.name}({self.length or 'max'})"
        if self.family is Family.DECIMAL:
            return f"{self.name}({self.precision},{self.scale})"
        if self.name in _SCALED:
            return f"{self.name}({self.scale})"
        return "int" if self.family is Family.NULL else self.name

    def column(self, name: str, *, nullable: bool = True, generated: bool = False) -> Column:
        logical = _TYPES[self.name][1]
        is_decimal = logical is LogicalType.DECIMAL
        has_scale = is_decimal or self.family in TIMES - {Family.DATE}
        return Column(
            name,
            logical,
            native_type=str(self),
            precision=self.precision if is_decimal else None,
            scale=self.scale if has_scale else None,
            max_length=self.length,
            nullable=nullable,
            generated=generated,
        )


def is_built_in(name: str) -> bool:
    """Even if the stand-in lacks it. Any other name may be that of a table type."""
    lacking = "xml json sql_variant geography geometry hierarchyid rowversion timestamp"
    return name.lower() in (*_TYPES, *_SYNONYMS, "sysname", *lacking.split())


def declared(name: str, sizes: Sequence[int | None] = (), default_length: int = 1) -> SqlType:
    """The type that is written `name(sizes)`. A size of None is `max`."""
    name = _SYNONYMS.get(name.lower(), name.lower())
    if name == "sysname":
        return SqlType("nvarchar", 128)
    if name not in _TYPES or name == "null":
        raise Refused(f"the data type {name}")
    match list(sizes):
        case [] if name in _SIZED:
            return SqlType(name, default_length)
        case [None] if name in _SIZED and "var" in name:
            return SqlType(name)
        case [int(length)] if name in _SIZED and 1 <= length <= SqlType(name).longest:
            return SqlType(name, length)
        case [] if name in _SCALED:
            return SqlType(name, scale=7)
        case [int(scale)] if name in _SCALED and scale <= 7:
            return SqlType(name, scale=scale)
        case [int(bits)] if name == "float" and 1 <= bits <= 53:
            return SqlType("real" if bits <= 24 else "float")
        case _ if _TYPES[name][0] is Family.DECIMAL and len(sizes) <= 2:
            precision, digits = [*sizes, 0][:2] if sizes else (18, 0)
            if precision and digits is not None and digits <= precision <= MOST_DIGITS:
                return SqlType(name, None, precision, digits)
        case []:
            return SqlType(name, None, *_FIXED_DIGITS.get(name, (0, 0)))
    written = ",".join("max" if size is None else str(size) for size in sizes)
    raise SqlError(f"The size in {name}({written}) is not valid for that type.")


def decimal(precision: int, scale: int) -> SqlType:
    return SqlType("numeric", None, precision, scale)


def string(length: int | None, *, unicode: bool) -> SqlType:
    """A varchar or nvarchar, which is `max` if the length is too great for any other."""
    widest = SqlType("nvarchar" if unicode else "varchar")
    if length is None or length > widest.longest:
        return widest
    return SqlType(widest.name, max(length, 1))


NULL = SqlType("null")
BIT = declared("bit")
INT = declared("int")
BIGINT = declared("bigint")
MONEY = declared("money")
FLOAT = declared("float")
GUID = declared("uniqueidentifier")
DATE = declared("date")
DATETIME = declared("datetime")
DATETIME2 = declared("datetime2")
DATETIMEOFFSET = declared("datetimeoffset")


@dataclass(frozen=True)
class Value:
    """An expression in DuckDB's SQL, with the type that SQL Server would give it."""

    sql: str
    type: SqlType
    constant: str | int | None = None
    """What it is, if it is a literal string or whole number."""

    @property
    def family(self) -> Family:
        return self.type.family
