"""Opening the FACTORY that a command names."""

from pathlib import Path

from factories.definitions.errors import DefinitionError
from factories.definitions.folder import (
    FactoryFolder,
    UnreadableFactory,
    has_git_layout,
    read_folder,
)
from factories.definitions.resources import Kind, Resource
from factories.environments.environment import LOCAL, Environment
from factories.environments.options import read_options, seen_from
from runner.stores.base import LocalFolders
from studio.cli.output import CommandError, note


def open_factory(path: Path, *, may_be_empty: bool = False) -> FactoryFolder:
    try:
        folder = read_folder(path) if path.is_dir() and has_git_layout(path) else None
        if folder is None or not folder.definitions.of_kind(Kind.PIPELINE):
            folder = _search(path)
        read_options(folder.path)
    except UnreadableFactory as error:
        raise CommandError(str(error)) from None
    except OSError as error:
        raise CommandError(f"{error.filename} cannot be read: {error.strerror}.") from None
    if folder.packed or not may_be_empty:
        require_resources(folder)
    return folder


def enter(name: str, folder: FactoryFolder) -> tuple[FactoryFolder, Environment]:
    """The environment of that name, and the folder as it sees it."""
    try:
        environment = read_options(folder.path).environment(name)
        environment.require_fit(folder.definitions)
        return seen_from(environment, folder), environment
    except (UnreadableFactory, DefinitionError) as error:
        raise CommandError(str(error)) from None


def stand_ins_of(folder: FactoryFolder, environment: Environment | None = None) -> LocalFolders:
    environment = environment or enter(LOCAL, folder)[1]
    return LocalFolders.under(folder.path, environment.stand_in_names)


def _search(path: Path) -> FactoryFolder:
    # Most commands name a folder in the git layout, and start sooner without this.
    from factories.definitions.sources import read_source

    folder = read_source(path).folder
    if folder.source != path:
        note(f"The factory is {folder.source}.")
    for line in folder.notes:
        note(line)
    return folder


def require_resources(folder: FactoryFolder) -> None:
    if not (folder.files or folder.broken):
        raise CommandError(
            f"{folder.source} holds no factory: there is no JSON in pipeline/, dataset/ or "
            "linkedService/, and no ARM template that deploys any."
        )


def find_resource(folder: FactoryFolder, kind: Kind, name: str) -> Resource:
    if resource := folder.definitions.find(kind, name):
        return resource
    # It may be in one of the files that did not open.
    faults = [f"{file.path}: {file.error.message}" for file in folder.broken if file.kind is kind]
    raise CommandError("\n".join([*faults, folder.definitions.explain_absence(kind, name)]))
