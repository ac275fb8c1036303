"""The Author page. Every action answers with all of it, and htmx morphs the difference in."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from factories.definitions.json_text import JsonSyntaxError
from factories.definitions.resources import Kind, Resource
from factories.drafts.base import Draft
from factories.starters import Starter, starters
from studio.authoring.desk import open_document, views_of
from studio.authoring.editor import Editor
from studio.authoring.forms.panel import TABS

_IN_EITHER = (Kind.PIPELINE, Kind.DATASET, Kind.LINKED_SERVICE)
_ALWAYS_LISTED = {1: _IN_EITHER, 2: (*_IN_EITHER, Kind.TRIGGER)}


@dataclass(frozen=True)
class Branch:
    kind: Kind
    resources: list[tuple[Resource, bool]]
    """Each with whether it differs from the published one."""
    starters: list[Starter]


def workspace(
    request: HttpRequest, draft: Draft, editor: Editor | None, *, status: int = 200, **shown: Any
) -> HttpResponse:
    definitions, changes = draft.definitions(), draft.changes()
    changed = {change.resource.key for change in changes} | set(draft.overridden())
    tree = [
        Branch(
            kind,
            [(resource, resource.key in changed) for resource in definitions.of_kind(kind)],
            starters(kind, definitions, draft.catalog),
        )
        for kind in Kind
        if kind in _ALWAYS_LISTED[definitions.adf_version] or definitions.of_kind(kind)
    ]
    context = {
        "factory": draft.factory,
        "draft": draft,
        "tree": tree,
        "changes": changes,
        "broken_files": draft.broken_files(),
        "editor": editor,
        **shown,
    }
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
