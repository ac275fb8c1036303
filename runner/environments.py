"""Where a run's stores are. Each environment has its own history and slices."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from factories.definitions.resources import Definitions
from factories.environments.environment import LOCAL
from factories.environments.stored import environment_of
from factories.models import Factory
from runner.catalog import CATALOG
from runner.stores.base import FileAccess, LocalFolders
from runner.stores.opening import Connector

_working_copies: list[Path] = []


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """In place of `.headrace/`, for a whole process."""
    _working_copies.append(folder)
    try:
        yield
    finally:
        _working_copies.pop()


def local_folders(factory: Factory, environment: str = LOCAL) -> LocalFolders:
    renames = environment_of(factory, environment).stand_in_names
    usual = LocalFolders.under(factory.files, renames)
    return replace(usual, work=_working_copies[-1]) if _working_copies else usual


def connector_for(factory: Factory, environment: str, definitions: Definitions) -> Connector:
    return Connector.within(
        environment_of(factory, environment),
        CATALOG,
        definitions,
        local_folders(factory, environment),
        FileAccess(settings.HEADRACE_FILE_ROOTS, forbidden=(settings.HEADRACE_HOME,)),
        settings.HEADRACE_PERMISSIONS,
    )
