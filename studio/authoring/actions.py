"""The buttons of the Author page."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import JsonSyntaxError
from factories.definitions.parameters import recorded_parameters
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.drafts.base import Draft, DraftError, EditConflict
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.publishing import publish
from factories.versions import published_definitions
from runner.engine.runs import start_pipeline
from runner.models import Purpose
from runner.scheduling.triggers.control import started_keys
from studio.access.audit import audit
from studio.access.proxies import absolute_url
from studio.access.rules import View
from studio.authoring.document import Selection
from studio.authoring.editor import Editor
from studio.authoring.flows.parameters import standing_origins
from studio.authoring.plan import plan_of
from studio.authoring.workspace import workspace
from studio.frame.parameters import parameter_fields, posted_parameters
from studio.frame.requests import draft_of
from studio.manage.connections import try_connection
from studio.monitoring.backlogs import mark_done_as_posted

Action = Callable[[HttpRequest, Draft, Editor | None], HttpResponse]


def action(*, saves_first: bool) -> Callable[[Action], View]:
    """A refusal is shown above the editor, which keeps its text."""

    def decorate(act: Action) -> View:
        @wraps(act)
        def respond(request: HttpRequest, factory: Factory) -> HttpResponse:
            draft, editor = draft_of(request, factory), Editor.posted(request)
            try:
                if editor and saves_first:
                    editor = _saved(request, draft, editor)
                return act(request, draft, editor)
            except (JsonSyntaxError, DefinitionError, DraftError) as error:
                is_conflict = isinstance(error, EditConflict)
                return workspace(
                    request, draft, editor, status=422, refusal=error, is_conflict=is_conflict
                )

        return respond

    return decorate


def _saved(request: HttpRequest, draft: Draft, editor: Editor) -> Editor:
    origins = Selection.parse(editor.selection).origins_since(editor.tag)
    if editor.kind is Kind.DATA_FLOW:
        origins = standing_origins(editor.text, origins)
    done = draft.save_edit(
        editor.kind, editor.text, opened_as=editor.opened_as, tag=editor.tag, origins=origins
    )
    saved = replace(Editor.on(draft, done.resource), followers=tuple(done.followers))
    if saved.tag != editor.tag or saved.text != editor.text:
        places = (str(each.root.place) for each in [done.resource, *done.followers])
        audit(request, draft.factory, "saved a draft of", ", ".join(places))
    return saved


def _required(editor: Editor | None, kind: Kind | None = None) -> Editor:
    if editor is None or kind not in (None, editor.kind):
        raise Http404
    return editor


@action(saves_first=True)
def save(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    return workspace(request, draft, editor)


@action(saves_first=False)
def delete(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    editor = _required(editor)
    resource = draft.definitions().require(editor.kind, editor.opened_as)
    draft.delete(editor.kind, editor.opened_as, tag=editor.tag)
    audit(request, draft.factory, "deleted from a draft", resource.root.place)
    messages.success(request, f"Deleted the {resource.kind.label} '{resource.name}'.")
    return HttpResponseClientRedirect(reverse("author", args=[draft.factory.name]))


@action(saves_first=False)
def discard(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    key = request.POST.get("resource", "")
    if key not in [
        *draft.conflicts(),
        *draft.overridden(),
        *(change.resource.key for change in draft.changes()),
    ]:
        raise Http404
    draft.discard(key)
    audit(request, draft.factory, "discarded a draft of", key)
    messages.success(request, "Your change is discarded.")
    return HttpResponseClientRedirect(reverse("author", args=[draft.factory.name]))


@action(saves_first=False)
def keep_mine(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    if (key := request.POST.get("resource", "")) in [*draft.conflicts(), *draft.overridden()]:
        draft.keep_mine(key)
    return _review(request, draft, editor)


@action(saves_first=True)
def validate(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    return workspace(request, draft, editor, report=draft.validate())


@action(saves_first=False)
def test_connection(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    editor = _required(editor, Kind.LINKED_SERVICE)
    service = draft.read(editor.kind, editor.text, opened_as=editor.opened_as)
    return workspace(request, draft, editor, connection=try_connection(draft, service))


@action(saves_first=True)
def debug(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    editor = _required(editor, Kind.PIPELINE)
    if draft.definitions().adf_version == 1:
        raise DraftError("A version 1 pipeline runs by slices. Publish it to start them.")
    pipeline = Pipeline.of(draft.definitions().require(Kind.PIPELINE, editor.opened_as))
    fields, person = parameter_fields(pipeline, {}, request), request.user.get_username()
    if fields and "has_parameters" not in request.POST:
        return workspace(request, draft, editor, fields=fields)
    try:
        run = start_pipeline(
            draft.snapshot(person),
            pipeline.name,
            environment=current_environment(),
            purpose=Purpose.DEBUG,
            invoked_by=person,
            parameters=posted_parameters(request, recorded_parameters(pipeline, {})),
            server_url=absolute_url(request, ""),
            breakpoints=request.POST.getlist("breakpoint"),
        )
    except DefinitionError as error:
        return workspace(
            request, draft, editor, status=422, fields=fields, parameter_error=error.message
        )
    audit(request, draft.factory, "debugged", f"{run.pipeline_name}, as run {run.pk}")
    return workspace(request, draft, editor, debugged=run)


@action(saves_first=True)
def review(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    return _review(request, draft, editor)


def _review(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    """Say what publishing would change and start, before it does."""
    if obstacle := draft.obstacle():
        return workspace(request, draft, editor, refusal=obstacle, needs_git=True)
    report = draft.validate()
    if report.errors:
        refusal = "Nothing can be published until the errors below are mended."
        return workspace(request, draft, editor, report=report, refusal=refusal)
    return workspace(request, draft, editor, plan=plan_of(draft, report))


@action(saves_first=False)
def publish_draft(request: HttpRequest, draft: Draft, editor: Editor | None) -> HttpResponse:
    changed = ", ".join(str(change.resource.root.place) for change in draft.changes())
    factory, environment = draft.factory, current_environment()
    with writing():
        version = publish(draft, author=request.user.get_username(), environment=environment)
        audit(request, factory, "published", f"{version}: {changed or 'no changes'}")
        mark_done_as_posted(request, factory)
    triggers = {each.key for each in published_definitions(factory).of_kind(Kind.TRIGGER)}
    stopped = triggers - started_keys(factory, environment)
    return workspace(request, draft, editor, published=version, has_stopped_triggers=bool(stopped))
