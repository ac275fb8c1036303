"""How much an expression may ask for. Expressions run inside the engine's own step."""

from collections.abc import Iterable

from factories.definitions.node import Json
from factories.expressions.errors import ExpressionError

MAX_LENGTH = 8_192
MAX_NESTING = 150
MAX_RANGE = 100_000
MAX_VALUE_DEPTH = 100
MAX_SIZE = 32_000_000
"""Of one value. A character counts 1, and an item or property counts ITEM_SIZE."""
MAX_TOTAL_SIZE = 4 * MAX_SIZE
"""Of all the values that are made on the way to a result."""
ITEM_SIZE = 32


def check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise ExpressionError(
            f"a value would pass the limit of {MAX_SIZE:,} characters "
            f"or {MAX_SIZE // ITEM_SIZE:,} items"
        )


def joined(parts: Iterable[str], separator: str = "") -> str:
    """`separator.join(parts)`, which gives up as soon as the result would be too long."""
    kept, size = [], -len(separator)
    for part in parts:
        size += len(part) + len(separator)
        check_size(size)
        kept.append(part)
    return separator.join(kept)


def checked_size(value: Json) -> int:
    """The size at all depths. A part that is there twice counts twice, as it would once stored."""
    size, level = 0, [value]
    for _ in range(MAX_VALUE_DEPTH + 1):
        below: list[Json] = []
        for each in level:
            if isinstance(each, str):
                size += len(each)
            elif isinstance(each, list | dict):
                size += ITEM_SIZE * len(each)
                if isinstance(each, dict):
                    size += sum(map(len, each))
                check_size(size)
                below.extend(each.values() if isinstance(each, dict) else each)
        check_size(size)
        if not below:
            return size
        level = below
    raise ExpressionError(f"a value nests more than {MAX_VALUE_DEPTH} levels deep")
