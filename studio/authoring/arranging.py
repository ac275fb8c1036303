"""The buttons that clone a resource, and that move one to a folder."""

from dataclasses import replace

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from factories.drafts import copies
from factories.drafts.base import Draft
from studio.access.audit import audit
from studio.authoring.actions import action
from studio.authoring.editor import Editor, kind_named
from studio.authoring.workspace import workspace


@action(saves_first=True)
def clone(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    if editor is None:
        raise Http404
    twin = copies.clone(draft, editor.kind, editor.opened_as)
    audit(request, draft.factory, "cloned in a draft", f"{editor.opened_as}, as {twin.root.place}")
    messages.success(request, f"This is a clone of '{editor.opened_as}'.")
    return HttpResponseClientRedirect(
        reverse("edit", args=[draft.factory.name, twin.kind, twin.name])
    )


@action(saves_first=True)
def move(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    """`moved` is the `KIND/NAME` that was dragged. Without it, the open resource moves."""
    kind, _, name = request.POST.get("moved", "").partition("/")
    if editor and not name:
        kind, name = editor.kind, editor.opened_as
    folder = request.POST.get("folder", "")
    moved = copies.move_to_folder(draft, kind_named(kind), name, folder)
    audit(request, draft.factory, "moved in a draft", f"{moved.root.place}, to /{folder}")
    if editor and (editor.kind, editor.opened_as) == (moved.kind, moved.name):
        editor = replace(Editor.on(draft, moved), followers=editor.followers)
    return workspace(request, draft, editor)
