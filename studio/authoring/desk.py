"""Keeping the canvas, the form and the text in step.

The browser holds the text, which is the only truth. It sends that with an operation, and gets back
the change to the text and the views of the result. Nothing is stored until Save.
"""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_edits import formatted, rewrite
from factories.definitions.json_text import JsonSyntaxError, parse_value
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.drafts.base import Draft
from factories.models import Factory
from studio.authoring import operations
from studio.authoring.canvas.board import board_of
from studio.authoring.document import OpenDocument, Selection
from studio.authoring.editor import Editor, in_javascript_units
from studio.authoring.flows.panel import flow_views
from studio.authoring.forms.panel import TABS, panel_of
from studio.frame.requests import draft_of


def open_document(draft: Draft, editor: Editor) -> OpenDocument:
    """Raises JsonSyntaxError."""
    selection = Selection.parse(editor.selection)
    return OpenDocument(draft, editor.kind, editor.text, editor.opened_as, selection)


def posted_document(request: HttpRequest, factory: Factory) -> OpenDocument:
    """For a view that the workspace's form posts to. Raises JsonSyntaxError."""
    return open_document(draft_of(request, factory), Editor.required(request))


def views_of(document: OpenDocument) -> dict[str, Any]:
    """The context of `authoring/design.html`."""
    context: dict[str, Any] = {"factory": document.draft.factory, "document": document}
    if document.kind is Kind.DATA_FLOW:
        context |= flow_views(document)
    elif document.kind in TABS:
        context["panel"] = panel_of(document)
    if document.kind is Kind.PIPELINE:
        context["board"] = board_of(document)
    return context


def edit(request: HttpRequest, factory: Factory) -> HttpResponse:
    editor = Editor.required(request)
    draft, text, reply = draft_of(request, factory), editor.text, {}
    try:
        document = open_document(draft, editor)
    except JsonSyntaxError as error:
        return JsonResponse({"unreadable": str(error)})
    if asked := request.POST.get("op"):
        try:
            operations.apply(document, Node(parse_value(asked), Place("The edit")))
            text = rewrite(editor.text, document.content)
            text = formatted(text) if document.is_to_be_formatted else text
            parse_value(text)
        except (DefinitionError, JsonSyntaxError) as error:
            reply["refusal"] = error.message if isinstance(error, DefinitionError) else str(error)
            document, text = open_document(draft, editor), editor.text
    html = render_to_string("authoring/design.html", views_of(document), request)
    has_secrets = document.shown != document.resource
    return JsonResponse(
        {
            **reply,
            "change": text_change(editor.text, text),
            "selection": str(document.selection),
            "html": html,
            # What the browser may keep on disk, so that the edit outlives a closed tab.
            "withoutSecrets": rewrite(text, document.shown.document) if has_secrets else None,
        }
    )


def text_change(old: str, new: str) -> dict[str, object] | None:
    if old == new:
        return None
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    return {
        "from": in_javascript_units(old[:head]),
        "to": in_javascript_units(old[: len(old) - tail]),
        "insert": new[head : len(new) - tail],
    }


def _shared_start(first: str, second: str) -> int:
    differing = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
