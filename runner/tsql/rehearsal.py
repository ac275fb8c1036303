"""Translating a procedure without running it, so that a refusal comes before any change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from runner.tsql import ddl, dml, grammar, merging, modules, procedures, statements
from runner.tsql.casts import as_text
from runner.tsql.catalog import Catalog, Level
from runner.tsql.compiler import Compiler
from runner.tsql.errors import Refused, SqlError
from runner.tsql.frames import Frame
from runner.tsql.schema import Module, Table
from runner.tsql.scope import Scope


class _Foreseen(Catalog):
    """The tables as the statements so far would leave them. The database is only read."""

    def __init__(self, real: Catalog) -> None:
        super().__init__(real.cursor, real.database)
        self.database_names = real.database_names
        self.levels = list(real.levels)
        self._changed: dict[str, Table | None] = {}

    def by_key(self, key: str) -> Table | None:
        return self._changed[key] if key in self._changed else super().by_key(key)

    def add(self, table: Table) -> None:
        self._changed[table.key] = table

    save = add

    def reshape(self, table: Table, values: Sequence[str]) -> None:
        self.add(table)

    def remove_module(self, module: Module) -> None:
        """An unusable table stays, and so refuses a procedure that would make it anew."""

    def remove(self, table: Table) -> None:
        self._changed[table.key] = None


class Rehearsal:
    """Every branch is tried, and every procedure that could be called."""

    def __init__(self, catalog: Catalog, call_line: int) -> None:
        self._catalog = _Foreseen(catalog)
        self._call_line = call_line
        self._seen: set[Module] = set()
        self._identity_insert: str | None = None

    def procedure(self, stored: Module) -> None:
        if stored in self._seen:
            return
        self._seen.add(stored)
        frame = Frame(procedure=str(stored), call_line=self._call_line)
        self._catalog.levels.append(level := Level())
        with _only_refusals(frame, 1):
            body = modules.read(grammar.parse_procedure, stored.text).body
            frame.declare(body.variables)
            for name, definition in body.tables.items():
                self._declare(name, definition, level)
            for statement in statements.walk(body.statements):
                with _only_refusals(frame, statement.line):
                    self._translate(statement, frame)
        self._catalog.levels.pop()

    def _declare(
        self, name: str, definition: statements.CreateTable | statements.Name, level: Level
    ) -> None:
        if not isinstance(definition, statements.CreateTable):
            _, definition = modules.table_type(self._catalog, definition)
        ddl.declare_table(
            self._catalog, name, replace(definition, rules=_unchecked(definition)), level
        )

    def _translate(self, statement: statements.Statement, frame: Frame) -> None:
        catalog, compiler = self._catalog, Compiler(self._catalog, frame)
        match statement:
            case statements.Query() | statements.Accumulate():
                compiler.relation(statement.tree, Scope())
            case statements.AssignFromQuery():
                rows = compiler.relation(statement.tree, Scope())
                list(map(frame.fitted, statement.names, rows.values("q")))
            case statements.CursorStep() if statement.tree:
                compiler.relation(statement.tree, Scope())
            case statements.Assign():
                frame.fitted(statement.name, compiler.value(statement.value, Scope()))
            case statements.Declare():
                for each in statement.values:
                    self._translate(each, frame)
            case statements.If() | statements.While():
                compiler.condition(statement.condition, Scope())
            case statements.Print() | statements.Return() if statement.value:
                as_text(compiler.value(statement.value, Scope()))
            case statements.Execute() if isinstance(statement.name, tuple):
                self.procedure(procedures.find(catalog, statement.name))
            case statements.ChangeOfRows():
                merging.prepare(compiler, statement, self._identity_insert)
            case statements.SelectInto():
                catalog.add(dml.select_into(compiler, statement)[0])
            case statements.AlterColumn():
                ddl.alter_column(catalog, statement)
            case statements.DropColumns():
                ddl.drop_columns(catalog, statement)
            case statements.SetIdentityInsert():
                self._identity_insert = catalog.get(statement.table).key if statement.on else None
            case statements.CreateTable():
                ddl.create_table(catalog, replace(statement, rules=_unchecked(statement)), True)
            case statements.AddRules():
                ddl.add_rules(catalog, replace(statement, rules=_unchecked(statement)))
            case statements.DropTables():
                ddl.drop_tables(catalog, statement)
            case statements.Truncate() | statements.DropRule() | statements.EnforceRules():
                catalog.split(statement.table)


def _unchecked(
    statement: statements.CreateTable | statements.AddRules,
) -> list[statements.RuleDefinition]:
    """Checking a rule would read a table that may not exist yet."""
    return [replace(each, rule=replace(each.rule, enforced=False)) for each in statement.rules]


@contextmanager
def _only_refusals(frame: Frame, line: int) -> Iterator[None]:
    """Any other fault is SQL Server's too, and only if the statement is reached."""
    try:
        yield
    except RecursionError:
        refusal = Refused("a statement that is nested this deeply")
        raise refusal.placed(*frame.place(line)) from None
    except Refused as refusal:
        raise refusal.placed(*frame.place(refusal.line or line)) from None
    except SqlError:
        pass
