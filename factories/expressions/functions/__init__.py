"""The functions of the `@` language, a module for each family."""

from factories.expressions.errors import ExpressionError, unknown
from factories.expressions.functions import (  # noqa: F401 (importing declares them)
    collections,
    conversion,
    dates,
    encoding,
    logic,
    markup,
    numbers,
    run,
    text,
)
from factories.expressions.functions.base import FUNCTIONS, Function
from factories.expressions.syntax import Call

# ADF shares its engine with Logic Apps. It does not list these, but may well run them.
UNLISTED = frozenset(
    name.lower()
    for name in (
        *("addProperty", "chunk", "dateDifference", "decimal", "formatNumber", "isFloat", "isInt"),
        *("nthIndexOf", "parameters", "parseDateTime", "removeProperty", "reverse", "setProperty"),
        *("slice", "sort", "triggerOutputs", "uriHost", "uriPath", "uriPathAndQuery", "uriPort"),
        *("uriQuery", "uriScheme"),
    )
)


def function_for(call: Call) -> Function:
    """Raises ExpressionError if there is none, or if it takes another number of arguments."""
    found = FUNCTIONS.get(call.name.lower())
    if not found:
        raise unknown("function", call.name, [each.name for each in FUNCTIONS.values()], call.at)
    count = len(call.arguments)
    if not found.takes(count):
        raise ExpressionError(
            f"{found.name} cannot take {count} argument{'s' * (count != 1)}",
            f"Write {found.usage}.",
            position=call.at,
        )
    return found
