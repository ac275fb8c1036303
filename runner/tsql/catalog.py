"""The tables and procedures as SQL Server would know them, kept in the database beside their rows.

DuckDB holds only columns of values. Types, keys and identities live here, so they change in
the same transaction as the rows.
"""

import difflib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from factories.definitions.errors import did_you_mean
from runner.tsql.duck import Cursor, quote
from runner.tsql.errors import MissingTable, Refused, SqlError
from runner.tsql.types import SqlType, Value

DEFAULT_SCHEMA = "dbo"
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
    """DELETE and UPDATE, where a foreign key would change its own rows to follow."""
    enforced: bool = True


@dataclass
class Identity:
    seed: int
    step: int
    last: int | None = None

    @property
    def next(self) -> int:
        return self.seed if self.last is None else self.last + self.step


@dataclass
class TableColumn:
    name: str
    type: SqlType
    nullable: bool
    identity: Identity | None = None

    def of(self, alias: str) -> Value:
        return Value(f"{alias}.{quote(self.name)}", self.type)


def table_key(schema: str, name: str) -> str:
    return ".".join(f"[{part.rstrip(' ').lower().replace(']', ']]')}]" for part in (schema, name))


@dataclass
class Table:
    schema: str
    name: str
    columns: list[TableColumn]
    rules: list[Rule] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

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


@dataclass(frozen=True)
class StoredProcedure:
    schema: str
    name: str
    text: str
    """The whole of the statement that made it."""

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def key(self) -> str:
        return table_key(self.schema, self.name)


class Catalog:
    def __init__(self, cursor: Cursor, database: str) -> None:
        self.cursor = cursor
        self.database_names = {database.casefold()}

    def create(self) -> None:
        self.cursor.run("CREATE TABLE headrace_tables (key VARCHAR, definition VARCHAR)")
        self.cursor.run("CREATE TABLE headrace_schemas (name VARCHAR)")
        self.add_schema(DEFAULT_SCHEMA)

    def schema(self, name: str) -> str | None:
        """Its name as it was created."""
        known = (each for (each,) in self.cursor.rows("SELECT name FROM headrace_schemas"))
        return next((each for each in known if each.lower() == name.lower()), None)

    def add_schema(self, name: str) -> None:
        self.cursor.run("INSERT INTO headrace_schemas VALUES (?)", [name])

    def remove_schema(self, name: str) -> None:
        self.cursor.run("DELETE FROM headrace_schemas WHERE name = ?", [name])

    def tables(self) -> list[Table]:
        rows = self.cursor.rows("SELECT definition FROM headrace_tables")
        tables = [_decode(definition) for (definition,) in rows]
        return sorted(tables, key=lambda table: (table.schema.lower(), table.name.lower()))

    def split(self, name: Sequence[str]) -> tuple[str, str]:
        """The schema and the table, from a name of one to three parts."""
        *database, schema, table = ("", *name)
        if table.startswith("#"):
            raise Refused(f"temporary tables, such as {table}")
        if schema.lower() in ("sys", "information_schema"):
            raise Refused(f"the system view {schema}.{table}")
        if len(name) > 3 or (len(name) == 3 and database[1].casefold() not in self.database_names):
            raise Refused(f"a name in another database, such as {'.'.join(name)}")
        return schema or DEFAULT_SCHEMA, table

    def by_key(self, key: str) -> Table | None:
        row = self.cursor.row("SELECT definition FROM headrace_tables WHERE key = ?", [key])
        return _decode(row[0]) if row else None

    def find(self, name: Sequence[str]) -> Table | None:
        return self.by_key(table_key(*self.split(name)))

    def get(self, name: Sequence[str]) -> Table:
        if table := self.find(name):
            return table
        tables = {table.name.casefold(): table for table in self.tables()}
        near = difflib.get_close_matches(name[-1].casefold(), tables, n=1, cutoff=0.75)
        hint = f" Did you mean '{tables[near[0]]}'?" if near else ""
        raise MissingTable(f"Invalid object name '{'.'.join(name)}'.{hint}")

    def add(self, table: Table) -> None:
        columns = ", ".join(f"{quote(each.name)} {each.type.storage}" for each in table.columns)
        self.cursor.run(f"CREATE TABLE {table.sql} ({columns})")
        self.cursor.run("INSERT INTO headrace_tables VALUES (?, ?)", [table.key, _encode(table)])

    def save(self, table: Table) -> None:
        self.cursor.run(
            "UPDATE headrace_tables SET definition = ? WHERE key = ?", [_encode(table), table.key]
        )

    def remove(self, table: Table) -> None:
        self.cursor.run(f"DROP TABLE {table.sql}")
        self.cursor.run("DELETE FROM headrace_tables WHERE key = ?", [table.key])

    def procedures(self, key: str | None = None) -> list[StoredProcedure]:
        """All, or the one with that key."""
        # Their table is made with the first of them.
        listed = "SELECT 1 FROM duckdb_tables() WHERE table_name = 'headrace_procedures'"
        if not self.cursor.row(listed):
            return []
        rows = self.cursor.rows(
            "SELECT schema, name, text FROM headrace_procedures WHERE key = coalesce(?, key)", [key]
        )
        return [StoredProcedure(*row) for row in rows]

    def procedure(self, name: Sequence[str]) -> StoredProcedure | None:
        return next(iter(self.procedures(table_key(*self.split(name)))), None)

    def save_procedure(self, procedure: StoredProcedure) -> None:
        self.cursor.run(
            "CREATE TABLE IF NOT EXISTS headrace_procedures "
            "(key VARCHAR, schema VARCHAR, name VARCHAR, text VARCHAR)"
        )
        self.remove_procedure(procedure)
        self.cursor.run(
            "INSERT INTO headrace_procedures VALUES (?, ?, ?, ?)",
            [procedure.key, procedure.schema, procedure.name, procedure.text],
        )

    def remove_procedure(self, procedure: StoredProcedure) -> None:
        self.cursor.run("DELETE FROM headrace_procedures WHERE key = ?", [procedure.key])

    def references_to(self, table: Table) -> list[tuple[Table, Rule]]:
        return [
            (child, rule)
            for child in self.tables()
            for rule in child.rules
            if rule.target == table.key
        ]


def _encode(table: Table) -> str:
    return json.dumps(asdict(table))


def _decode(definition: str) -> Table:
    table = json.loads(definition)
    columns = [
        TableColumn(
            column["name"],
            SqlType(**column["type"]),
            column["nullable"],
            Identity(**column["identity"]) if column["identity"] else None,
        )
        for column in table["columns"]
    ]
    return Table(table["schema"], table["name"], columns, [Rule(**rule) for rule in table["rules"]])
