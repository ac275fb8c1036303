"""The published versions: what each one changed, and bringing one back into the draft."""

from itertools import zip_longest

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from factories.definitions.differences import masked_text
from factories.definitions.errors import DefinitionError
from factories.drafts.base import DraftError
from factories.drafts.restoring import mark_of, plan_restoring, restore
from factories.environments.stored import current_environment
from factories.history import changes_in, summary_of
from factories.models import Factory, Version
from factories.publishing import release_of
from factories.versions import definitions_of
from runner.catalog import CATALOG
from studio.access.audit import audit
from studio.authoring.comparisons import compared, page_of
from studio.frame.requests import draft_of
from studio.wording import counted

VERSIONS_ON_A_PAGE = 30
MOST_CHOICES = 300


def versions(request: HttpRequest, factory: Factory) -> HttpResponse:
    published = factory.versions.filter(number__isnull=False).order_by("-number")
    page = Paginator(published, VERSIONS_ON_A_PAGE).get_page(request.GET.get("page"))
    # One more, which the last of the page is compared with.
    listed = list(published[max(page.start_index() - 1, 0) : page.end_index() + 1])
    pairs = zip_longest(listed[:VERSIONS_ON_A_PAGE], listed[1:])
    context = {
        "factory": factory,
        "page": page,
        "versions": [(each, summary_of(each, earlier)) for each, earlier in pairs],
        "release": release_of(factory, current_environment()),
    }
    return render(request, "manage/versions.html", context)


def version(request: HttpRequest, factory: Factory, number: int) -> HttpResponse:
    """With `resource`, that one as the version has it."""
    shown = _version(factory, number)
    definitions, changes = definitions_of(shown.pk), changes_in(shown)
    context: dict[str, object] = {"factory": factory, "version": shown}
    context["resources"] = [
        (each.key, f"{each.kind}/{each.name}") for each in sorted(definitions, key=lambda r: r.key)
    ]
    if key := request.GET.get("resource"):
        if (resource := definitions.get(key)) is None:
            raise Http404
        changes = [each for each in changes if each.resource.key == key]
        context |= {"resource": resource, "text": masked_text(resource, CATALOG)}
    return render(request, "manage/version.html", context | page_of(request, changes))


def review_restoring(request: HttpRequest, factory: Factory, number: int) -> HttpResponse:
    shown, key = _version(factory, number), request.GET.get("resource", "")
    try:
        plan = plan_restoring(draft_of(request, factory), shown, key)
    except DraftError as error:
        messages.error(request, str(error))
        return redirect("version", factory.name, number)
    risked, offered = {id(each) for each in plan.at_risk}, plan.at_risk[:MOST_CHOICES]
    context = {
        "factory": factory,
        "version": shown,
        "resource": definitions_of(shown.pk).get(key),
        "has_changes": bool(plan.changes),
        "at_risk": list(zip(compared(offered), map(mark_of, offered), strict=True)),
        "more_at_risk": len(plan.at_risk) - len(offered),
        **page_of(request, [each for each in plan.changes if id(each) not in risked]),
    }
    return render(request, "manage/restore.html", context)


def restore_version(request: HttpRequest, factory: Factory, number: int) -> HttpResponse:
    shown, key = _version(factory, number), request.GET.get("resource", "")
    try:
        made, left_out = restore(
            draft_of(request, factory), shown, key, giving_up=set(request.POST.getlist("give_up"))
        )
    except (DraftError, DefinitionError) as error:
        messages.error(request, f"Nothing was restored. {error}")
        return redirect("version", factory.name, number)
    if made:
        audit(request, factory, "restored to a draft", f"{key or 'all'} of {shown}")
    kept = f" It keeps {counted(len(left_out), 'unpublished change')}." if left_out else ""
    messages.success(request, f"{counted(len(made), 'resource')} restored to the draft.{kept}")
    return redirect("author", factory.name)


def _version(factory: Factory, number: int) -> Version:
    return get_object_or_404(factory.versions, number=number)
