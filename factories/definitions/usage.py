"""Who names whom. Unlike `references`, this counts all that is written, whether it runs or not."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from factories.definitions.errors import JsonPath, Place
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.references import KIND_OF_REFERENCE
from factories.definitions.renaming import global_reads, member
from factories.definitions.resources import Definitions, Kind, Resource, remembered, resource_key
from factories.expressions.sources import INNER_LISTS

GLOBAL_PARAMETERS = resource_key(Kind.GLOBAL_PARAMETERS, "default")

_KIND_BY_ENDING = {
    "linkedservice": Kind.LINKED_SERVICE,
    "linkedservicename": Kind.LINKED_SERVICE,
    "linkedservicenames": Kind.LINKED_SERVICE,
    "gatewayname": Kind.GATEWAY,
    "trainedmodeldatasetname": Kind.DATASET,
    "webserviceinput": Kind.DATASET,
}
"""For the keys under which version 1 writes a bare name."""
_KIND_OF_KEY = {
    **dict.fromkeys(("inputs", "outputs", "dataset", "datasets"), Kind.DATASET),
    **dict.fromkeys(("pipeline", "pipelinereference"), Kind.PIPELINE),
    "referencetrigger": Kind.TRIGGER,
    "connectvia": Kind.INTEGRATION_RUNTIME,
}
"""For a reference that leaves out its `type`."""
_WRAPPERS = ("value", "referencename", "activity")
_USERS_OWN = {
    *("parameters", "variables", "body", "headers", "extendedproperties", "defines"),
    "storedprocedureparameters",
}
"""Under these, the keys are the author's, and mean nothing to ADF."""


@dataclass(frozen=True)
class Mention:
    key: str
    path: JsonPath
    """Of the name."""


@dataclass(frozen=True)
class Usage:
    user: Resource
    path: JsonPath

    @property
    def place(self) -> Place:
        return Place(self.user.root.place.resource, self.path)

    @property
    def activity(self) -> str:
        return activity_holding(self.user.document, self.path)

    @property
    def field(self) -> str:
        """The innermost key that says what the place is for."""
        keys = [step for step in self.path if isinstance(step, str)]
        telling = (key for key in reversed(keys) if key.lower() not in _WRAPPERS)
        key = next(telling, keys[-1])
        return keys[-2] if key == "name" and keys[-2:-1] in (["inputs"], ["outputs"]) else key


def activity_holding(document: JsonObject, path: JsonPath) -> str:
    """The name of the innermost activity on the way to that place, if there is one."""
    value: Json = document
    found, key = "", ""
    for step in path:
        if isinstance(step, int) and isinstance(value, list):
            value = value[step]
            if key in INNER_LISTS and key != "cases":
                found = str(member(value, "name") or "")
        elif isinstance(value, dict):
            value, key = value[str(step)], str(step).lower()
    return found


@remembered
def mentions(resource: Resource) -> list[Mention]:
    properties = resource.properties
    # A version 1 pipeline that runs once may carry datasets of its own.
    carried = member(properties.value, "datasets")
    own = {
        resource_key(Kind.DATASET, str(member(each, "name")))
        for each in (carried if isinstance(carried, list) else ())
    }
    found = [
        each for each in _search(properties.value, properties.place.path) if each.key not in own
    ]
    return found + [Mention(GLOBAL_PARAMETERS, path) for path in global_reads(resource.document)]


def _search(value: Json, path: JsonPath, key: str = "", is_own: bool = False) -> Iterator[Mention]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _search(item, (*path, index), key, is_own)
    elif isinstance(value, dict):
        if mention := _in_object(Node(value, Place("", path)), "" if is_own else key):
            yield mention
        is_by_port = key in ("webserviceinputs", "webserviceoutputs")
        for name, each in value.items():
            inner = "webserviceinput" if is_by_port else name.lower()
            yield from _search(each, (*path, name), inner, is_own or inner in _USERS_OWN)
    elif isinstance(value, str) and not is_own and (kind := _kind_by_ending(key)):
        yield Mention(resource_key(kind, value), path)


def _in_object(node: Node, key: str) -> Mention | None:
    name = node.get("referenceName")
    if name.present:
        stated = node.get("type").value
        kind = KIND_OF_REFERENCE.get(str(stated).casefold())
        kind = kind or _KIND_OF_KEY.get(key) or _kind_by_ending(key)
    elif key in ("inputs", "outputs") and _is_in_activity(node.place.path):
        kind, name = Kind.DATASET, node.get("name")
    else:
        return None
    if kind and isinstance(name.value, str):
        return Mention(resource_key(kind, name.value), name.place.path)
    return None


def _is_in_activity(path: JsonPath) -> bool:
    return len(path) >= 4 and str(path[-4]).lower() in INNER_LISTS


@lru_cache(maxsize=1024)
def _kind_by_ending(key: str) -> Kind | None:
    return next((kind for ending, kind in _KIND_BY_ENDING.items() if key.endswith(ending)), None)


def usages_of(key: str, definitions: Definitions) -> list[Usage]:
    """Those in other resources."""
    users = sorted(_index(definitions).get(key, ()), key=lambda each: each[0].key)
    return [Usage(user, path) for user, path in users if user.key != key]


def writers_of(definitions: Definitions, dataset_key: str) -> list[Resource]:
    """The pipelines that have it among an activity's outputs."""
    found = {
        user.key: user
        for user, path in _index(definitions).get(dataset_key, ())
        if user.kind is Kind.PIPELINE and len(path) > 3 and str(path[-3]).lower() == "outputs"
    }
    return [found[key] for key in sorted(found)]


@lru_cache(maxsize=4)
def _index(definitions: Definitions) -> dict[str, list[tuple[Resource, JsonPath]]]:
    index: dict[str, list[tuple[Resource, JsonPath]]] = {}
    for resource in definitions:
        for mention in mentions(resource):
            index.setdefault(mention.key, []).append((resource, mention.path))
    return index
