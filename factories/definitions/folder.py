"""A factory as a folder in ADF's git layout."""

import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from factories.definitions.errors import DefinitionError, Place, did_you_mean
from factories.definitions.json_text import JsonSyntaxError, decode, parse_document
from factories.definitions.names import named_resource
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import AdfVersion, Definitions, Kind, Resource
from factories.definitions.views import Pipeline

# The publish branch has a globalParameters folder too, which holds no resources.
_FILED = [kind for kind in Kind if kind is not Kind.GLOBAL_PARAMETERS]
_KIND_OF_FOLDER = {
    **{kind.casefold() + plural: kind for kind in _FILED for plural in ("", "s")},
    "tables": Kind.DATASET,
}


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
        for file in sorted(folder.iterdir()):
            # A dot starts the names of editors' and macOS's side files.
            if file.suffix.lower() != ".json" or file.name.startswith("."):
                continue
            try:
                resource = _read_resource(kind, file)
                if twin := files.get(resource.key):
                    raise DefinitionError(
                        Place(f"{kind}/{file.stem}", ("name",)),
                        f"{twin.name} already has the name '{resource.name}'. Names ignore case.",
                    )
            except DefinitionError as error:
                broken.append(BrokenFile(kind, file, error))
            else:
                resources.append(resource)
                files[resource.key] = file
    if found := _global_parameters(path, broken):
        resources.append(found[1])
        files[found[1].key] = found[0]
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
    for file in sorted(path.glob("[Ff]actory/[!.]*.json")):
        place = Place(f"{Kind.GLOBAL_PARAMETERS}/{file.stem}")
        try:
            values = (
                Node(_read_document(file, place), place).get("properties").get("globalParameters")
            )
            if values.members():
                document: JsonObject = {"name": "default", "properties": values.value}
                found.append((file, Resource(Kind.GLOBAL_PARAMETERS, "default", document)))
        except DefinitionError as error:
            broken.append(BrokenFile(Kind.GLOBAL_PARAMETERS, file, error))
    if len(found) > 1:
        found = [each for each in found if each[0].stem.casefold() == path.name.casefold()]
    return found[0] if found else None


def _read_resource(kind: Kind, file: Path) -> Resource:
    place = Place(f"{kind}/{file.stem}")
    return named_resource(kind, _read_document(file, place), place)


def _read_document(file: Path, place: Place) -> JsonObject:
    try:
        return parse_document(decode(file.read_bytes()))
    except JsonSyntaxError as error:
        raise DefinitionError(place, str(error)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DefinitionError(place, f"Line {line} is not UTF-8. Save the file as UTF-8.") from None
    except OSError as error:
        raise DefinitionError(place, f"The file cannot be read: {error.strerror}.") from None


def _adf_version(resources: list[Resource], otherwise: AdfVersion) -> AdfVersion:
    """By a majority, so that one odd file is blamed for itself and not the others for it."""
    votes = Counter(filter(None, map(_version_by_its_signs, resources)))
    return otherwise if votes[1] == votes[2] else 1 if votes[1] > votes[2] else 2


def _version_by_its_signs(resource: Resource) -> AdfVersion | None:
    # A document of the wrong shape gives no sign. Validate reports it.
    with suppress(DefinitionError):
        if resource.kind is Kind.DATASET:
            return 1 if isinstance(resource.properties.get("linkedServiceName").value, str) else 2
        if resource.kind is Kind.PIPELINE and (activities := Pipeline.of(resource).activities):
            outputs = (output for activity in activities for output in activity.outputs)
            return 1 if any(output.node.get("name").present for output in outputs) else 2
    return None
