"""Finding a few attempts among a run's hundred thousand."""

import re
from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from factories.definitions.views import Activity
from runner.engine.recording import BULKY
from runner.models import ActivityRun, PipelineRun


def light(attempts: QuerySet[ActivityRun]) -> QuerySet[ActivityRun]:
    """Without the columns that can hold megabytes."""
    return attempts.defer(*BULKY)


def standing(runs: Iterable[UUID], statuses: Iterable[str]) -> QuerySet[ActivityRun]:
    """The attempts in these statuses that no retry has replaced."""
    # Not `was_retried=False`: SQLite gets that as `NOT was_retried`, and uses no index for it.
    return ActivityRun.objects.filter(run__in=runs, status__in=statuses, was_retried__in=[False])


def first_in(
    run: PipelineRun, statuses: Iterable[str], count: int, *, after: int = 0
) -> list[ActivityRun]:
    """The earliest in these statuses. Each status is one stretch of an index, so none is sorted."""
    places: list[int] = []
    for status in statuses:
        stretch = standing([run.pk], [status]).filter(position__gt=after)
        places += stretch.order_by("position").values_list("position", flat=True)[:count]
    return list(
        light(run.attempts.filter(position__in=sorted(places)[:count])).order_by("position")
    )


def place_of(scope: str) -> tuple[str, int]:
    """The container's id in hex, and the iteration from 1. At the top, they are empty and 0."""
    container, _, index = scope.partition("/")
    return container, int(index or -1) + 1


def is_loop(activity: ActivityRun | Activity) -> bool:
    return activity.type_name.casefold() in ("foreach", "until")


def is_call(attempt: ActivityRun) -> bool:
    return attempt.type_name.casefold() == "executepipeline"


def child_run_of(attempt: ActivityRun) -> str | None:
    found = str(attempt.summary.get("pipelineRunId", "")) if is_call(attempt) else ""
    # It is masked if the activity's output is secure.
    return found if re.fullmatch(r"[0-9a-f-]{36}", found) else None
