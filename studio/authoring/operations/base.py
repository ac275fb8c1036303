"""An operation changes an open document, or what is chosen in it.

The browser sends `{"op": NAME, ...}`. A DefinitionError refuses it, and nothing is changed.
"""

import copy
from collections.abc import Callable

from factories.definitions.connection_strings import MASK
from factories.definitions.masking import keep_secrets
from factories.definitions.node import Node
from factories.definitions.resources import Resource
from studio.authoring.document import OpenDocument, path_of

Operation = Callable[[OpenDocument, Node], None]

_OPERATIONS: dict[str, Operation] = {}


def operation(name: str) -> Callable[[Operation], Operation]:
    return lambda act: _OPERATIONS.setdefault(name, act)


def apply(document: OpenDocument, request: Node) -> None:
    act = _OPERATIONS[request.get("op").choice(list(_OPERATIONS))]
    if MASK not in str(request.get("value").value):
        act(document, request)
        return
    # A control shows a mask for a secret that has been typed and not yet saved.
    before = Resource(document.kind, "", copy.deepcopy(document.content))
    act(document, request)
    kept = keep_secrets(document.resource, before, document.catalog, checks_address=False)
    document.content = kept.document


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
