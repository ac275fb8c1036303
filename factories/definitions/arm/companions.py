"""The files that go with a template: its parameters, and the templates that it links to."""

import re
from pathlib import Path

from factories.definitions.json_files import JsonFile, Tree

_JSON_FILE = re.compile(r"([^/\\'?]+\.json)\b", re.IGNORECASE)


def parameters_files(template: Path, tree: Tree) -> tuple[JsonFile | None, list[JsonFile]]:
    """The one that is named after the template, and the others beside it."""
    found = [
        file
        for file in tree.files(template.parent)
        if file.path != template
        and (
            file.mentions("deploymentparameters.json")
            or (_plain(file.path) == _plain(template) and "param" in file.path.name.lower())
        )
    ]
    own = next((file for file in found if _plain(file.path) == _plain(template)), None)
    return own, [] if own else found


def _plain(path: Path) -> str:
    """Alike for `ARMTemplateForFactory` and `ARMTemplateParametersForFactory`."""
    return re.sub(r"param(eter)?s|[\W_]", "", path.stem.lower())


def linked_name(link: str) -> str:
    """The file's name in a link's address, or in the expression that makes it."""
    return next(reversed(_JSON_FILE.findall(link)), "").lower()


def without_linked(templates: list[JsonFile]) -> list[JsonFile]:
    """Leave out those that are part of another, or that only say the same in pieces."""
    folders = {each.path.parent for each in templates}
    linked = {
        linked_name(str(node.value))
        for each in templates
        if each.mentions('"templatelink"')
        for node in each.root.walk()
        if "templatelink" in str(node.place.path[-2:-1]).lower()
    }
    return [
        each
        for each in templates
        if each.path.name.lower() not in linked
        and not (
            each.path.parent.name.lower() == "linkedtemplates"
            and each.path.parent.parent in folders
        )
    ]
