"""What a database holds: tables with their columns and rules, and objects that are kept as text."""

from dataclasses import dataclass, field
from enum import StrEnum

from factories.definitions.errors import did_you_mean
from runner.tsql.duck import quote
from runner.tsql.errors import SqlError
from runner.tsql.types import SqlType, Value

ROW = "t"
"""The alias of a table in its rules, and in a statement that changes it."""


class Kind(StrEnum):
    PRIMARY_KEY = "PRIMARY KEY constraint"
    UNIQUE = "UNIQUE KEY constraint"
    UNIQUE_INDEX = "unique index"
    INDEX = "index"
    FOREIGN_KEY = "FOREIGN KEY constraint"
    CHECK = "CHECK constraint"
    DEFAULT = "DEFAULT constraint"
    TRIGGER = "trigger"


KEYS = (Kind.PRIMARY_KEY, Kind.UNIQUE, Kind.UNIQUE_INDEX)


@dataclass
class Rule:
    kind: str
    name: str
    columns: list[str] = field(default_factory=list)
    sql: str | None = None
    """A default's value, a check's condition or an index's filter, in DuckDB's SQL."""
    target: str = ""
    """The `key` of the table that a foreign key refers to."""
    target_columns: list[str] = field(default_factory=list)
    acts_on: list[str] = field(default_factory=list)
    """DELETE and UPDATE, where a foreign key would change its own rows to follow. For a
    trigger, the statements that fire it."""
    enforced: bool = True
    written: str | None = None
    """A default as SQL Server's catalog spells it, where that is known."""


@dataclass
class Identity:
    seed: int
    step: int
    last: int | None = None
    reseeded: int | None = None
    """It stands in for the seed, in a table that was reseeded before its first row."""

    @property
    def next(self) -> int:
        if self.last is not None:
            return self.last + self.step
        return self.seed if self.reseeded is None else self.reseeded


@dataclass
class TableColumn:
    name: str
    type: SqlType
    nullable: bool
    identity: Identity | None = None
    computed: str | None = None
    """Its expression in DuckDB's SQL. The values are stored, and renewed after each change."""

    @property
    def sql(self) -> str:
        return quote(storage_name(self.name))

    def of(self, alias: str) -> Value:
        return Value(f"{alias}.{self.sql}", self.type)


def storage_name(column: str) -> str:
    """A column called RowId would hide DuckDB's own, by which a change finds its rows."""
    return f"{column} " if column.lower() == "rowid" else column


def table_key(schema: str, name: str) -> str:
    return ".".join(f"[{part.rstrip(' ').lower().replace(']', ']]')}]" for part in (schema, name))


@dataclass
class Table:
    schema: str
    name: str
    columns: list[TableColumn]
    rules: list[Rule] = field(default_factory=list)
    type_key: str | None = None
    """For a variable of a table type, that type's key."""

    def __str__(self) -> str:
        return self.name if self.is_temporary else f"{self.schema}.{self.name}"

    @property
    def is_temporary(self) -> bool:
        """A table variable is, too."""
        return self.schema.startswith("#")

    @property
    def is_variable(self) -> bool:
        return self.is_temporary and self.name.startswith("@")

    @property
    def key(self) -> str:
        return table_key(self.schema, self.name)

    @property
    def sql(self) -> str:
        return quote(self.key)

    @property
    def identity_column(self) -> TableColumn | None:
        return next((column for column in self.columns if column.identity), None)

    def column(self, name: str) -> TableColumn:
        for column in self.columns:
            if column.name.lower() == name.lower():
                return column
        hint = did_you_mean(name, (column.name for column in self.columns))
        raise SqlError(f"Invalid column name '{name}' in table '{self}'.{hint}")

    def default(self, column: TableColumn) -> str | None:
        defaults = (rule for rule in self.rules if rule.kind == Kind.DEFAULT)
        return next((rule.sql for rule in defaults if rule.columns == [column.name]), None)


class ModuleKind(StrEnum):
    """As `sys.objects` spells them."""

    PROCEDURE = "P"
    VIEW = "V"
    SCALAR_FUNCTION = "FN"
    INLINE_FUNCTION = "IF"
    TABLE_FUNCTION = "TF"
    TABLE_TYPE = "TT"
    ALIAS_TYPE = "AT"
    UNUSABLE_TABLE = "U"
    SYNONYM = "SN"
    SEQUENCE = "SO"

    @property
    def word(self) -> str:
        return self.name.rpartition("_")[2].lower()


@dataclass(frozen=True)
class Module:
    """An object that is kept as text, and read when it is used."""

    schema: str
    name: str
    kind: ModuleKind
    text: str
    """The whole of the statement that made it. For an unusable table, the reason."""

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def key(self) -> str:
        return module_key(self.schema, self.name, self.kind.word == "type")


def module_key(schema: str, name: str, is_type: bool) -> str:
    """A type may have the name of a table or a procedure."""
    return "type " * is_type + table_key(schema, name)
