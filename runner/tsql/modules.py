"""Objects that are kept as text: making them, dropping them, and reading one for its use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar, cast

from runner.tsql import grammar
from runner.tsql.catalog import Catalog
from runner.tsql.errors import MissingTable, Refused, SqlError, Unreadable, wrong
from runner.tsql.schema import Kind, Module, ModuleKind
from runner.tsql.statements import ColumnDefinition, CreateModule, CreateTable, DropModules

T = TypeVar("T")

MOST_NESTED = 32
_PARSERS: dict[str, Callable[[str], object]] = {
    "procedure": grammar.parse_procedure,
    "view": grammar.parse_view,
    "function": grammar.parse_function,
    "type": grammar.parse_table_type,
}


def create(catalog: Catalog, statement: CreateModule) -> None:
    word, is_type = statement.kind.word, statement.kind.word == "type"
    if len(statement.name) > 2:
        raise SqlError(
            f"'CREATE/ALTER {word.upper()}' does not allow specifying the database name."
        )
    if statement.name[-1].startswith("#") and word != "procedure":
        raise Refused(f"a temporary {word}, such as {statement.name[-1]}")
    module = Module(*catalog.home(statement.name), statement.kind, statement.text)
    existing = catalog.module(statement.name, is_type=is_type)
    is_taken = existing and (statement.verb == "CREATE" or existing.kind.word != word)
    if is_taken or (not is_type and catalog.find(statement.name)):
        raise SqlError(f"There is already an object named '{module.name}' in the database.")
    if not existing and statement.verb == "ALTER":
        raise SqlError(f"Invalid object name '{'.'.join(statement.name)}'.", awaits=module.name)
    try:
        if word in _PARSERS:
            _parsed(_PARSERS[word], module.text)
    except (Refused, Unreadable):
        # SQL Server may well take it, and a database's other objects should not be lost to it.
        pass
    except SqlError as error:
        error.line = statement.line + (error.line or 1) - 1
        raise
    catalog.save_module(module)


def drop(catalog: Catalog, statement: DropModules) -> None:
    for name in statement.names:
        module = catalog.module(name, is_type=statement.word == "type")
        if module and module.kind.word == statement.word:
            catalog.remove_module(module)
        elif statement.word == "trigger" and _drop_trigger(catalog, name):
            continue
        elif module or not statement.if_exists:
            message = f"Cannot drop the {statement.word} '{'.'.join(name)}'"
            raise wrong(3701, f"{message}, because it does not exist.")


def _drop_trigger(catalog: Catalog, name: Sequence[str]) -> bool:
    wanted = tuple(part.lower() for part in catalog.split(name))
    for table in catalog.tables():
        for rule in table.rules:
            if rule.kind == Kind.TRIGGER and (table.schema.lower(), rule.name.lower()) == wanted:
                table.rules.remove(rule)
                catalog.save(table)
                return True
    return False


def read(parse: Callable[..., T], *texts: str) -> T:
    """Text that the grammar cannot read may well be sound."""
    try:
        return cast(T, _parsed(parse, *texts))
    except Unreadable as error:
        raise Refused("text that it cannot read", error.message, error.line) from None


@lru_cache(maxsize=256)
def _parsed(parse: Callable[..., Any], *texts: str) -> Any:
    return parse(*texts)


def table_type(catalog: Catalog, name: Sequence[str]) -> tuple[str, CreateTable]:
    """Its key and its definition."""
    module = catalog.module(name, is_type=True)
    if module is None:
        raise MissingTable(f"Cannot find data type {'.'.join(name)}.", awaits=name[-1])
    if module.kind is ModuleKind.ALIAS_TYPE:
        raise Refused(f"a variable of the alias type {module}")
    with inside(module):
        return module.key, read(grammar.parse_table_type, module.text)


def with_base_type(catalog: Catalog, column: ColumnDefinition) -> ColumnDefinition:
    """If it has an alias type, which also says whether it may be null unless it does itself."""
    if not isinstance(column.type, tuple):
        return column
    module = catalog.module(column.type, is_type=True)
    if module is None or module.kind is not ModuleKind.ALIAS_TYPE:
        raise SqlError(f"Cannot find data type {'.'.join(column.type)}.", awaits=column.type[-1])
    kind, may_be_null = read(grammar.parse_alias_type, module.text)
    nullable = False if column.nullable is None and not may_be_null else column.nullable
    return replace(column, type=kind, nullable=nullable)


@contextmanager
def inside(module: Module) -> Iterator[None]:
    """A fault names the object, and takes the line of the statement that uses it."""
    try:
        yield
    except SqlError as error:
        error.message, error.line = f"In the {module.kind.word} {module}: {error.message}", None
        raise


def too_deep() -> SqlError:
    return SqlError(
        "Maximum stored procedure, function, trigger, or view nesting level exceeded "
        f"(limit {MOST_NESTED})."
    )
