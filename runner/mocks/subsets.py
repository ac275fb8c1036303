"""Whether a value is as expected. An object may have more keys, but a list no more items."""

import json
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation

from factories.definitions.errors import did_you_mean
from factories.expressions.values import find_key

Mask = Callable[[object], object]

_LONGEST_SHOWN = 300


def differences(
    expected: object, found: object, path: str = "", mask: Mask = lambda value: value
) -> Iterator[str]:
    """One sentence for each. A value is masked before it is cut short for one."""
    where = f"{path}: " if path else ""
    if isinstance(expected, dict) and isinstance(found, dict):
        for name, value in expected.items():
            inner = f"{path}.{name}" if path else name
            if key := find_key(found, name):
                yield from differences(value, found[key], inner, mask)
            else:
                yield f"{inner}: there is no such key.{did_you_mean(name, found)}"
    elif isinstance(expected, list) and isinstance(found, list):
        if len(expected) != len(found):
            sizes = f"expected {len(expected)} items, found {len(found)}"
            yield f"{where}{sizes}: {shown(mask(found))}"
        else:
            for index, (wanted, item) in enumerate(zip(expected, found, strict=True)):
                yield from differences(wanted, item, f"{path}[{index}]", mask)
    elif not is_same(expected, found):
        yield f"{where}expected {shown(mask(expected))}, found {shown(mask(found))}"


def is_same(expected: object, found: object) -> bool:
    if isinstance(found, Decimal) and not isinstance(expected, bool):
        try:
            return Decimal(str(expected)) == found
        except InvalidOperation:
            return False
    # Python takes true for 1.
    return expected == found and isinstance(expected, bool) == isinstance(found, bool)


def shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
