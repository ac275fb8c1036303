"""The readiness report, and the button that scaffolds what it lists."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.drafts.base import Draft
from factories.environments.environment import LOCAL
from factories.environments.stored import current_environment, environment_of
from factories.models import Factory
from runner.environments import local_folders
from runner.needs.report import CULTURE_ADVICE, Readiness, assess
from runner.needs.scaffold import scaffold
from studio.access.audit import audit
from studio.frame.requests import draft_of
from studio.wording import counted

PIPELINES_ON_A_PAGE = 50


def _readiness(draft: Draft) -> Readiness:
    factory = draft.factory
    return assess(
        draft.to_publish(),
        draft.catalog,
        draft.validate(),
        local_folders(factory),
        environment_of(factory, LOCAL),
        factory.culture,
    )


def page(request: HttpRequest, factory: Factory) -> HttpResponse:
    readiness = _readiness(draft_of(request, factory))
    pipelines = readiness.pipelines
    context = {
        "factory": factory,
        "readiness": readiness,
        "pipelines": Paginator(pipelines, PIPELINES_ON_A_PAGE).get_page(request.GET.get("page")),
        "runnable": sum(each.runnable for each in pipelines),
        "lacks_fixtures": any(each.lacking for each in pipelines),
        "credentials": dict.fromkeys(c for each in pipelines for c in each.credentials),
        "culture_advice": CULTURE_ADVICE,
        "folder": factory.files,
    }
    return render(request, "manage/readiness.html", context)


def make_fixtures(request: HttpRequest, factory: Factory) -> HttpResponse:
    draft = draft_of(request, factory)
    if current_environment() != LOCAL:
        messages.error(request, "Fixtures are made only in local mode.")
    elif (readiness := _readiness(draft)).findings:
        messages.error(request, f"Nothing was made. Mend {readiness.findings[0].place.resource}.")
    else:
        local = local_folders(factory)
        made = scaffold(readiness.pipelines, draft.catalog, local)
        count = counted(len(made.changed), "fixture")
        audit(request, factory, "scaffolded", count)
        reset = " Run `headrace local reset` to build the databases again." * made.needs_reset
        left = " What is left to fill in is marked below." * bool(made.to_do)
        messages.success(request, f"Made {count}.{left}{reset}")
    return redirect("readiness", factory.name)
