"""A factory as a folder in ADF's git layout."""

import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from factories.definitions.errors import DefinitionError, Place, did_you_mean
from factories.definitions.file_cache import FileCache
from factories.definitions.json_text import JsonSyntaxError, decode, parse_document
from factories.definitions.names import named_resource
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import AdfVersion, Definitions, Kind, Resource, remembered
from factories.definitions.views import Pipeline

# The publish branch has a globalParameters folder too, which holds no resources.
_FILED = [kind for kind in Kind if kind is not Kind.GLOBAL_PARAMETERS]
_KIND_OF_FOLDER = {
    **{kind.casefold() + plural: kind for kind in _FILED for plural in ("", "s")},
    "tables": Kind.DATASET,
}
_FACTORY_FILES = "[Ff]actory/[!.]*.json"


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

    def file_for(self, resource: Resource) -> Path:
        """The file that holds the resource, or else the one that should."""
        if resource.key in self.files:
            return self.files[resource.key]
        if resource.kind is Kind.GLOBAL_PARAMETERS:
            return _file_for_global_parameters(self.path)
        folders = (folder for folder, kind in _kind_folders(self.path) if kind is resource.kind)
        return next(folders, self.path / resource.kind) / f"{resource.name}.json"


def read_folder(path: Path, *, if_unclear: AdfVersion = 2) -> FactoryFolder:
    """One broken file is reported, and the rest still open."""
    if not path.is_dir():
        fault = "is not a folder" if path.exists() else "does not exist"
        raise UnreadableFactory(
            f"{path} {fault}. Name the folder that holds pipeline/, dataset/ and linkedService/."
        )
    resources: list[Resource] = []
    files: dict[str, Path] = {}
    broken: list[BrokenFile] = []
    for folder, kind in _kind_folders(path):
        for file, found in _cache_of(folder, kind).read():
            if isinstance(found, DefinitionError):
                broken.append(BrokenFile(kind, file, found))
            elif twin := files.get(found.key):
                message = f"{twin.name} already has the name '{found.name}'. Names ignore case."
                error = DefinitionError(Place(f"{kind}/{file.stem}", ("name",)), message)
                broken.append(BrokenFile(kind, file, error))
            else:
                resources.append(found)
                files[found.key] = file
    if shared := _global_parameters(path, broken):
        resources.append(shared[1])
        files[shared[1].key] = shared[0]
    return FactoryFolder(
        path, Definitions(_adf_version(resources, if_unclear), resources), files, broken
    )


def read_culture(path: Path) -> str | None:
    """The factory's culture, from its optional `headrace.toml`."""
    file = path / "headrace.toml"
    try:
        options = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise UnreadableFactory(f"{file} cannot be read: {error}.") from None
    for key in options.keys() - {"culture"}:
        raise UnreadableFactory(f"{file}: '{key}' is no setting.{did_you_mean(key, ['culture'])}")
    culture = options.get("culture")
    if not isinstance(culture, str | None):
        raise UnreadableFactory(f'{file}: culture must be text, such as "de-DE".')
    return culture


def _kind_folders(path: Path) -> list[tuple[Path, Kind]]:
    return [
        (folder, _KIND_OF_FOLDER[folder.name.casefold()])
        for folder in sorted(path.iterdir())
        if folder.is_dir() and folder.name.casefold() in _KIND_OF_FOLDER
    ]


def _global_parameters(path: Path, broken: list[BrokenFile]) -> tuple[Path, Resource] | None:
    """They are kept in `factory/NAME.json`. Among several, only the folder's namesake counts."""
    found = []
    for file in sorted(path.glob(_FACTORY_FILES)):
        place = Place(f"{Kind.GLOBAL_PARAMETERS}/{file.stem}")
        try:
            values = (
                Node(_document(_bytes_of(file), place), place)
                .get("properties")
                .get("globalParameters")
            )
            if values.members() or values.present:
                document: JsonObject = {"name": "default", "properties": values.value}
                found.append((file, Resource(Kind.GLOBAL_PARAMETERS, "default", document)))
        except DefinitionError as error:
            broken.append(BrokenFile(Kind.GLOBAL_PARAMETERS, file, error))
    found = [each for each in found if each[1].properties.value] or found
    if len(found) > 1:
        found = [each for each in found if each[0].stem.casefold() == path.name.casefold()]
    return found[0] if found else None


def _file_for_global_parameters(path: Path) -> Path:
    files = sorted(path.glob(_FACTORY_FILES))
    if len(files) > 1:
        named = (file for file in files if file.stem.casefold() == path.name.casefold())
        return next(named, files[0].with_name(f"{path.name}.json"))
    return files[0] if files else path / "factory" / f"{path.name}.json"


@lru_cache(maxsize=32)
def _cache_of(folder: Path, kind: Kind) -> FileCache[Resource | DefinitionError]:
    def read_resource(file: Path, data: bytes | OSError) -> Resource | DefinitionError:
        place = Place(f"{kind}/{file.stem}")
        try:
            return named_resource(kind, _document(data, place), place)
        except DefinitionError as error:
            return error

    return FileCache(folder, read_resource)


def _bytes_of(file: Path) -> bytes | OSError:
    try:
        return file.read_bytes()
    except OSError as error:
        return error


def _document(data: bytes | OSError, place: Place) -> JsonObject:
    if isinstance(data, OSError):
        raise DefinitionError(place, f"The file cannot be read: {data.strerror}.")
    try:
        return parse_document(decode(data))
    except JsonSyntaxError as error:
        raise DefinitionError(place, str(error)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DefinitionError(place, f"Line {line} is not UTF-8. Save the file as UTF-8.") from None


def _adf_version(resources: list[Resource], otherwise: AdfVersion) -> AdfVersion:
    """By a majority, so that one odd file is blamed for itself and not the others for it."""
    votes = Counter(filter(None, map(_version_by_its_signs, resources)))
    return otherwise if votes[1] == votes[2] else 1 if votes[1] > votes[2] else 2


@remembered
def _version_by_its_signs(resource: Resource) -> AdfVersion | None:
    # A document of the wrong shape gives no sign. Validate reports it.
    with suppress(DefinitionError):
        if resource.kind is Kind.DATASET:
            return 1 if isinstance(resource.properties.get("linkedServiceName").value, str) else 2
        if resource.kind is Kind.PIPELINE and (activities := Pipeline.of(resource).activities):
            outputs = (output for activity in activities for output in activity.outputs)
            return 1 if any(output.node.get("name").present for output in outputs) else 2
    return None
