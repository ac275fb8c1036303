"""One pass of the scheduler over one factory: start whatever is due and can start."""

from collections.abc import Callable, Iterator
from functools import partial

from factories.changes import Renames
from factories.database import writing
from factories.definitions.resources import Kind, Resource
from factories.models import Release
from runner.engine.nudges import wake_scheduler
from runner.engine.runs import cancel_run
from runner.models import Backfill, PipelineRun, Purpose, SliceCheck, SliceRange
from runner.scheduling import checks, one_time, slice_runs
from runner.scheduling.schedule import Schedule
from runner.scheduling.survey import Survey


def start_due_work(schedule: Schedule) -> bool:
    """Returns whether anything was started. Any number of schedulers may call it at once."""
    survey = Survey(schedule)
    _cancel_orphans(survey)
    # Most passes find nothing, and those take no lock.
    if next(_due_work(survey), None) is None:
        return False
    with writing():
        schedule.factory.lock()
        # A pause that was published a moment ago must hold.
        if not schedule.selection and schedule != Schedule.released(
            schedule.factory, schedule.environment
        ):
            return False
        for start in _due_work(Survey(schedule)):
            start()
    return True


def _cancel_orphans(survey: Survey) -> None:
    """Deleting a pipeline stops its runs."""
    schedule = survey.schedule
    for run_id, name, _, version_id in survey.runs:
        if schedule.definitions.find(Kind.PIPELINE, name):
            continue
        # Another scheduler may have started it from a version that is newer than this one.
        releases = Release.objects.filter(version=version_id, environment=schedule.environment)
        if not releases.exists():
            cancel_run(run_id)


def _due_work(survey: Survey) -> Iterator[Callable[[], object]]:
    schedule = survey.schedule
    production = schedule.production
    checked: dict[str, Resource] = {}
    for producer in production.producers:
        # Running slices finish while paused, and that includes their validation.
        checked.update((dataset.key, dataset) for dataset in producer.outputs)
        backlog = survey.backlog(producer) if schedule.is_running(producer) else []
        for window in slice_runs.next_slices(survey, producer, backlog):
            yield partial(slice_runs.start_slice, schedule, producer, window)
        for need in producer.needs if backlog else []:
            if production.is_external(need.dataset):
                checked[need.dataset.key] = need.dataset
                for window in checks.first_checks(survey, producer, need, backlog):
                    yield partial(checks.start_first_check, schedule, need.dataset, window)
    for dataset in checked.values():
        if dataset.key in survey.with_checks_due:
            for check in checks.due_checks(schedule, dataset):
                yield partial(checks.start_check, schedule, dataset, check)
    if not schedule.selection:
        yield from one_time.due_work(schedule)


def record_ending(run: PipelineRun, **signal: object) -> None:
    """Hears of every run that ends, in the transaction that ends it."""
    if run.purpose == Purpose.SLICE:
        run.factory.lock()
        slice_runs.end_slice(run)
    elif run.purpose == Purpose.CHECK:
        run.factory.lock()
        checks.end_check(run)
    elif run.purpose == Purpose.ONE_TIME:
        run.factory.lock()
        one_time.end_one_time(run)
    elif run.trigger_run_id:
        # Not at the top: `headrace run` has no triggers, and should start quickly.
        from runner.scheduling.triggers.tumbling import end_window_run

        end_window_run(run)


def follow_release(release: Release, renames: Renames, **signal: object) -> None:
    """Hears of every version that is released, under its factory's lock. It may refuse it."""
    from runner.scheduling.renames import carry_over
    from runner.scheduling.triggers.control import follow_definitions

    carry_over(Schedule.of(release), renames)
    _forget_deleted(release)
    one_time.note_one_time_pipelines(release)
    follow_definitions(Schedule.of(release))
    wake_scheduler()


def _forget_deleted(release: Release) -> None:
    """Else a new dataset or trigger of the same name would start out done, and never run."""
    kept = release.version.revision_ids.keys()
    for model in (SliceRange, SliceCheck, Backfill):
        rows = model.objects.filter(factory=release.factory_id, environment=release.environment)
        for key in set(rows.values_list("dataset_key", flat=True).distinct()) - kept:
            rows.filter(dataset_key=key).delete()
