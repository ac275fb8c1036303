"""`headrace.toml`, which holds what ADF's JSON has no place for."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from factories.definitions.errors import DefinitionError, Place, did_you_mean
from factories.definitions.folder import (
    FactoryFolder,
    UnreadableFactory,
    factory_files,
    with_factory_file,
)
from factories.definitions.json_files import read_bounded
from factories.definitions.json_text import decode
from factories.definitions.node import JsonObject, Node
from factories.definitions.toml_text import parse_toml
from factories.environments.checking import (
    ENVIRONMENT_NAME,
    ENVIRONMENT_NAME_RULE,
    checked,
    require_known,
)
from factories.environments.environment import LIVE, LOCAL, Environment

FILE_NAME = "headrace.toml"


@dataclass(frozen=True)
class Options:
    file: Path
    culture: str = ""
    environments: dict[str, JsonObject] = field(default_factory=dict)
    """Their settings. `live` and `local` are here only if the file says something of them."""

    def environment(self, name: str) -> Environment:
        """With the variables of this process."""
        if name not in (*self.environments, LIVE, LOCAL):
            advice = did_you_mean(name, self.environments) or f" Add [environments.{name}] to it."
            raise UnreadableFactory(f"{self.file} has no environment '{name}'.{advice}")
        return Environment(name, self.environments.get(name, {}), os.environ)


def read_options(folder: Path) -> Options:
    file = folder / FILE_NAME
    try:
        # PowerShell's `>` writes UTF-16.
        root = Node(parse_toml(decode(read_bounded(file))), Place(FILE_NAME))
    except FileNotFoundError:
        return Options(file)
    except UnicodeDecodeError:
        raise UnreadableFactory(f"{file} is not text in UTF-8 or UTF-16.") from None
    except (OSError, ValueError) as error:
        raise UnreadableFactory(f"{file} cannot be read: {error}.") from None
    try:
        require_known(root, ("culture", "stand_ins", "environments"))
        if not isinstance(culture := root.get("culture").value or "", str):
            raise root.error('culture must be text, such as "de-DE".')
        return Options(file, culture, _environments(root))
    except DefinitionError as error:
        said = error.message if error.place == root.place else str(error)
        raise UnreadableFactory(f"{file}: {said}") from None


def _environments(root: Node) -> dict[str, JsonObject]:
    found = {}
    for name, node in root.get("environments").members().items():
        if not ENVIRONMENT_NAME.fullmatch(name):
            raise node.error(ENVIRONMENT_NAME_RULE)
        found[name] = checked(name, node.value)
    if shared := root.get("stand_ins").as_dict():
        checked(LOCAL, {"stand_ins": shared})
        for settings in (found.setdefault(LOCAL, {}), *found.values()):
            own = Node(settings, root.place).get("stand_ins").as_dict()
            settings["stand_ins"] = shared | own
    return found


def seen_from(environment: Environment, folder: FactoryFolder) -> FactoryFolder:
    """With the global parameters of the `factory/NAME.json` that the environment picks."""
    name, files = environment.factory_name, []
    if name and not folder.packed:
        files = factory_files(folder.path)
    if not name or len(files) < 2:
        return folder
    for file in files:
        if file.path.stem.casefold() == name.casefold():
            return with_factory_file(folder, file)
    names = ", ".join(file.path.stem for file in files)
    raise UnreadableFactory(
        f"The environment '{environment.name}' picks the factory '{name}', but "
        f"{files[0].path.parent} has only {names}."
    )
