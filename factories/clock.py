"""The one source of the current time, which tests and simulations replace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

_sources: list[Callable[[], datetime]] = [lambda: datetime.now(UTC)]


def now() -> datetime:
    return _sources[-1]()


@contextmanager
def using(source: Callable[[], datetime]) -> Iterator[None]:
    _sources.append(source)
    try:
        yield
    finally:
        _sources.pop()
