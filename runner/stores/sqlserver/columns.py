"""SQL Server's types as logical types."""

from dataclasses import dataclass, replace

from runner.rows.columns import Column, LogicalType

_CLR_TYPES = ("geography", "geometry", "hierarchyid")
_LOGICAL = {
    "bit": LogicalType.BOOLEAN,
    "tinyint": LogicalType.BYTE,
    "smallint": LogicalType.INT16,
    "int": LogicalType.INT32,
    "bigint": LogicalType.INT64,
    "real": LogicalType.SINGLE,
    "float": LogicalType.DOUBLE,
    "uniqueidentifier": LogicalType.GUID,
    "date": LogicalType.DATE,
    "time": LogicalType.TIME,
    "datetimeoffset": LogicalType.DATE_TIME_OFFSET,
    **dict.fromkeys(("decimal", "numeric", "money", "smallmoney"), LogicalType.DECIMAL),
    **dict.fromkeys(("datetime", "datetime2", "smalldatetime"), LogicalType.DATE_TIME),
    **dict.fromkeys(("binary", "varbinary", "image", "timestamp", *_CLR_TYPES), LogicalType.BYTES),
}


@dataclass(frozen=True)
class ServerColumn:
    column: Column
    base_type: str
    collation: str | None = None
    is_identity: bool = False

    @property
    def read_as_text(self) -> bool:
        """The driver drops the seventh digit of a datetime2, and the offset of a datetimeoffset."""
        return self.base_type == "datetimeoffset" or (
            self.base_type == "datetime2" and self.column.scale == 7
        )

    @property
    def is_clr(self) -> bool:
        return self.base_type in _CLR_TYPES

    @property
    def code_page(self) -> str | None:
        """The collation of a column that cannot hold every character."""
        return self.collation if self.base_type in ("char", "varchar", "text") else None


def server_column(
    name: str,
    base_type: str,
    size: int,
    precision: int,
    scale: int,
    nullable: bool,
    collation: str | None = None,
    is_identity: bool = False,
    has_default: bool = False,
) -> ServerColumn:
    """From a row of sys.columns, whose `size` is in bytes and is -1 for `max`."""
    column = Column(
        name,
        _LOGICAL.get(base_type, LogicalType.STRING),
        base_type,
        nullable=bool(nullable),
        generated=bool(is_identity or has_default or base_type == "timestamp"),
    )
    match base_type:
        case "char" | "varchar" | "nchar" | "nvarchar" | "binary" | "varbinary":
            length = None if size < 0 else size // 2 if base_type[0] == "n" else size
            native = f"{base_type}({length or 'max'})"
            column = replace(column, native_type=native, max_length=length)
        case "decimal" | "numeric":
            native = f"{base_type}({precision},{scale})"
            column = replace(column, native_type=native, precision=precision, scale=scale)
        case "money" | "smallmoney":
            column = replace(column, precision=precision, scale=scale)
        case "time" | "datetime2" | "datetimeoffset":
            column = replace(column, native_type=f"{base_type}({scale})", scale=scale)
        case "datetime" | "smalldatetime":
            column = replace(column, scale=scale)
    return ServerColumn(column, base_type, collation, bool(is_identity))
