"""Opening whatever holds a factory: a folder, a repository, an ARM template, a zip or an upload."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from factories.catalog import Catalog
from factories.definitions.archives import read_zip
from factories.definitions.arm.reading import read_template
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.folder import (
    BrokenFile,
    FactoryFolder,
    UnreadableFactory,
    factory_files,
    read_folder,
)
from factories.definitions.json_files import DISK, HeldTree, JsonFile, Tree, file_at, folders_named
from factories.definitions.locating import find_factories, git_folders_below
from factories.definitions.resources import AdfVersion, Definitions, Kind
from factories.definitions.shapes import is_template, kind_of
from factories.definitions.source import NETWORKS, Source

_SETTINGS_FILES = ("publish_config.json", "arm-template-parameters-definition.json")
_LISTED = 40


def read_source(
    path: Path, parameters: Path | None = None, *, if_unclear: AdfVersion = 2
) -> Source:
    """A folder in which no factory is found opens as an empty one."""
    values = file_at(parameters) if parameters else None
    if not path.exists():
        raise UnreadableFactory(
            f"{path} does not exist. Name a factory's folder, an ARM template or a zip."
        )
    if path.is_dir():
        return _search(path, DISK, values, if_unclear)
    if path.suffix.lower() == ".zip":
        source = _search(path, HeldTree(read_zip(path, path)), values, if_unclear)
    elif is_template(file := file_at(path)):
        source = read_template(file, DISK, values)
    elif kind_of(file):
        source = _search(path.parent, HeldTree({path: file}), values, if_unclear)
    else:
        raise UnreadableFactory(
            f"{path} is not a factory's folder, ARM template, zip or resource. {file.fault}".strip()
        )
    return replace(source, folder=replace(source.folder, path=path.parent, packed=path))


def read_uploads(uploads: Mapping[str, bytes], *, if_unclear: AdfVersion = 2) -> Source:
    """Files by name, as if they lay in one folder."""
    contents: dict[Path, bytes] = {}
    for name, data in uploads.items():
        if name.lower().endswith(".zip"):
            if len(uploads) > 1:
                raise UnreadableFactory(f"Choose {name} by itself.")
            contents = read_zip(Path(name), io.BytesIO(data))
        else:
            contents[Path(name)] = data
    return _search(Path(), HeldTree(contents), None, if_unclear)


def read_packed(path: Path, catalog: Catalog) -> FactoryFolder:
    """For a server, which asks on each request. It is read again if a file beside it changes."""
    facts = path.stat()
    return _read_packed(path, catalog, facts.st_size, facts.st_mtime_ns, *DISK.files(path.parent))


@lru_cache(maxsize=2)
def _read_packed(path: Path, catalog: Catalog, *_state: object) -> FactoryFolder:
    source = read_source(path)
    shown = Definitions(source.folder.definitions.adf_version, source.resources(catalog))
    return replace(source.folder, definitions=shown)


def _search(top: Path, tree: Tree, values: JsonFile | None, if_unclear: AdfVersion) -> Source:
    found = find_factories(top, tree) or [top]
    if len(found) > 1:
        paths = [str(each if isinstance(each, Path) else each.path) for each in found]
        more = [f"and {len(paths) - _LISTED:,} more"] if len(paths) > _LISTED else []
        advice = "Name one" if tree is DISK else "Take one by itself"
        heading = f"There are {len(paths):,} factories here. {advice}:"
        raise UnreadableFactory("\n  ".join([heading, *paths[:_LISTED], *more]))
    if isinstance(found[0], JsonFile):
        return read_template(found[0], tree, values)
    if values:
        raise UnreadableFactory(f"{found[0]} is no ARM template, so it takes no parameters file.")
    source = Source(read_folder(found[0], if_unclear=if_unclear, tree=tree))
    # Changing the root folder in ADF leaves the first linked services behind, above the factory.
    if source.folder.files and not source.folder.definitions.of_kind(Kind.PIPELINE):
        source.folder.notes.extend(
            f"This factory has no pipelines. There is another in {each}."
            for each in git_folders_below(found[0], tree)[:_LISTED]
        )
    for name, file in _side_files(found[0], tree):
        if not file.fault:
            source.side_files[name] = file.document
        elif all(file.path != each.path for each in source.folder.broken):
            error = DefinitionError(
                Place(f"{Kind.INTEGRATION_RUNTIME}/{file.path.stem}"), file.fault
            )
            source.folder.broken.append(BrokenFile(Kind.INTEGRATION_RUNTIME, file.path, error))
    return source


def _side_files(root: Path, tree: Tree) -> Iterator[tuple[str, JsonFile]]:
    for file in tree.files(root):
        if file.path.name.lower() in _SETTINGS_FILES:
            yield file.path.name, file
    for file in factory_files(root, tree):
        yield f"factory/{file.path.name}", file
    for top in folders_named(NETWORKS, root, tree):
        networks = tree.folders(top)
        for folder in (top, *(inner for each in networks for inner in tree.folders(each))):
            for file in tree.files(folder):
                yield f"{NETWORKS}/{file.path.relative_to(top).as_posix()}", file
