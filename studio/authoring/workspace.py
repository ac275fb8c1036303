"""The Author page. Every action answers with all of it, and htmx morphs the difference in."""

from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from factories.definitions.resources import Kind, Resource
from factories.drafts.base import Draft
from factories.starters import Starter, starters

_IN_EITHER = (Kind.PIPELINE, Kind.DATASET, Kind.LINKED_SERVICE)
_ALWAYS_LISTED = {1: _IN_EITHER, 2: (*_IN_EITHER, Kind.TRIGGER)}


@dataclass(frozen=True)
class Editor:
    kind: Kind
    text: str
    opened_as: str = ""
    """Empty until it is first saved."""
    tag: str = ""
    is_saved: bool = False
    """Whether `text` is what the draft holds. If not, the browser keeps what was typed."""

    @classmethod
    def on(cls, draft: Draft, resource: Resource) -> "Editor":
        return cls(resource.kind, draft.text(resource), resource.name, draft.tag(resource), True)

    @classmethod
    def posted(cls, request: HttpRequest) -> "Editor | None":
        form = request.POST
        if "kind" not in form:
            return None
        text = form.get("text", "").replace("\r\n", "\n")
        return cls(kind_named(form["kind"]), text, form.get("opened_as", ""), form.get("tag", ""))


@dataclass(frozen=True)
class Branch:
    kind: Kind
    resources: list[tuple[Resource, bool]]
    """Each with whether it differs from the published one."""
    starters: list[Starter]


def kind_named(name: object) -> Kind:
    try:
        return Kind(str(name))
    except ValueError:
        raise Http404 from None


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
        "tree": tree,
        "changes": changes,
        "broken_files": draft.broken_files(),
        "editor": editor,
        **shown,
    }
    response = render(request, "authoring/workspace.html", context, status=status)
    if request.method == "POST" and editor and editor.is_saved:
        response["HX-Replace-Url"] = reverse(
            "edit", args=[draft.factory.name, editor.kind, editor.opened_as]
        )
    return response
