"""Opening the FACTORY that a command names."""

from pathlib import Path

from factories.definitions.folder import FactoryFolder, UnreadableFactory, read_culture, read_folder
from factories.definitions.resources import Kind, Resource
from studio.cli.output import CommandError


def open_factory(path: Path, *, may_be_empty: bool = False) -> FactoryFolder:
    try:
        folder = read_folder(path)
        read_culture(path)
    except UnreadableFactory as error:
        raise CommandError(str(error)) from None
    if not (folder.files or folder.broken or may_be_empty):
        raise CommandError(
            f"{path} holds no factory: there is no JSON in pipeline/, dataset/ or linkedService/."
        )
    return folder


def find_resource(folder: FactoryFolder, kind: Kind, name: str) -> Resource:
    if resource := folder.definitions.find(kind, name):
        return resource
    # It may be in one of the files that did not open.
    faults = [f"{file.path}: {file.error.message}" for file in folder.broken if file.kind is kind]
    raise CommandError("\n".join([*faults, folder.definitions.explain_absence(kind, name)]))
