"""What publishing would change and start. It is shown before it happens."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from factories.changes import changes_between, in_turn
from factories.drafts.base import Draft
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.publishing import release_of, renames_to_follow
from factories.validation.report import Report
from factories.versions import definitions_of, published_definitions
from runner.scheduling.operations import backlogs
from runner.scheduling.renames import consequences
from studio.authoring.comparisons import CHANGES_ON_A_PAGE, Comparison, compared, page_of
from studio.frame.requests import draft_of

MOST_WARNINGS = 50


def plan_of(draft: Draft, report: Report) -> dict[str, object]:
    """The `plan` of `authoring/review.html`."""
    factory, environment = draft.factory, current_environment()
    release, after = release_of(factory, environment), draft.to_publish()
    published, mine = published_definitions(factory), draft.definitions()
    renames = in_turn([renames_to_follow(factory, environment), draft.renames()])
    here = changes_between(definitions_of(release.version_id), after, renames) if release else []
    return {
        "comparisons": compared(draft.changes()[:CHANGES_ON_A_PAGE]),
        "warnings": report.findings[:MOST_WARNINGS],
        "warning_count": len(report.findings),
        "conflicts": [Comparison(k, published.get(k), mine.get(k)) for k in draft.conflicts()],
        "overridden": [Comparison(k, published.get(k), mine.get(k)) for k in draft.overridden()],
        "is_running_here": release and release.version_id == factory.published_id,
        "consequences": list(consequences(factory, environment, here, after)),
        "backlogs": backlogs(factory, environment, after, renames),
    }


def validate_ahead(request: HttpRequest, factory: Factory) -> HttpResponse:
    """A large factory's first Validate takes seconds, so the page asks for it early."""
    draft_of(request, factory).validate()
    return HttpResponse(status=204)


def unpublished(request: HttpRequest, factory: Factory) -> HttpResponse:
    changes = draft_of(request, factory).changes()
    context = {"factory": factory, **page_of(request, changes)}
    return render(request, "authoring/unpublished.html", context)
