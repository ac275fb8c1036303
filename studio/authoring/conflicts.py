"""When someone else has saved the resource since it was opened here."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from factories.definitions.differences import stretches_between
from factories.definitions.json_edits import formatted, rewrite
from factories.definitions.json_text import JsonSyntaxError, parse_document
from factories.definitions.merging import Clash, merge
from factories.models import Factory
from studio.authoring.desk import posted_document


def compare(request: HttpRequest, factory: Factory) -> HttpResponse:
    """`base` is the text as it was opened."""
    try:
        document = posted_document(request, factory)
        base = parse_document(request.POST.get("base", ""))
    except JsonSyntaxError:
        raise Http404 from None
    stored = document.draft.definitions().find(document.kind, document.opened_as)
    if stored is None:
        raise Http404
    theirs, clash = document.draft.text(stored), None
    try:
        merge(base, document.content, parse_document(theirs))
    except Clash as error:
        clash = error
    # In their layout, so that only what differs stands out.
    mine = rewrite(theirs, document.shown.document)
    context = {
        "theirs": theirs,
        "tag": document.draft.tag(stored),
        "clash": clash,
        "stretches": stretches_between(formatted(theirs), formatted(mine)),
    }
    return render(request, "authoring/conflict.html", context)
