"""Matching paths against what a wildcard has become."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress, islice
from typing import TypeVar

T = TypeVar("T")

_AT_ONCE = 5000


class WrongPattern(Exception):
    """It is faulty, or too large."""


def matching(expression: str, items: Iterable[T], path_of: Callable[[T], str]) -> Iterator[T]:
    """The items whose whole path fits. Raises WrongPattern.

    It uses Arrow's RE2. Python's own matcher would take years over `*a*a*a*a*a*a*a*a*a*b`, and
    stop every other thread meanwhile.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    rest, whole = iter(items), rf"(?s)\A(?:{expression})\z"
    while some := list(islice(rest, _AT_ONCE)):
        # A name on a disk need not be UTF-8.
        paths = pa.array([path_of(each).encode(errors="replace") for each in some], pa.string())
        try:
            fits = pc.match_substring_regex(paths, whole)
        except pa.ArrowInvalid as error:
            raise WrongPattern(str(error).rpartition("expression: ")[2][:100]) from None
        yield from compress(some, fits.to_pylist())
