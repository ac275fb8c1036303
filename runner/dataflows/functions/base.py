"""How a function is declared."""

from collections.abc import Callable

from runner.dataflows import sql
from runner.dataflows.scope import Call, Function
from runner.dataflows.sql import Value
from runner.dataflows.types import BOOLEAN, STRING, Type

FUNCTIONS: dict[str, Function] = {}
"""By name in lower case."""
MANY = 10_000
Compile = Callable[[Call], Value]


def function(names: str, least: int, most: int | None = None) -> Callable[[Compile], Compile]:
    def declare(compile: Compile) -> Compile:
        for name in names.split():
            FUNCTIONS[name.casefold()] = Function(name, least, most or least, compile)
        return compile

    return declare


def plain(
    names: str, template: str, result: Type, *kinds: Type, defaults: tuple[sql.Argument, ...] = ()
) -> None:
    """One that is a piece of SQL over arguments of fixed types. The last ones may have defaults."""

    @function(names, len(kinds) - len(defaults), len(kinds))
    def compile(call: Call) -> Value:
        given = [call.value(index, kinds[index]) for index in range(len(call))]
        filled = sql.fill(template, *given, *defaults[len(defaults) - len(kinds) + len(call) :])
        return Value(filled, result) if result in (STRING, BOOLEAN) else sql.cast(filled, result)


def name_of(call: Call) -> str:
    """As it was declared, whatever letter case the script has."""
    return FUNCTIONS[call.term.name.casefold()].name
