"""The Author page. Every action answers with all of it, and htmx morphs the difference in."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from factories.definitions.json_text import JsonSyntaxError
from factories.definitions.resources import resource_key
from factories.drafts.base import Draft
from factories.validation.remembering import count_unchecked
from studio.authoring.desk import open_document, views_of
from studio.authoring.editor import Editor
from studio.authoring.forms.panel import TABS
from studio.authoring.tree import tree_of

_CHECKED_QUICKLY = 400


def workspace(
    request: HttpRequest, draft: Draft, editor: Editor | None, *, status: int = 200, **shown: Any
) -> HttpResponse:
    changes = draft.changes()
    changed = {change.resource.key for change in changes} | set(draft.overridden())
    tree = tree_of(draft, changed, resource_key(editor.kind, editor.opened_as) if editor else "")
    context = {
        "factory": draft.factory,
        "draft": draft,
        "tree": tree,
        "changes": changes,
        "is_slow_to_validate": count_unchecked(draft.to_publish(), draft.catalog)
        > _CHECKED_QUICKLY,
        "broken_files": draft.broken_files(),
        "editor": editor,
        **shown,
    }
    context["takes_folders"] = editor and any(
        b.takes_folders for b in tree if b.kind is editor.kind
    )
    context["has_form"] = editor and editor.kind in TABS
    # After that, the browser asks for these itself.
    with suppress(JsonSyntaxError):
        if editor and request.method == "GET":
            context |= views_of(open_document(draft, editor))
    response = render(request, "authoring/workspace.html", context, status=status)
    if request.method == "POST" and editor and editor.is_saved:
        response["HX-Replace-Url"] = reverse(
            "edit", args=[draft.factory.name, editor.kind, editor.opened_as]
        )
    return response
