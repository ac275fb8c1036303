"""Renaming an activity, a parameter or a variable, wherever the open document speaks of it.

Other resources follow on Save, which learns of the rename from the selection.
"""

from factories.definitions import renaming
from factories.definitions.editing import put
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from studio.authoring.document import OpenDocument
from studio.authoring.operations.base import operation, target


@operation("rename-activity")
def rename_activity(document: OpenDocument, request: Node) -> None:
    node, new = target(document, request), _new_name(request)
    own = document.at(node.place.path[:-1]).value
    everyone = renaming.activities_in(document.content)
    if not any(each is own for each in everyone):
        raise node.error("That activity is no longer there.")
    others = {str(renaming.member(each, "name")).casefold() for each in everyone if each is not own}
    if new.casefold() in others:
        raise node.error(f"There is already an activity named '{new}'.")
    old = str(node.value)
    # Of two with one name, the other keeps whatever points to that name.
    if old.casefold() not in others:
        renaming.rename_activity(document.content, old, new)
        note_rename(document, "activities", old, new)
        if document.selection.inside[:1] == [old]:
            document.selection.inside[0] = new
    put(document.content, node, new)
    document.selection.chosen = [new]


@operation("rename-declaration")
def rename_declaration(document: OpenDocument, request: Node) -> None:
    *way, last = target(document, request).place.path
    holder, old, new = document.at(tuple(way)), str(last), _new_name(request)
    if old not in holder.members():
        raise holder.error(f"'{old}' is no longer there.")
    if any(key != old and key.casefold() == new.casefold() for key in holder.members()):
        raise holder.error(f"There is already one named '{new}'.")
    if document.kind is Kind.PIPELINE and str(way[-1]).lower() == "variables":
        renaming.rename_variables(document.content, {old: new})
        note_rename(document, "variables", old, new)
    else:
        renaming.rename_parameters(document.kind, document.content, {old: new})
        note_rename(document, "parameters", old, new)


def _new_name(request: Node) -> str:
    name = request.get("value").text().strip()
    if not name:
        raise request.error("A name cannot be empty.")
    if len(name) > MAX_RESOURCE_NAME or not name.isprintable():
        raise request.error(f"A name has at most {MAX_RESOURCE_NAME} characters, all on one line.")
    return name


def note_rename(document: OpenDocument, section: str, old: str, new: str) -> None:
    """Earlier entries stay, as Undo may bring their names back."""
    selection, stored = document.selection, document.draft.definitions()
    if opened := stored.find(document.kind, document.opened_as):
        tag = document.draft.tag(opened)
        origins = selection.origins_since(tag)
        origins[f"{section}/{new}"] = origins.get(f"{section}/{old}", old)
        selection.origins, selection.origins_tag = origins, tag
