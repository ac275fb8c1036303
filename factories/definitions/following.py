"""What an edit has renamed, and how the other resources follow it."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from factories.definitions import renaming
from factories.definitions.editing import node_at, put
from factories.definitions.errors import JsonPath
from factories.definitions.node import Json
from factories.definitions.renaming import Names, member
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.usage import GLOBAL_PARAMETERS, mentions, usages_of

Origins = Mapping[str, str]
"""What the forms have renamed since the last save: the first name, by `SECTION/PRESENT NAME`."""


@dataclass(frozen=True)
class InnerRenames:
    parameters: Names
    variables: Names
    activities: Names

    @classmethod
    def between(cls, stored: Resource, edited: Resource, origins: Origins) -> "InnerRenames":
        """Without word from a form, a new name in an old one's place needs the same contents."""
        sides = (stored, edited)
        old, new = (renaming.declared_parameters(each.kind, each.document) for each in sides)

        def is_same_parameter(old_name: str, new_name: str) -> bool:
            was, now = (renaming.parameters_read(each.kind, each.document) for each in sides)
            is_read_alike = (old_name.casefold() in was) == (new_name.casefold() in now)
            return is_read_alike and _outline(old[old_name]) == _outline(new[new_name])

        old_variables, new_variables = (_variables(each) for each in sides)
        old_activities, new_activities = (_activities(each) for each in sides)
        return cls(
            _pair("parameters", list(old), list(new), origins, is_same_parameter),
            _pair("variables", old_variables, new_variables, origins),
            _pair("activities", old_activities, new_activities, origins),
        )

    def applied_to(self, resource: Resource) -> Resource:
        if not (self.parameters or self.variables or self.activities):
            return resource
        document = copy.deepcopy(resource.document)
        renaming.rename_parameters(resource.kind, document, self.parameters)
        renaming.rename_variables(document, self.variables)
        renaming.rename_activities(document, self.activities)
        return Resource(resource.kind, resource.name, document)


def _outline(declaration: Json) -> Json:
    """A secure default is a mask on one side."""
    type_name = member(declaration, "type")
    return type_name if str(type_name).lower() == "securestring" else declaration


def _variables(resource: Resource) -> list[str]:
    declared = member(resource.properties.value, "variables")
    return list(declared) if isinstance(declared, dict) else []


def renamed_parameters(stored: Resource, edited: Resource, origins: Origins) -> Names:
    if stored.kind is not Kind.DATA_FLOW:
        return InnerRenames.between(stored, edited, origins).parameters
    # They are declared in its script, which cannot be read here. So only a form's word counts.
    keys = ((key.partition("/"), first) for key, first in origins.items())
    return {first: name for (section, _, name), first in keys if section == "parameters"}


def renamed_ends(stored: Resource, edited: Resource, origins: Origins) -> Names:
    """A data flow's sources and sinks. Pipelines give values to their datasets by those names."""
    old, new = _ends(stored), _ends(edited)
    return _pair("ends", list(old), list(new), origins, lambda was, now: old[was] == new[now])


def _ends(flow: Resource) -> dict[str, Json]:
    settings = member(flow.properties.value, "typeProperties")
    lists = [member(settings, key) for key in ("sources", "sinks") if flow.kind is Kind.DATA_FLOW]
    return {
        str(member(each, "name")): member(each, "dataset") or member(each, "linkedService")
        for listed in lists
        if isinstance(listed, list)
        for each in listed
    }


def _activities(resource: Resource) -> list[str]:
    found = renaming.activities_in(member(resource.properties.value, "activities"))
    return [str(member(each, "name")) for each in found]


def _pair(
    section: str,
    old: list[str],
    new: list[str],
    origins: Origins,
    is_same: Callable[[str, str], bool] = lambda old, new: True,
) -> dict[str, str]:
    if old == new:
        return {}
    by_key = {name.casefold(): name for name in old}
    became: dict[str, str] = {}
    for name in new:
        if first := by_key.get(origins.get(f"{section}/{name}", name).casefold()):
            became.setdefault(first, name)
    if len(old) == len(new):
        for first, name in zip(old, new, strict=True):
            is_unknown = f"{section}/{name}" not in origins and name not in became.values()
            if first not in became and is_unknown and is_same(first, name):
                became[first] = name
    return {first: name for first, name in became.items() if first != name}


def under_name(resource: Resource, name: str) -> Resource:
    document = copy.deepcopy(resource.document)
    put(document, resource.root.get("name"), name)
    return Resource(resource.kind, name, document)


def with_new_names(resource: Resource, names: Mapping[str, str]) -> Resource:
    """Its references, changed to the new names. Those are given by the old keys."""
    document = copy.deepcopy(resource.document)
    for mention in mentions(resource):
        if mention.key in names and mention.key != GLOBAL_PARAMETERS:
            put(document, node_at(resource.root, mention.path), names[mention.key])
    return Resource(resource.kind, resource.name, document)


def followers(
    stored: Resource, name: str, parameters: Names, ends: Names, definitions: Definitions
) -> Iterator[tuple[Resource, Resource]]:
    """Each other resource that must change if it takes that name, before and after."""
    if name == stored.name and not parameters and not ends:
        return
    users = {each.user.key: each.user for each in usages_of(stored.key, definitions)}
    for flow in [each for each in users.values() if each.kind is Kind.DATA_FLOW and parameters]:
        users |= {each.user.key: each.user for each in usages_of(flow.key, definitions)}
    for user in users.values():
        changed = with_new_names(user, {stored.key: name} if name != stored.name else {})
        if stored.kind is Kind.GLOBAL_PARAMETERS:
            renaming.rename_global_reads(changed.document, parameters)
        for path in _passed_to(stored, user, definitions):
            renaming.rename_keys(node_at(changed.root, path).value, parameters)
        for mention in (each for each in mentions(user) if ends and each.key == stored.key):
            reference = node_at(changed.root, mention.path[:-1]).value
            for key in ("datasetParameters", "linkedServiceParameters"):
                renaming.rename_keys(member(reference, key), ends)
        if changed != user:
            yield user, changed


def _passed_to(target: Resource, user: Resource, definitions: Definitions) -> Iterator[JsonPath]:
    """Where `user` gives values to the target's parameters. The innermost come first."""
    for mention in reversed(mentions(user)):
        if str(mention.path[-1]).lower() != "referencename":
            continue
        reference = mention.path[:-1]
        if mention.key == target.key:
            # For a pipeline, they stand beside the reference.
            yield (*(reference[:-1] if target.kind is Kind.PIPELINE else reference), "parameters")
        elif mention.key.startswith(f"{Kind.DATA_FLOW}/"):
            flow = definitions.find(Kind.DATA_FLOW, mention.key.partition("/")[2])
            given: Any = member(node_at(user.root, reference).value, "datasetParameters")
            for step in _steps_using(target, flow) if flow and isinstance(given, dict) else ():
                yield (*reference, "datasetParameters", step)


def _steps_using(target: Resource, flow: Resource) -> list[str]:
    """A data flow's sources and sinks get their values, by name, from the activity that runs it."""
    paths = (each.path[:-2] for each in mentions(flow) if each.key == target.key)
    return [str(member(node_at(flow.root, path).value, "name")) for path in paths]
