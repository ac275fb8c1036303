"""Cancelling or rerunning the runs that are chosen in the list."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from factories.environments.stored import current_environment
from factories.models import Factory, Version
from runner.history import summarise
from runner.history.bulk import Refused, Rerunning, Result, cancel_all
from runner.history.listing import every_page
from runner.models import PipelineRun, Purpose
from studio.access.audit import audit
from studio.access.proxies import absolute_url
from studio.access.roles import Role
from studio.access.rules import Denied, require_role
from studio.frame.requests import draft_of
from studio.monitoring.filters import read_filters

MOST_RUNS = 500
DEEDS = {"cancel": "Cancel", "failed": "Rerun what failed in", "top": "Rerun from the top"}


def act_on_runs(request: HttpRequest, factory: Factory) -> HttpResponse:
    """All that match the filter are listed first, and just those are acted on."""
    deed, chosen = request.POST.get("deed", ""), set(request.POST.getlist("run"))
    back = reverse("runs", args=[factory.name], query=request.GET)
    context = {"factory": factory, "deed": deed, "words": DEEDS.get(deed), "back": back}
    if deed in DEEDS and "all" in request.POST:
        if (asked := read_filters(request.GET, factory)).problems:
            return redirect(back)
        matching = chain.from_iterable(every_page(factory, current_environment(), asked.wanted))
        runs = list(islice(matching, MOST_RUNS + 1))
        context |= {"summaries": summarise(runs[:MOST_RUNS]), "is_cut": len(runs) > MOST_RUNS}
        return render(request, "monitoring/bulk_confirm.html", context)
    if deed not in DEEDS or not 0 < len(chosen) <= MOST_RUNS:
        messages.error(request, f"Choose from 1 to {MOST_RUNS} runs, and what to do with them.")
        return redirect(back)
    runs = _find(factory, chosen)
    results = list(_cancel(request, runs) if deed == "cancel" else _rerun(request, factory, runs))
    context |= {
        "done": [each for each in results if not each.refusal],
        "refused": [each for each in results if each.refusal],
        "missing": len(chosen) - len(runs),
    }
    return render(request, "monitoring/bulk_report.html", context)


def _find(factory: Factory, chosen: set[str]) -> list[PipelineRun]:
    ids = []
    for text in chosen:
        with suppress(ValueError):
            ids.append(UUID(text))
    # By id alone, or SQLite would go through the whole factory's runs.
    found = PipelineRun.objects.filter(pk__in=ids).select_related("factory")
    here = (factory.pk, current_environment())
    runs = (
        r for r in found if (r.factory_id, r.environment) == here and r.purpose != Purpose.CHECK
    )
    return sorted(runs, key=lambda run: run.started_at)


def _cancel(request: HttpRequest, runs: list[PipelineRun]) -> Iterator[Result]:
    for result in cancel_all(runs):
        if not result.refusal:
            run = result.run
            audit(request, run.factory, "cancelled", f"{run.pipeline_name}, run {run.pk}")
        yield result


def _rerun(request: HttpRequest, factory: Factory, runs: list[PipelineRun]) -> Iterator[Result]:
    person = request.user.get_username()

    @cache
    def debug_version() -> Version:
        try:
            require_role(request, Role.CONTRIBUTOR, "Rerunning a debug run")
        except Denied as denied:
            raise Refused(str(denied)) from None
        return draft_of(request, factory).snapshot(person)

    from_failure = request.POST["deed"] == "failed"
    rerunning = Rerunning(from_failure, person, absolute_url(request, ""), debug_version)
    for result in rerunning.all_of(runs):
        if not result.refusal:
            how = f"as run {result.rerun.pk}" if result.rerun else "through its slice"
            audit(
                request, factory, "reran", f"{result.run.pipeline_name}, run {result.run.pk} {how}"
            )
        yield result
