"""Finding a column's name that stands twice, in one pass however wide the row is."""

from collections.abc import Iterable


def first_repeat(names: Iterable[str]) -> int | None:
    """The index of the first name that has come before."""
    seen: set[str] = set()
    for index, name in enumerate(names):
        if name in seen:
            return index
        seen.add(name)
    return None
