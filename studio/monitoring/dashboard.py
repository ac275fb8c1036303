"""One page that says how a factory is doing."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from factories import clock
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.monitoring.alerts.history import undelivered_lately
from runner.monitoring.figures import (
    LAST_DAY,
    RANGES,
    by_pipeline,
    figures_of,
    is_still_counting,
    unfinished_runs,
)
from runner.monitoring.health import health_of
from runner.monitoring.links import expected_path
from runner.monitoring.metrics import LATE_AFTER
from runner.monitoring.retention import cutoff_for, retention_days
from runner.monitoring.troubles import troubles_of
from runner.scheduling.outlook import Expected, late, upcoming
from studio.monitoring import period_charts
from studio.monitoring.figure_links import RunLinks

MOST_EXPECTED = 4
"""Each late one costs a few queries, for its reason."""
MOST_PIPELINES = 12


def dashboard(request: HttpRequest, factory: Factory) -> HttpResponse:
    environment, shown = current_environment(), RANGES.get(request.GET.get("range", ""), LAST_DAY)
    figures, health = figures_of(factory, environment, shown), health_of(environment)
    links = RunLinks(factory, figures.start)
    pipelines = list(by_pipeline(factory, environment, shown).items())
    troubles, trouble_count = troubles_of(factory, environment, figures.start)
    overdue, days = late(factory, environment, LATE_AFTER), retention_days(environment)
    context = {
        "factory": factory,
        "ranges": RANGES,
        "range": shown,
        "figures": figures,
        "links": links,
        "unfinished": dict(unfinished_runs(factory, environment)),
        "is_still_counting": is_still_counting(environment),
        "has_pruned": days is not None and figures.start < cutoff_for(days),
        "health": health,
        "queue": health.queue_of(factory.pk),
        "unstaffed": health.unstaffed(factory.pk) if health.workers.alive else {},
        "undelivered": undelivered_lately(factory, environment),
        "runs_chart": period_charts.of_runs(figures, links),
        "durations_chart": period_charts.of_durations(figures, links),
        "rows_chart": period_charts.of_rows(figures, links),
        "troubles": troubles,
        "trouble_count": trouble_count,
        "late": _rows(factory, overdue),
        "late_count": len(overdue),
        "upcoming": _rows(factory, upcoming(factory, environment)),
        "pipelines": [
            (name, sums, links.of_pipeline(name)) for name, sums in pipelines[:MOST_PIPELINES]
        ],
        "pipeline_count": len(pipelines),
    }
    return render(request, "monitoring/dashboard.html", context)


def _rows(factory: Factory, expected: list[Expected]) -> list[tuple[Expected, str, timedelta]]:
    """Each with its page, and how far its time is from now."""
    return [
        (each, expected_path(factory, each), abs(each.due - clock.now()))
        for each in expected[:MOST_EXPECTED]
    ]
