"""Where a run's stores are. Each environment has its own history and slices."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from factories.definitions.resources import Definitions
from factories.models import Factory
from runner.catalog import CATALOG
from runner.stores.base import FileAccess, LocalFolders
from runner.stores.opening import Connector

LIVE = "live"
LOCAL = "local"

_working_copies: list[Path] = []


def current_environment() -> str:
    return LOCAL if settings.HEADRACE_LOCAL else LIVE


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """In place of `.headrace/`, for a whole process."""
    _working_copies.append(folder)
    try:
        yield
    finally:
        _working_copies.pop()


def local_folders(factory: Factory) -> LocalFolders:
    usual = LocalFolders.under(factory.files)
    return replace(usual, work=_working_copies[-1]) if _working_copies else usual


def connector_for(factory: Factory, environment: str, definitions: Definitions) -> Connector:
    local = local_folders(factory) if environment == LOCAL else None
    access = FileAccess(settings.HEADRACE_FILE_ROOTS, forbidden=(settings.HEADRACE_HOME,))
    return Connector(CATALOG, definitions, local, access, settings.HEADRACE_PERMISSIONS)
