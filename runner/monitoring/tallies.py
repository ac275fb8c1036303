"""Adding ended runs to the sums. It needs the environment's turn."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from uuid import UUID

from factories import clock
from factories.definitions.resources import Kind
from factories.models import Factory
from runner.engine.decide import Status
from runner.models import TriggerRun
from runner.monitoring.endings import EndedRun
from runner.monitoring.models import Tally, Total

S = TypeVar("S", Tally, Total)

PERIOD_HOURS = (1, 6, 24)
"""Each run is in a tally of each length, so that no range reads many rows for a pipeline."""
FINE_TALLIES_LAST = {1: timedelta(days=2), 6: timedelta(days=8)}
FAILED_TO_START = "FailedToStart"
"""The status, in the totals, of a trigger run that failed and has no pipeline run to tell of it."""

_TALLY_KEY = ("factory_id", "hours", "start", "name", "status")
_TOTAL_KEY = ("factory_id", "kind", "name", "activity", "status")


def period_start(moment: datetime, hours: int) -> datetime:
    moment = moment.astimezone(UTC)
    return moment.replace(hour=moment.hour - moment.hour % hours, minute=0, second=0, microsecond=0)


def add_runs(environment: str, runs: list[EndedRun]) -> None:
    in_periods = [
        (run, (run.factory_id, hours, start, run.pipeline_name, run.status))
        for run in runs
        for hours in PERIOD_HOURS
        if (start := period_start(run.started_at, hours)) >= _oldest_wanted(hours)
    ]
    tallies = _load(Tally, environment, _TALLY_KEY, {key for _, key in in_periods})
    for run, key in in_periods:
        _add(tallies[key], run.seconds, run.rows)
    _store(Tally, tallies.values())

    keys = [(r.factory_id, Kind.PIPELINE, r.pipeline_name, r.only_activity, r.status) for r in runs]
    totals = _load(Total, environment, _TOTAL_KEY, set(keys))
    for run, total in zip(runs, map(totals.__getitem__, keys), strict=True):
        _add(total, run.seconds, run.rows)
        _note_last(total, run.id, run.ended_at, run.message)
    _store(Total, totals.values())


def add_trigger_runs(environment: str, firings: list[tuple[TriggerRun, bool]]) -> None:
    def key_of(firing: TriggerRun, has_runs: bool) -> tuple[object, ...]:
        status = firing.status if has_runs or firing.status != Status.FAILED else FAILED_TO_START
        return firing.factory_id, Kind.TRIGGER, firing.trigger_name, "", status

    totals = _load(Total, environment, _TOTAL_KEY, {key_of(*pair) for pair in firings})
    for firing, has_runs in firings:
        total = totals[key_of(firing, has_runs)]
        _add(total, firing.duration.total_seconds(), 0)
        _note_last(total, firing.pk, firing.ended_at or firing.started_at, firing.message)
    _store(Total, totals.values())


def drop_fine_tallies(environment: str) -> None:
    """Those that no range reaches any more. The daily ones hold the same runs."""
    for hours in FINE_TALLIES_LAST:
        Tally.objects.filter(
            factory__in=Factory.objects.all(),
            environment=environment,
            hours=hours,
            start__lt=_oldest_wanted(hours),
        ).delete()


def _oldest_wanted(hours: int) -> datetime:
    lasts = FINE_TALLIES_LAST.get(hours)
    return clock.now() - lasts if lasts else datetime.min.replace(tzinfo=UTC)


def _add(sums: Tally | Total, seconds: float, rows: int) -> None:
    sums.runs += 1
    sums.seconds += seconds
    sums.longest = max(sums.longest, seconds)
    sums.rows += rows


def _note_last(total: Total, run_id: UUID, ended_at: datetime, message: str) -> None:
    if total.last_ended_at is None or ended_at >= total.last_ended_at:
        total.last_id, total.last_ended_at, total.last_message = run_id, ended_at, message


def _load(
    model: type[S], environment: str, fields: tuple[str, ...], keys: set[Any]
) -> dict[Any, S]:
    """The row of each key, as stored or new."""
    if not keys:
        return {}
    near = {f"{name}__in": {key[place] for key in keys} for place, name in enumerate(fields)}
    stored = {
        tuple(getattr(row, name) for name in fields): row
        for row in model.objects.filter(environment=environment, **near)
    }
    return {
        key: stored.get(key)
        or model(environment=environment, **dict(zip(fields, key, strict=True)))
        for key in keys
    }


def _store(model: type[S], changed: Iterable[S]) -> None:
    """Two statements for any number of rows: not every database has an upsert."""
    rows = list(changed)
    model.objects.filter(pk__in=[row.pk for row in rows if row.pk]).delete()
    for row in rows:
        row.pk = None
    model.objects.bulk_create(rows)
