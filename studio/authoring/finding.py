"""Search, where a resource is used, and which folders there are."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from factories.definitions.resources import resource_key
from factories.definitions.search import search
from factories.definitions.usage import usages_of
from factories.drafts.copies import folder_of
from factories.models import Factory
from studio.authoring.editor import Editor
from studio.authoring.tree import Folder
from studio.frame.requests import draft_of

MOST_HITS = 100


def hits(request: HttpRequest, factory: Factory) -> HttpResponse:
    """A POST, so that what someone looks for stays out of the server's log."""
    draft, words = draft_of(request, factory), request.POST.get("words", "")[:200]
    found = search(words, draft.definitions(), draft.catalog, most=MOST_HITS + 1)
    context = {"factory": factory, "hits": found[:MOST_HITS], "has_more": len(found) > MOST_HITS}
    return render(request, "authoring/hits.html", context)


def where_used(request: HttpRequest, factory: Factory) -> HttpResponse:
    editor = Editor.required(request)
    key = resource_key(editor.kind, editor.opened_as)
    usages = usages_of(key, draft_of(request, factory).definitions())
    context = {"factory": factory, "editor": editor, "usages": usages}
    return render(request, "authoring/where_used.html", context)


def folders(request: HttpRequest, factory: Factory) -> HttpResponse:
    editor, definitions = Editor.required(request), draft_of(request, factory).definitions()
    resource = definitions.find(editor.kind, editor.opened_as)
    context = {
        "factory": factory,
        "editor": editor,
        "present": "/".join(folder_of(resource)) if resource else "",
        "folders": Folder.holding(definitions.of_kind(editor.kind)).paths(),
    }
    return render(request, "authoring/move.html", context)
