"""Import into the draft, and export of the draft or of what is published."""

from dataclasses import replace
from pathlib import Path

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect

from factories.definitions.archives import zipped
from factories.definitions.errors import DefinitionError
from factories.definitions.exporting import export
from factories.definitions.folder import FactoryFolder, UnreadableFactory
from factories.definitions.source import Source
from factories.definitions.sources import read_source, read_uploads
from factories.drafts.base import DraftError
from factories.drafts.importing import PlanChanged, import_into, plan_import
from factories.models import Factory
from factories.versions import published_definitions
from runner.catalog import CATALOG
from studio.access.audit import audit
from studio.authoring.comparisons import compared
from studio.frame.requests import draft_of
from studio.wording import counted

MOST_SHOWN = 100


def page(request: HttpRequest, factory: Factory) -> HttpResponse:
    context = {"factory": factory, "broken": draft_of(request, factory).broken_files()}
    return render(request, "manage/transfer.html", context)


def upload(request: HttpRequest, factory: Factory) -> HttpResponse:
    """The files come twice: to show the plan, then with its mark. So none waits on the server."""
    context: dict[str, object] = {"factory": factory}
    draft = draft_of(request, factory)
    try:
        source = _uploaded(request, factory)
        if mark := request.POST.get("mark"):
            try:
                made = import_into(draft, source, mark, replace="replace" in request.POST)
            except PlanChanged as error:
                context["refusal"] = error
            else:
                return _imported(request, factory, len(made))
        plan = plan_import(draft, source)
        context |= {
            "plan": plan,
            "source": source,
            "strays": source.stray_secrets(CATALOG),
            "new": compared(plan.new[:MOST_SHOWN]),
            "differing": compared(plan.differing[:MOST_SHOWN]),
        }
    except (UnreadableFactory, DraftError, DefinitionError) as error:
        context["refusal"] = error
    return render(request, "manage/import_plan.html", context)


def _uploaded(request: HttpRequest, factory: Factory) -> Source:
    files = request.FILES.getlist("files")
    uploads = {str(each.name): each.read() for each in files}
    if not files or len(uploads) < len(files):
        raise UnreadableFactory("Choose one or more files, each with a name of its own.")
    source = read_uploads(uploads, if_unclear=factory.version_of_adf)
    if not (source.folder.files or source.folder.broken):
        raise UnreadableFactory("These files hold no resource of a factory.")
    return source


def _imported(request: HttpRequest, factory: Factory, count: int) -> HttpResponse:
    if count:
        audit(request, factory, "imported to a draft", counted(count, "resource"))
    messages.success(request, f"{counted(count, 'resource')} imported to the draft.")
    return HttpResponseClientRedirect(reverse("author", args=[factory.name]))


def download(request: HttpRequest, factory: Factory) -> HttpResponse:
    layout, of = request.GET.get("format", "git"), request.GET.get("of", "draft")
    if layout not in ("git", "arm") or of not in ("draft", "published"):
        raise Http404
    is_draft = of == "draft"
    definitions = (
        draft_of(request, factory).definitions() if is_draft else published_definitions(factory)
    )
    if factory.folder:
        served = read_source(Path(factory.folder))
        source = replace(served, folder=replace(served.folder, definitions=definitions))
    else:
        source = Source(FactoryFolder(Path(), definitions, {}, []), name=factory.name)
    files = export(source, "arm" if layout == "arm" else "git", CATALOG).files()
    audit(request, factory, "exported", "the draft" if is_draft else "the published version")
    disposition = content_disposition_header(True, f"{factory.name}-{layout}.zip") or ""
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return HttpResponse(zipped(files), content_type="application/zip", headers=headers)
