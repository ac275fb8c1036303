"""What an environment's settings may hold."""

import math
import re
from collections.abc import Callable, Collection

from factories.catalog import Catalog
from factories.definitions.errors import did_you_mean
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Kind, Resource
from factories.definitions.secret_places import PASSWORD_PARAMETER, secrets_in
from factories.environments.environment import LOCAL, STAND_IN, VARIABLE, settings_node

ENVIRONMENT_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
ENVIRONMENT_NAME_RULE = "An environment's name has lower-case letters, digits, - and _."
QUEUE_NAME = re.compile(r"[\w][\w .-]{0,127}")

_STAND_IN_PATH = re.compile(r"(storage|sql|http|records)/[^/\\]+", re.IGNORECASE)
_IN_LOCAL_MODE = ("factory", "global_parameters", "stand_ins")


def checked(name: str, settings: Json) -> JsonObject:
    """Raises DefinitionError at the first fault. It never quotes a value."""
    root = settings_node(name, settings)
    for node in root.walk():
        is_json = isinstance(node.value, dict | list | str | int | float)
        if not is_json or (isinstance(node.value, float) and not math.isfinite(node.value)):
            raise node.error("Put this value in quotes.")
    rules: dict[str, Callable[[Node], object]] = {
        "factory": _plain,
        "factories_in_azure": lambda node: list(map(_plain, node.items())),
        "global_parameters": _global_parameters,
        "linked_services": _linked_services,
        "paths": _paths,
        "runtimes": _runtimes,
        "secrets": _secrets,
        "service_principal": _service_principal,
        "stand_ins": _stand_ins,
    }
    require_known(root, rules)
    for key, node in root.members().items():
        if name == LOCAL and key not in _IN_LOCAL_MODE:
            raise node.error(f"Local mode reaches no real store, so it takes no '{key}'.")
        rules[key](node)
    return root.as_dict()


def require_known(table: Node, known: Collection[str]) -> None:
    for key, node in table.members().items():
        if key not in known:
            advice = did_you_mean(key, known) or f" There are: {', '.join(known)}."
            raise node.error(f"'{key}' is no setting.{advice}")


def _plain(node: Node) -> str:
    if not node.text().strip() or VARIABLE.search(node.text()):
        raise node.error("Write a value here. It is no secret, so it takes no variable.")
    return node.text()


def _from_a_variable(node: Node, text: Json) -> None:
    if not isinstance(text, str) or not VARIABLE.search(text):
        raise node.error(
            "This is a secret, so it is not written here. Put ${SOME_NAME} in its place, and give "
            "that variable the value."
        )


def _global_parameters(section: Node) -> None:
    for name, node in section.members().items():
        if PASSWORD_PARAMETER.search(name):
            _from_a_variable(node, node.value)


def _linked_services(section: Node) -> None:
    for name, node in section.members().items():
        if node.value == STAND_IN:
            continue
        if not isinstance(node.value, dict):
            raise node.error(f'Write "{STAND_IN}", or a table of the properties to change.')
        for key in ("properties", "typeProperties"):
            if node.get(key).present:
                raise node.get(key).error(
                    f"Write the properties here, with no '{key}' around them."
                )
        type_name = node.get("type").text() if node.get("type").present else ""
        document: JsonObject = {"properties": {"type": type_name, "typeProperties": node.value}}
        for secret in secrets_in(Resource(Kind.LINKED_SERVICE, name, document), Catalog([])):
            _from_a_variable(node.get(str(secret.node.place.path[2])), secret.value)


def _paths(section: Node) -> None:
    for written, node in section.members().items():
        if not written.strip("/\\ "):
            raise node.error(r"Name a drive or a share, such as 'D:\data' or '\\files\share'.")
        _plain(node)


def _runtimes(section: Node) -> None:
    for node in section.members().values():
        if not QUEUE_NAME.fullmatch(node.text()):
            raise node.error('Name what a worker\'s --runtime is, or "default".')


def _secrets(section: Node) -> None:
    for node in section.members().values():
        for each in node.members().values() if isinstance(node.value, dict) else [node]:
            _from_a_variable(each, each.value)


def _service_principal(section: Node) -> None:
    require_known(section, ("tenant", "client_id", "secret"))
    section.get("tenant").text()
    section.get("client_id").text()
    _from_a_variable(section.get("secret"), section.get("secret").value)


def _stand_ins(section: Node) -> None:
    for path, node in section.members().items():
        if not _STAND_IN_PATH.fullmatch(path):
            raise node.error('Name a stand-in as a run\'s output does, such as "sql/hr-prod".')
        if not re.fullmatch(r"\w[\w .-]*", node.text()):
            raise node.error('Give its new name alone, such as "hr".')
