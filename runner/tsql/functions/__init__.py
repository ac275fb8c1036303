"""The built-in functions that the stand-in runs. Any other is refused by name.

A function takes typed values and returns one. Its signature says how many arguments it takes.
"""

import inspect
from collections.abc import Callable, Sequence

from runner.tsql.errors import Refused
from runner.tsql.functions import dates, general, hashes, json_text, strings
from runner.tsql.types import Value

SCALARS: dict[str, Callable[..., Value]] = {
    **general.FUNCTIONS,
    **strings.FUNCTIONS,
    **dates.FUNCTIONS,
    **hashes.FUNCTIONS,
    **json_text.FUNCTIONS,
}


def call(
    name: str, functions: dict[str, Callable[..., Value]], arguments: Sequence[object]
) -> Value:
    if name not in functions:
        raise Refused(f"the function {name}")
    try:
        inspect.signature(functions[name]).bind(*arguments)
    except TypeError:
        raise Refused(f"the function {name} with that number of arguments") from None
    return functions[name](*arguments)
