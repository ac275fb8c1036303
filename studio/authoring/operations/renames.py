"""Renaming an activity, a parameter or a variable."""

from factories.definitions.editing import put
from factories.definitions.node import Node
from studio.authoring.document import OpenDocument
from studio.authoring.operations.base import operation, target
from studio.authoring.operations.values import rename_member


@operation("rename-activity")
def rename_activity(document: OpenDocument, request: Node) -> None:
    name = request.get("value").text()
    put(document.content, target(document, request), name)
    document.selection.chosen = [name]


@operation("rename-declaration")
def rename_declaration(document: OpenDocument, request: Node) -> None:
    rename_member(document, request)
