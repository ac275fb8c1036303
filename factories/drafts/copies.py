"""Cloning a resource, and moving one to a folder."""

import copy

from factories.definitions.editing import free_name, put, remove
from factories.definitions.following import under_name
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.definitions.renaming import member
from factories.definitions.resources import Kind, Resource
from factories.drafts.base import Draft, DraftError, Write

IN_FOLDERS = (Kind.PIPELINE, Kind.DATASET, Kind.DATA_FLOW)
MAX_FOLDER_DEPTH = 12


def clone(draft: Draft, kind: Kind, name: str) -> Resource:
    """With its secrets, which still go only to the address that they were typed for."""
    if kind is Kind.GLOBAL_PARAMETERS:
        raise DraftError("A factory has one set of global parameters.")
    with draft.changing():
        original = draft.definitions().require(kind, name)
        taken = [each.name for each in draft.definitions().of_kind(kind)]
        stem = f"{original.name[: MAX_RESOURCE_NAME - 12]}_copy"
        twin = under_name(original, free_name(stem, taken))
        # Azure's marks of identity belong to the original.
        for key in ("id", "etag"):
            remove(twin.document, twin.root.get(key))
        draft.apply([Write(twin, None)])
    return twin


def folder_of(resource: Resource) -> list[str]:
    name = member(member(resource.properties.value, "folder"), "name")
    return _steps(name) if isinstance(name, str) else []


def _steps(folder: str) -> list[str]:
    steps = [step.strip() for step in folder.split("/") if step.strip()]
    return [*steps[:MAX_FOLDER_DEPTH], *filter(None, ["/".join(steps[MAX_FOLDER_DEPTH:])])]


def move_to_folder(draft: Draft, kind: Kind, name: str, folder: str) -> Resource:
    """An empty `folder` is the top."""
    if kind not in IN_FOLDERS or draft.definitions().adf_version == 1:
        raise DraftError("Only version 2's pipelines, datasets and data flows go in folders.")
    with draft.changing():
        stored = draft.definitions().require(kind, name)
        moved = Resource(kind, stored.name, copy.deepcopy(stored.document))
        node = moved.properties.get("folder")
        if steps := _steps(folder):
            put(moved.document, node.get("name"), "/".join(steps))
        else:
            remove(moved.document, node)
        draft.apply([Write(moved, stored)])
    return moved
