"""Columns' names that stand twice. Each takes one pass, however wide the row is."""

from collections.abc import Iterable, Sequence


def first_repeat(names: Iterable[str]) -> int | None:
    """The index of the first name that has come before."""
    seen: set[str] = set()
    for index, name in enumerate(names):
        if name in seen:
            return index
        seen.add(name)
    return None


def distinct(names: Sequence[str], *, keeps_empty: bool) -> list[str]:
    """As keys of an object. A name's first column keeps it, and a later one gets its position."""
    own, given = set(names), dict[str, None]()
    for position, name in enumerate(names, 1):
        if name in given or not (name or keeps_empty):
            while name in given or name in own:
                name = f"{name or 'column'}_{position}"
        given[name] = None
    return list(given)
