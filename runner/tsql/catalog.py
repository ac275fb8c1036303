"""The tables and procedures as SQL Server would know them, kept in the database beside their rows.

DuckDB holds only columns of values. Types, keys and identities live here, so they change in
the same transaction as the rows.
"""

import difflib
import itertools
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from runner.tsql.duck import Cursor
from runner.tsql.errors import MissingTable, Refused, SqlError, UnusableTable
from runner.tsql.schema import (
    ROW,
    Identity,
    Module,
    ModuleKind,
    Rule,
    Table,
    TableColumn,
    module_key,
    table_key,
)
from runner.tsql.types import SqlType

DEFAULT_SCHEMA = "dbo"
_level_numbers = itertools.count(1)


@dataclass
class Level:
    """A session or a call. Its temporary tables are in a schema of its own, and end with it."""

    schema: str = field(default_factory=lambda: f"#{next(_level_numbers)}")
    variables: dict[str, str] = field(default_factory=dict)
    """The key of each table variable that it can see, by its name in lower case."""
    procedures: dict[str, Module] = field(default_factory=dict)
    """Those that are temporary, likewise. They belong to the session, whichever call made them."""


class Catalog:
    def __init__(self, cursor: Cursor, database: str) -> None:
        self.cursor = cursor
        self.database = database
        self.database_names = {database.casefold()}
        self.levels = [Level()]
        self.made: list[str] = []
        """The name of each object that it has created, in lower case."""
        self.changed_variables: set[str] = set()
        """The keys of table variables, for whoever must carry their rows over a rollback."""
        self.is_lost = False
        """Whether DuckDB has dropped a transaction that SQL Server would still have open."""

    def fork(self) -> "Catalog":
        """For another session on the same cursor."""
        other = Catalog(self.cursor, self.database)
        other.database_names, other.made = self.database_names, self.made
        return other

    def create(self) -> None:
        self.cursor.run("CREATE TABLE headrace_tables (key VARCHAR, definition VARCHAR)")
        self.cursor.run("CREATE TABLE headrace_schemas (name VARCHAR)")
        self.add_schema(DEFAULT_SCHEMA)

    def schemas(self) -> list[str]:
        return [each for (each,) in self.cursor.rows("SELECT name FROM headrace_schemas")]

    def schema(self, name: str) -> str | None:
        """Its name as it was created."""
        return next((each for each in self.schemas() if each.lower() == name.lower()), None)

    def home(self, name: Sequence[str]) -> tuple[str, str]:
        """The schema and the name of an object that is about to be made."""
        if name[-1].startswith("#") and not name[-1].startswith("##"):
            return self.levels[-1].schema, name[-1]
        written, own = self.split(name)
        if schema := self.schema(written):
            return schema, own
        raise SqlError(f'The specified schema name "{written}" does not exist.', awaits=written)

    def add_schema(self, name: str) -> None:
        if name.startswith("#"):
            raise Refused(f"a schema with a name such as {name}")
        self.cursor.run("INSERT INTO headrace_schemas VALUES (?)", [name])
        self.made.append(name.lower())

    def remove_schema(self, name: str) -> None:
        self.cursor.run("DELETE FROM headrace_schemas WHERE name = ?", [name])

    def tables(self) -> list[Table]:
        self._require_transaction()
        rows = self.cursor.rows("SELECT definition FROM headrace_tables")
        tables = [_decode(definition) for (definition,) in rows]
        return sorted(tables, key=lambda table: (table.schema.lower(), table.name.lower()))

    def split(self, name: Sequence[str]) -> tuple[str, str]:
        """The schema and the table, from a name of one to three parts."""
        *database, schema, table = ("", *name)
        if table.startswith("##"):
            raise Refused(f"global temporary tables, such as {table}")
        if table.startswith("#"):
            return self.levels[-1].schema, table
        if schema.lower() in ("sys", "information_schema"):
            raise Refused(f"the system view {schema}.{table}")
        if len(name) > 3 or (len(name) == 3 and database[1].casefold() not in self.database_names):
            raise Refused(f"a name in another database, such as {'.'.join(name)}")
        return schema or DEFAULT_SCHEMA, table

    def by_key(self, key: str) -> Table | None:
        if key.startswith("[#"):
            table = _decode(self.cursor.temporary[key]) if key in self.cursor.temporary else None
            if not (table and table.is_variable):
                self._require_transaction()
            return table
        self._require_transaction()
        row = self.cursor.row("SELECT definition FROM headrace_tables WHERE key = ?", [key])
        return _decode(row[0]) if row else None

    def _require_transaction(self) -> None:
        if self.is_lost:
            raise Refused(
                "work on tables in a transaction in which a statement has failed",
                "Put ROLLBACK first in the CATCH block.",
            )

    def find(self, name: Sequence[str]) -> Table | None:
        if len(name) == 1 and (key := self.levels[-1].variables.get(name[0].lower())):
            return self.by_key(key)
        schema, own = self.split(name)
        if not own.startswith("#"):
            return self.by_key(table_key(schema, own))
        found = (self.by_key(table_key(level.schema, own)) for level in reversed(self.levels))
        return next(filter(None, found), None)

    def get(self, name: Sequence[str]) -> Table:
        if table := self.find(name):
            return table
        raise self.absence(name)

    def absence(self, name: Sequence[str]) -> SqlError:
        if module := self.module(name):
            if module.kind is ModuleKind.UNUSABLE_TABLE:
                return UnusableTable(str(module), module.text)
            return Refused(f"this use of the {module.kind.word} {module}")
        tables = {table.name.casefold(): table for table in self.tables()}
        near = difflib.get_close_matches(name[-1].casefold(), tables, n=1, cutoff=0.75)
        hint = f" Did you mean '{tables[near[0]]}'?" if near else ""
        return MissingTable(f"Invalid object name '{'.'.join(name)}'.{hint}", awaits=name[-1])

    def add(self, table: Table) -> None:
        columns = ", ".join(f"{each.sql} {each.type.storage}" for each in table.columns)
        self.made.append(table.name.lower())
        if table.is_temporary:
            self.cursor.run(f"CREATE OR REPLACE TEMPORARY TABLE {table.sql} ({columns})")
            self.save(table)
            return
        self.cursor.run(f"CREATE TABLE {table.sql} ({columns})")
        self.cursor.run("INSERT INTO headrace_tables VALUES (?, ?)", [table.key, _encode(table)])

    def save(self, table: Table) -> None:
        if table.is_temporary:
            self.cursor.temporary[table.key] = _encode(table)
            self.note_change(table)
            return
        self.cursor.run(
            "UPDATE headrace_tables SET definition = ? WHERE key = ?", [_encode(table), table.key]
        )

    def note_change(self, table: Table) -> None:
        if table.is_variable:
            self.changed_variables.add(table.key)

    def reshape(self, table: Table, values: Sequence[str]) -> None:
        """Give a table its new columns, each filled by SQL on the old row.

        It is made anew, as DuckDB cannot commit a change of rows that an ALTER TABLE follows.
        """
        row = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(values))
        self.cursor.run(
            f"CREATE TEMPORARY TABLE headrace_reshaped AS SELECT {row} FROM {table.sql} AS {ROW}"
        )
        self.remove(table)
        self.add(table)
        self.cursor.run(f"INSERT INTO {table.sql} FROM headrace_reshaped")
        self.cursor.run("DROP TABLE headrace_reshaped")

    def remove(self, table: Table) -> None:
        self.cursor.run(f"DROP TABLE {table.sql}")
        if table.is_temporary:
            del self.cursor.temporary[table.key]
        else:
            self.cursor.run("DELETE FROM headrace_tables WHERE key = ?", [table.key])

    def clear(self, level: Level) -> None:
        for table in list(map(_decode, self.cursor.temporary.values())):
            if table.schema == level.schema:
                self.remove(table)

    def modules(self, key: str | None = None) -> list[Module]:
        """All, or the one with that key."""
        # Their table is made with the first of them.
        listed = "SELECT 1 FROM duckdb_tables() WHERE table_name = 'headrace_modules'"
        if not self.cursor.row(listed):
            return []
        rows = self.cursor.rows(
            "SELECT schema, name, kind, text FROM headrace_modules WHERE key = coalesce(?, key) "
            "ORDER BY key",
            [key],
        )
        return [Module(schema, name, ModuleKind(kind), text) for schema, name, kind, text in rows]

    def module(self, name: Sequence[str], *, is_type: bool = False) -> Module | None:
        if name[-1].startswith("#"):
            return self.levels[0].procedures.get(name[-1].lower())
        return next(iter(self.modules(module_key(*self.split(name), is_type))), None)

    def save_module(self, module: Module) -> None:
        if module.name.startswith("#"):
            self.levels[0].procedures[module.name.lower()] = module
            return
        self.cursor.run(
            "CREATE TABLE IF NOT EXISTS headrace_modules "
            "(key VARCHAR, schema VARCHAR, name VARCHAR, kind VARCHAR, text VARCHAR)"
        )
        self.remove_module(module)
        self.cursor.run(
            "INSERT INTO headrace_modules VALUES (?, ?, ?, ?, ?)",
            [module.key, module.schema, module.name, module.kind.value, module.text],
        )
        self.made.append(module.name.lower())

    def remove_module(self, module: Module) -> None:
        if module.name.startswith("#"):
            del self.levels[0].procedures[module.name.lower()]
            return
        self.cursor.run("DELETE FROM headrace_modules WHERE key = ?", [module.key])

    def references_to(self, table: Table) -> list[tuple[Table, Rule]]:
        return [
            (child, rule)
            for child in ([] if table.is_temporary else self.tables())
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
            column.get("computed"),
        )
        for column in table["columns"]
    ]
    rules = [Rule(**rule) for rule in table["rules"]]
    return Table(table["schema"], table["name"], columns, rules, table.get("type_key"))
