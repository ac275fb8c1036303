"""Looking for the data of external slices, and validating produced ones.

A dataset whose path does not depend on the slice is checked once for all the slices that are
due, so a backlog of years costs one look.
"""

from datetime import datetime, timedelta

from factories import clock
from factories.calendars.grid import ALL_TIME, shifted
from factories.calendars.windows import Window, intersect
from factories.definitions.needs import Need
from factories.definitions.production import Producer
from factories.definitions.resources import Kind, Resource
from factories.definitions.slicing import SlicedDataset, grid_of
from factories.definitions.times import format_timespan
from factories.definitions.views import Dataset
from factories.expressions.binding import varies_by_slice
from factories.versions import definitions_of
from runner.activities.check_slice import CHECK_SLICE
from runner.engine.decide import Status
from runner.engine.steps import Step
from runner.models import PipelineRun, Purpose, SliceCheck
from runner.scheduling.ledger import Ledger, Mark
from runner.scheduling.schedule import Schedule, external_delay
from runner.scheduling.survey import Survey, check_is_due

CHECKS_AT_ONCE = 4
"""For one dataset."""


def free_checks(ledger: Ledger) -> int:
    return max(0, CHECKS_AT_ONCE - ledger.rows(SliceCheck).filter(run__isnull=False).count())


def first_checks(
    survey: Survey, producer: Producer, need: Need, backlog: list[Window]
) -> list[Window]:
    """The next slices of an external input that nobody has looked for, out of those needed."""
    ledger, grid = survey.schedule.ledger(need.dataset), need.grid
    due = grid.due(grid.overlapping(ALL_TIME), survey.now, external_delay(need.dataset))
    untaken = survey.untaken(need.dataset, grid.span(due))
    varies, step = varies_by_slice(Dataset.of(need.dataset)), producer.step
    # Two stretches of the backlog can need the same input slice.
    found: dict[Window, None] = {}
    for needed in need.of_all(producer.in_turn(backlog)):
        for gap in intersect([needed], untaken)[::step]:
            indexes = grid.overlapping(gap)
            chosen = grid.slices(indexes[::step][:CHECKS_AT_ONCE]) if varies else [grid.whole(gap)]
            found |= dict.fromkeys(chosen)
        if len(found) >= CHECKS_AT_ONCE:
            break
    return list(found)[: free_checks(ledger)] if found else []


def start_first_check(schedule: Schedule, dataset: Resource, needed: Window) -> None:
    ledger = schedule.ledger(dataset)
    if not (untaken := ledger.untaken(needed)):
        return
    window = grid_of(dataset).whole(untaken[0])
    ledger.add(Mark.TAKEN, window)
    waiting = ledger.rows(SliceCheck).filter(end=window.start, due_at__isnull=False)
    # Slices that fall due while one file is awaited all wait for that same file.
    shares_wait = not varies_by_slice(Dataset.of(dataset)) and not _has_policy(dataset)
    if not (shares_wait and waiting.update(end=window.end, due_at=clock.now())):
        start_check(schedule, dataset, ledger.create(SliceCheck, window, is_external=True))


def due_checks(schedule: Schedule, dataset: Resource) -> list[SliceCheck]:
    ledger = schedule.ledger(dataset)
    found = list(
        ledger.rows(SliceCheck).filter(check_is_due(schedule)).order_by("due_at")[:CHECKS_AT_ONCE]
    )
    return found[: free_checks(ledger)] if found else []


def start_check(schedule: Schedule, dataset: Resource, check: SliceCheck) -> None:
    if check.is_external and not schedule.production.is_external(dataset):
        # It has gained a producer, whose slices these now are.
        Ledger.of(check).remove([Mark.TAKEN], check.window)
        check.delete()
        return
    timeout = SlicedDataset(dataset.properties).policy.external_data.retry_timeout
    run = PipelineRun.objects.create(
        factory=schedule.factory,
        version_id=schedule.version_id,
        environment=schedule.environment,
        pipeline_name=dataset.name,
        purpose=Purpose.CHECK,
        inline_activity={
            "name": "Check",
            "type": CHECK_SLICE.names[0],
            "inputs": [{"name": dataset.name}],
            "policy": {"timeout": format_timespan(timeout)},
        },
        window_start=check.start,
        window_end=check.end,
    )
    check.run, check.version_id, check.due_at = run, schedule.version_id, None
    check.save()
    Step(run).start()


def end_check(run: PipelineRun) -> None:
    # It is gone if its dataset was deleted meanwhile.
    if check := SliceCheck.objects.filter(run=run).first():
        _record(check, run)
    PipelineRun.objects.filter(pk=run.pk).delete()


def _record(check: SliceCheck, run: PipelineRun) -> None:
    if run.status == Status.SUCCEEDED:
        Ledger.of(check).end(Mark.READY, check.window)
        check.delete()
        return
    attempt = run.attempts.get()
    dataset = definitions_of(run.version_id).require(Kind.DATASET, run.pipeline_name)
    check.checks_made += 1
    check.message = attempt.error["message"] if attempt.error else "The check was cancelled."
    check.run, check.due_at = None, _next_check(dataset, check)
    check.save()
    if check.due_at is None:
        mark = Mark.TIMED_OUT if attempt.status == Status.TIMED_OUT else Mark.INVALID
        Ledger.of(check).end(mark, check.window)


def _has_policy(dataset: Resource) -> bool:
    return SlicedDataset(dataset.properties).policy.external_data.node.present


def _next_check(dataset: Resource, check: SliceCheck) -> datetime | None:
    now = clock.now()
    policy = SlicedDataset(dataset.properties).policy.external_data
    if not check.is_external:
        return None
    if not _has_policy(dataset):
        # It waits for as long as it takes. The first checks come sooner, for whoever watches.
        return now + min(policy.retry_interval, timedelta(seconds=2 ** min(check.checks_made, 6)))
    if check.checks_made >= (policy.maximum_retry or 3):
        return None
    grace = policy.data_delay + policy.retry_interval * policy.maximum_retry
    return now if shifted(check.end, grace) < now else shifted(now, policy.retry_interval)
