"""Stored procedures: finding one, and matching a call's arguments to their parameters."""

from collections.abc import Sequence

from factories.definitions.errors import did_you_mean
from runner.tsql.catalog import Catalog
from runner.tsql.errors import MissingTable, Refused, SqlError
from runner.tsql.schema import Module, ModuleKind
from runner.tsql.statements import Argument, ProcedureParameter


def find(catalog: Catalog, name: Sequence[str]) -> Module:
    written = ".".join(name)
    error: SqlError
    in_sys = len(name) > 1 and name[-2].lower() == "sys"
    if not in_sys and (stored := catalog.module(name)):
        if stored.kind is not ModuleKind.PROCEDURE:
            raise Refused(f"EXEC of the {stored.kind.word} {stored}")
        return stored
    if name[-1].lower().startswith(("sp_", "xp_")):
        error = Refused(f"EXEC {written}, which is built in or not there")
    else:
        known = (str(each) for each in catalog.modules() if each.kind is ModuleKind.PROCEDURE)
        hint = did_you_mean(written, known)
        error = MissingTable(f"Could not find stored procedure '{written}'.{hint}")
    error.awaits = name[-1]
    raise error


def matched(
    procedure: str, parameters: list[ProcedureParameter], arguments: list[Argument]
) -> list[tuple[ProcedureParameter, Argument]]:
    """An argument for each parameter. One with no value takes the default, which is there."""
    if len(arguments) > len(parameters):
        raise SqlError(
            f"Procedure or function {procedure} has too many arguments specified. It takes "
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
            raise SqlError(f"{name} is not a parameter for procedure {procedure}.{hint}")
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
                f"Procedure or function '{procedure}' expects parameter '{parameter.name}', "
                "which was not supplied."
            )
    return pairs
