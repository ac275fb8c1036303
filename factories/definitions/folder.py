"""A factory as a folder: ADF's git layout, or a version 1 project in any layout."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_files import DISK, JsonFile, Tree, folders_named
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import AdfVersion, Definitions, Kind, Resource, remembered
from factories.definitions.shapes import kind_in, kind_of, may_be_a_resource
from factories.definitions.views import Pipeline

# The publish branch has a globalParameters folder too, which holds no resources.
_FILED = [kind for kind in Kind if kind is not Kind.GLOBAL_PARAMETERS]
_KIND_OF_FOLDER = {
    **{kind.casefold() + plural: kind for kind in _FILED for plural in ("", "s")},
    "tables": Kind.DATASET,
}
NO_RESOURCES_IN = frozenset({"local", "tests", "templates", "bin", "obj", "node_modules"})
"""Fixtures, tests, ADF's own gallery and the copies that a build makes."""


class UnreadableFactory(Exception):
    pass


@dataclass(frozen=True)
class BrokenFile:
    kind: Kind
    path: Path
    error: DefinitionError


@dataclass(frozen=True)
class FactoryFolder:
    path: Path
    definitions: Definitions
    files: dict[str, Path]
    """By resource key."""
    broken: list[BrokenFile]
    packed: Path | None = None
    """The template or zip that it was read from, which cannot be edited. It is in `path`."""
    notes: list[str] = field(default_factory=list)
    """What a person should know of how it was read."""
    tree: Tree = DISK

    @property
    def source(self) -> Path:
        return self.packed or self.path

    def file_for(self, resource: Resource) -> Path:
        """The file that holds the resource, or else the one that should."""
        if resource.key in self.files:
            return self.files[resource.key]
        if resource.kind is Kind.GLOBAL_PARAMETERS:
            return _file_for_global_parameters(self.path, self.tree)
        return self.folder_for(resource.kind) / f"{resource.name}.json"

    def folder_for(self, kind: Kind) -> Path:
        named = kind_folders(self.path, self.tree)
        if found := [folder for folder, holds in named if holds is kind]:
            return found[0]
        # A project with a layout of its own keeps to it.
        filed = {folder for folder, _ in named}
        places: dict[Kind, Path] = {
            each.kind: self.files[each.key].parent
            for each in self.definitions
            if each.kind is not Kind.GLOBAL_PARAMETERS
        }
        if places and filed.isdisjoint(places.values()):
            return places.get(kind, self.path)
        return self.path / kind


def read_folder(path: Path, *, if_unclear: AdfVersion = 2, tree: Tree = DISK) -> FactoryFolder:
    """One broken file is reported, and the rest still open."""
    if tree is DISK and not path.is_dir():
        fault = "is not a folder" if path.exists() else "does not exist"
        raise UnreadableFactory(
            f"{path} {fault}. Name the folder that holds pipeline/, dataset/ and linkedService/."
        )
    try:
        found = [
            (kind_in(kind, file), file)
            for folder, kind in kind_folders(path, tree)
            for file in tree.files(folder)
        ]
        resources, files, broken = gather((k, f.path, f.resource(k)) for k, f in found)
        # Beside ADF's git layout, other files are no part of the factory.
        if not resources or adf_version_of(resources, 1) == 1:
            found += _loose_files(path, tree)
            resources, files, broken = gather((k, f.path, f.resource(k)) for k, f in found)
        shared = _global_parameters(path, tree, broken)
    except OSError as error:
        raise UnreadableFactory(f"{error.filename} cannot be read: {error.strerror}.") from None
    if shared:
        resources.append(shared[1])
        files[shared[1].key] = shared[0]
    return FactoryFolder(
        path,
        Definitions(adf_version_of(resources, if_unclear), resources),
        files,
        broken,
        tree=tree,
    )


def gather(
    readings: Iterable[tuple[Kind, Path, Resource | DefinitionError]],
) -> tuple[list[Resource], dict[str, Path], list[BrokenFile]]:
    """The resources, their files by key, and the faults. Of two namesakes, the first opens."""
    resources: list[Resource] = []
    files: dict[str, Path] = {}
    broken: list[BrokenFile] = []
    for kind, file, found in readings:
        if isinstance(found, DefinitionError):
            broken.append(BrokenFile(kind, file, found))
        elif twin := files.get(found.key):
            message = f"{twin.name} already has the name '{found.name}'. Names ignore case."
            error = DefinitionError(Place(f"{kind}/{file.stem}", ("name",)), message)
            broken.append(BrokenFile(kind, file, error))
        else:
            resources.append(found)
            files[found.key] = file
    return resources, files, broken


def has_git_layout(path: Path, tree: Tree = DISK) -> bool:
    """Other projects have folders called pipelines or datasets too, so what they hold counts."""
    files = (file for folder, _ in kind_folders(path, tree) for file in tree.files(folder))
    return any(map(may_be_a_resource, files))


def folder_of(source: Path) -> Path:
    """Where a factory keeps `local/` and `headrace.toml`: beside it, if it is one file."""
    return source.parent if source.is_file() else source


def kind_folders(path: Path, tree: Tree = DISK) -> list[tuple[Path, Kind]]:
    plain = (
        (each, "".join(filter(str.isalpha, each.name.casefold()))) for each in tree.folders(path)
    )
    return [(folder, _KIND_OF_FOLDER[name]) for folder, name in plain if name in _KIND_OF_FOLDER]


def _loose_files(path: Path, tree: Tree) -> Iterator[tuple[Kind, JsonFile]]:
    filed = {folder for folder, _ in kind_folders(path, tree)}
    others = (each for each in tree.folders(path) if each.name.casefold() not in NO_RESOURCES_IN)
    for folder in (path, *(each for each in others if each not in filed)):
        with suppress(PermissionError):
            yield from ((kind, file) for file in tree.files(folder) if (kind := kind_of(file)))


def factory_files(path: Path, tree: Tree = DISK) -> list[JsonFile]:
    return [file for folder in folders_named("factory", path, tree) for file in tree.files(folder)]


def with_factory_file(folder: FactoryFolder, file: JsonFile) -> FactoryFolder:
    """With that file's global parameters, in place of any others."""
    resources = [each for each in folder.definitions if each.kind is not Kind.GLOBAL_PARAMETERS]
    files = {each.key: folder.files[each.key] for each in resources}
    for path, shared in _global_parameters_in([file], []):
        resources.append(shared)
        files[shared.key] = path
    definitions = Definitions(folder.definitions.adf_version, resources)
    return replace(folder, definitions=definitions, files=files)


def _global_parameters_in(
    files: list[JsonFile], broken: list[BrokenFile]
) -> Iterator[tuple[Path, Resource]]:
    for file in files:
        place = Place(f"{Kind.GLOBAL_PARAMETERS}/{file.path.stem}")
        try:
            if file.fault:
                raise DefinitionError(place, file.fault)
            values = Node(file.document, place).get("properties").get("globalParameters")
            if values.members() or values.present:
                document: JsonObject = {"name": "default", "properties": values.value}
                yield file.path, Resource(Kind.GLOBAL_PARAMETERS, "default", document)
        except DefinitionError as error:
            broken.append(BrokenFile(Kind.GLOBAL_PARAMETERS, file.path, error))


def _global_parameters(
    path: Path, tree: Tree, broken: list[BrokenFile]
) -> tuple[Path, Resource] | None:
    """They are kept in `factory/NAME.json`. Among several, only the folder's namesake counts."""
    found = list(_global_parameters_in(factory_files(path, tree), broken))
    found = [each for each in found if each[1].properties.value] or found
    if len(found) > 1:
        found = [each for each in found if each[0].stem.casefold() == path.name.casefold()]
    return found[0] if found else None


def _file_for_global_parameters(path: Path, tree: Tree) -> Path:
    files = [file.path for file in factory_files(path, tree)]
    if len(files) > 1:
        named = (file for file in files if file.stem.casefold() == path.name.casefold())
        return next(named, files[0].with_name(f"{path.name}.json"))
    return files[0] if files else path / "factory" / f"{path.name}.json"


def adf_version_of(resources: list[Resource], otherwise: AdfVersion) -> AdfVersion:
    """By a majority, so that one odd file is blamed for itself and not the others for it."""
    votes = Counter(filter(None, map(_version_by_its_signs, resources)))
    return otherwise if votes[1] == votes[2] else 1 if votes[1] > votes[2] else 2


@remembered
def _version_by_its_signs(resource: Resource) -> AdfVersion | None:
    # A document of the wrong shape gives no sign. Validate reports it.
    with suppress(DefinitionError):
        if resource.kind is Kind.DATASET:
            properties = resource.properties
            is_sliced = properties.get("availability").present
            return (
                1 if is_sliced or isinstance(properties.get("linkedServiceName").value, str) else 2
            )
        if resource.kind is Kind.PIPELINE and (activities := Pipeline.of(resource).activities):
            outputs = (output for activity in activities for output in activity.outputs)
            return 1 if any(output.node.get("name").present for output in outputs) else 2
    return None
