"""An operation changes an open document, or what is chosen in it.

The browser sends `{"op": NAME, ...}`. A DefinitionError refuses it, and nothing is changed.
"""

from collections.abc import Callable

from factories.definitions.node import Node
from studio.authoring.document import OpenDocument, path_of

Operation = Callable[[OpenDocument, Node], None]

_OPERATIONS: dict[str, Operation] = {}


def operation(name: str) -> Callable[[Operation], Operation]:
    return lambda act: _OPERATIONS.setdefault(name, act)


def apply(document: OpenDocument, request: Node) -> None:
    _OPERATIONS[request.get("op").choice(list(_OPERATIONS))](document, request)


def target(document: OpenDocument, request: Node) -> Node:
    """What the request's `path` names."""
    if not (path := path_of(request.get("path"))):
        raise request.get("path").error("There is nothing to change here.")
    return document.at(path)


@operation("all")
def all_of(document: OpenDocument, request: Node) -> None:
    """Several, as one step to undo."""
    for each in request.get("steps").items():
        apply(document, each)


@operation("tab")
def open_tab(document: OpenDocument, request: Node) -> None:
    document.selection.tab = request.get("name").text()


@operation("format")
def format_text(document: OpenDocument, request: Node) -> None:
    document.is_to_be_formatted = True
