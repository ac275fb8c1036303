"""Stored procedures: keeping their text, and matching a call's arguments to their parameters."""

from collections.abc import Sequence
from functools import lru_cache

from factories.definitions.errors import did_you_mean
from runner.tsql.catalog import Catalog, StoredProcedure
from runner.tsql.errors import MissingTable, Refused, SqlError, Unreadable
from runner.tsql.grammar import parse_procedure
from runner.tsql.statements import (
    Argument,
    CreateProcedure,
    DropProcedures,
    Procedure,
    ProcedureParameter,
)

MOST_NESTED = 32


def create(catalog: Catalog, statement: CreateProcedure) -> None:
    if len(statement.name) > 2:
        raise SqlError("'CREATE/ALTER PROCEDURE' does not allow specifying the database name.")
    written_schema, name = catalog.split(statement.name)
    schema = catalog.schema(written_schema)
    if schema is None:
        raise SqlError(f'The specified schema name "{written_schema}" does not exist.')
    existing = catalog.procedure(statement.name)
    if catalog.find(statement.name) or (existing and statement.verb == "CREATE"):
        raise SqlError(f"There is already an object named '{name}' in the database.")
    if not existing and statement.verb == "ALTER":
        raise SqlError(f"Invalid object name '{'.'.join(statement.name)}'.")
    stored = StoredProcedure(schema, name, statement.text)
    try:
        _parsed(stored.text)
    except (Refused, Unreadable):
        # SQL Server may well take it, and a database's other objects should not be lost to it.
        pass
    except SqlError as error:
        error.line = statement.line + (error.line or 1) - 1
        raise
    catalog.save_procedure(stored)


def drop(catalog: Catalog, statement: DropProcedures) -> None:
    for name in statement.names:
        if stored := catalog.procedure(name):
            catalog.remove_procedure(stored)
        elif not statement.if_exists:
            raise SqlError(
                f"Cannot drop the procedure '{'.'.join(name)}', because it does not exist."
            )


def find(catalog: Catalog, name: Sequence[str]) -> StoredProcedure:
    written = ".".join(name)
    is_system = name[-1].lower().startswith(("sp_", "xp_"))
    in_sys = len(name) > 1 and name[-2].lower() == "sys"
    if not in_sys and (stored := catalog.procedure(name)):
        return stored
    if is_system:
        raise Refused(f"EXEC {written}, which is built in or not there")
    hint = did_you_mean(written, map(str, catalog.procedures()))
    raise MissingTable(f"Could not find stored procedure '{written}'.{hint}")


def read(stored: StoredProcedure) -> Procedure:
    try:
        return _parsed(stored.text)
    except Unreadable as error:
        raise Refused("text that it cannot read", error.message, error.line) from None


@lru_cache(maxsize=128)
def _parsed(text: str) -> Procedure:
    return parse_procedure(text)


def matched(
    stored: StoredProcedure, parameters: list[ProcedureParameter], arguments: list[Argument]
) -> list[tuple[ProcedureParameter, Argument]]:
    """An argument for each parameter. One with no value takes the default, which is there."""
    if len(arguments) > len(parameters):
        raise SqlError(
            f"Procedure or function {stored.name} has too many arguments specified. It takes "
            f"{', '.join(each.name for each in parameters) or 'none'}."
        )
    known = {each.name.lower(): each for each in parameters}
    given: dict[str, Argument] = {}
    for position, argument in enumerate(arguments):
        if not argument.name and any(each.name for each in arguments[:position]):
            raise SqlError(
                f"Must pass parameter number {position + 1} and subsequent parameters as "
                "'@name = value'."
            )
        name = argument.name or parameters[position].name
        if name.lower() not in known:
            hint = did_you_mean(name, (each.name for each in parameters))
            raise SqlError(f"{name} is not a parameter for procedure {stored.name}.{hint}")
        if name.lower() in given:
            raise SqlError(f"Parameter '{name}' was supplied multiple times.")
        if argument.output and not known[name.lower()].is_output:
            raise SqlError(
                f'The formal parameter "{name}" was not declared as an OUTPUT parameter, but the '
                "actual parameter passed in requested output."
            )
        given[name.lower()] = argument
    pairs = [(each, given.get(name) or Argument(None, None)) for name, each in known.items()]
    for parameter, argument in pairs:
        if argument.value is None and parameter.default is None:
            raise SqlError(
                f"Procedure or function '{stored.name}' expects parameter '{parameter.name}', "
                "which was not supplied."
            )
    return pairs
