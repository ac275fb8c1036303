"""Choosing, adding, deleting and copying activities on the canvas."""

import copy
import re
from itertools import pairwise

from factories.definitions.editing import free_name, put, remove
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_text import JsonSyntaxError, parse_value
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.renaming import rename_activity
from factories.definitions.views import Activity, Pipeline
from studio.authoring.canvas.outline import Branch, Outline
from studio.authoring.canvas.palette import addable, new_activity
from studio.authoring.document import OpenDocument, path_of
from studio.authoring.operations.arrows import dependency, drop_dependencies
from studio.authoring.operations.base import operation


@operation("choose")
def choose(document: OpenDocument, request: Node) -> None:
    """No `names` means the pipeline itself."""
    namesake = request.get("namesake")
    document.selection.chosen = [each.text() for each in request.get("names").items()]
    document.selection.namesake = namesake.integer() if namesake.present else 0


@operation("go-to-activity")
def go_to_activity(document: OpenDocument, request: Node) -> None:
    """At any depth. It may have been deleted since a debug run began."""
    name = request.get("name").text()
    if activity := next((each for each in document.activities() if each.name == name), None):
        document.choose(activity)


@operation("open-branch")
def open_branch(document: OpenDocument, request: Node) -> None:
    """On the way out, the container that is left becomes the chosen one."""
    outline, inside = Outline(document), list(path_of(request.get("inside")))
    if sum(each.inside == inside for each in outline.branches) > 1:
        raise request.error(f"Several containers are named '{inside[0]}'. Rename one of them.")
    way = outline.trail(outline.shown.node.place.path)
    left = [inner.container for outer, inner in pairwise(way) if outer.inside == inside]
    document.selection.inside, document.selection.chosen = inside, []
    if left and left[0]:
        document.choose(left[0])


@operation("add-activity")
def add_activity(document: OpenDocument, request: Node) -> None:
    """To the list that is shown. With `after`, it follows that activity's success."""
    outline, offered = Outline(document), addable(document.catalog, document.adf_version)
    declaration = offered[request.get("type").choice(list(offered))]
    name = free_name(declaration.label, [each.name for each in outline.activities])
    activity = new_activity(declaration, document.adf_version, name)
    if request.get("after").present and document.adf_version == 2:
        activity["dependsOn"] = [dependency(request.get("after").text(), ["Succeeded"])]
    _append(document, outline.shown, [activity])
    document.selection.tab = ""


@operation("delete-activities")
def delete_activities(document: OpenDocument, request: Node) -> None:
    outline = Outline(document)
    branch, chosen = outline.shown, outline.chosen
    for activity in reversed(chosen):
        remove(document.content, activity.node)
    names = {each.name.casefold() for each in branch.activities}
    gone = {each.name.casefold() for each in chosen} - names
    for activity in branch.activities:
        drop_dependencies(document.content, activity, gone.__contains__)
    document.selection.inside, document.selection.chosen = branch.inside, []


@operation("toggle-active")
def toggle_active(document: OpenDocument, request: Node) -> None:
    """Deactivate the chosen ones or, if all are inactive, activate them."""
    if document.adf_version == 1:
        raise request.error("Version 1 has no inactive activities.")
    nodes = [each.node for each in Outline(document).chosen]
    activates = all(str(node.get("state").value).casefold() == "inactive" for node in nodes)
    for node in nodes:
        state, mark = node.get("state"), node.get("onInactiveMarkAs")
        if activates:
            remove(document.content, state)
            remove(document.content, mark)
        else:
            put(document.content, state, "Inactive")
            put(document.content, mark, mark.value or "Succeeded")


@operation("duplicate-activities")
def duplicate_activities(document: OpenDocument, request: Node) -> None:
    """The copies wait for the same activities as the originals."""
    outline = Outline(document)
    copies = [copy.deepcopy(each.node.value) for each in outline.chosen]
    _append(document, outline.shown, _with_free_names(copies, outline))


@operation("paste-activities")
def paste_activities(document: OpenDocument, request: Node) -> None:
    """`text` is the JSON of one activity, or of a list. Only their own arrows come with them."""
    outline = Outline(document)
    try:
        value = parse_value(request.get("text").text())
        pasted: list[Json] = list(value) if isinstance(value, list) else [value]
        holder: JsonObject = {"activities": pasted}
        scopes = list(Pipeline("", Node(holder, Place(""))).scopes())
        names = {each.name.casefold() for each in scopes[0] if each.type_name}
    except (JsonSyntaxError, DefinitionError):
        raise request.error("The clipboard holds no activities. Copy some first.") from None
    for activity in scopes[0]:
        drop_dependencies(holder, activity, lambda name: name not in names)
    _append(document, outline.shown, _with_free_names(pasted, outline))


def _with_free_names(activities: list[Json], outline: Outline) -> list[Json]:
    pipeline = Pipeline("", Node({"activities": activities}, Place("")))
    names = [each.name for each in pipeline.all_activities]
    taken = {each.name.casefold() for each in outline.activities}
    for old in [name for name in names if name.casefold() in taken]:
        names.append(free_name(re.sub(r"_copy\d+$", "", old) + "_copy", [*taken, *names]))
        rename_activity(activities, old, names[-1])
    return activities


def _append(document: OpenDocument, branch: Branch, activities: list[Json]) -> None:
    """They become the chosen ones."""
    nodes = [
        Node(value, branch.node.place / index)
        for index, value in enumerate(activities, len(branch.node.items()))
    ]
    for node in nodes:
        put(document.content, node, node.value)
    document.selection.inside, document.selection.namesake = branch.inside, 0
    document.selection.chosen = [Activity.at(node).name for node in nodes]
