"""Opening things in the editor."""

from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse

from factories import clock
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_text import dump_document, parse_value
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.drafts.marks import marks_for
from factories.models import Factory
from factories.starters import starter_document, starters
from studio.authoring.editor import Editor, in_javascript_units, kind_named
from studio.authoring.json_help import JsonHelp
from studio.authoring.workspace import workspace
from studio.frame.requests import draft_of


def overview(request: HttpRequest, factory: Factory) -> HttpResponse:
    return workspace(request, draft_of(request, factory), None)


def edit(request: HttpRequest, factory: Factory, kind: str, name: str) -> HttpResponse:
    draft = draft_of(request, factory)
    resource = draft.definitions().find(kind_named(kind), name)
    if resource is None:
        # Monitor links to pipelines that have since gone, or are in someone else's draft.
        return workspace(
            request, draft, None, refusal=draft.definitions().explain_absence(Kind(kind), name)
        )
    editor = replace(Editor.on(draft, resource), selection=request.GET.get("selection", ""))
    # Someone who follows a finding has more of them to go through.
    report = draft.validate() if "findings" in request.GET else None
    return workspace(request, draft, editor, report=report)


def new(request: HttpRequest, factory: Factory, kind: str, type_name: str) -> HttpResponse:
    draft, new_kind = draft_of(request, factory), kind_named(kind)
    for starter in starters(new_kind, draft.definitions(), draft.catalog):
        if starter.type_name == type_name:
            today = clock.now().date().isoformat()
            document = starter_document(
                new_kind, starter, draft.definitions(), today, request.GET.get("pipeline", "")
            )
            return workspace(request, draft, Editor(new_kind, dump_document(document)))
    raise Http404


def marks(request: HttpRequest, factory: Factory) -> HttpResponse:
    editor = Editor.required(request)

    found = [
        {
            "from": in_javascript_units(editor.text[: mark.start]),
            "to": in_javascript_units(editor.text[: mark.end]),
            "severity": mark.severity,
            "message": mark.message,
        }
        for mark in marks_for(
            draft_of(request, factory), editor.kind, editor.text, opened_as=editor.opened_as
        )
    ]
    return JsonResponse({"marks": found})


def keys(request: HttpRequest, factory: Factory) -> HttpResponse:
    draft = draft_of(request, factory)
    try:
        steps = Node(parse_value(request.POST.get("way", "")), Place("The way")).items()
        way = [(key.text(), type_name.text()) for key, type_name in (s.items() for s in steps)]
    except (ValueError, DefinitionError):
        raise Http404 from None
    found = JsonHelp(draft.definitions(), draft.catalog).keys_at(
        kind_named(request.POST.get("kind")), way
    )
    shown = ("name", "help", "kind", "choices", "opening")
    return JsonResponse({"keys": [{name: getattr(key, name) for name in shown} for key in found]})
