"""Where a run's mocks come from: the test in hand or Debug's pins, then `local/mocks.yaml`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from runner.stores.base import LocalFolders

if TYPE_CHECKING:
    from runner.mocks.mock import Mock

MOCKS_FILE = "mocks.yaml"
PINS_FILE = "pins.yaml"

_in_front: list["Mock"] = []


@contextmanager
def first_trying(mocks: Sequence["Mock"]) -> Iterator[None]:
    """For a whole process, which runs one test at a time."""
    _in_front[:] = mocks
    try:
        yield
    finally:
        _in_front.clear()


def mocks_for(local: LocalFolders, *, with_pins: bool) -> list["Mock"]:
    """Raises DefinitionError, since a file that is skipped would let the real activities run."""
    pins = pins_in(local) if with_pins else []
    return [*_in_front, *pins, *_mocks_in(local.fixtures / MOCKS_FILE)]


def pins_in(local: LocalFolders) -> list["Mock"]:
    return _mocks_in(local.work / PINS_FILE)


def _mocks_in(file: Path) -> list["Mock"]:
    try:
        status = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return []
    return _read(file, status.st_size, status.st_mtime_ns, status.st_ino)


@lru_cache(maxsize=16)
def _read(file: Path, *stamp: int) -> list["Mock"]:
    from factories.definitions.yaml_text import read_yaml
    from runner.mocks.mock import Mock
    from runner.mocks.reading import one_or_many
    from runner.stores.local.workspace import refuse_links

    refuse_links(file, file.parent.parent)
    document = read_yaml(file, f"{file.parent.name}/{file.name}")
    return [Mock(each).verified() for each in one_or_many(document)]
