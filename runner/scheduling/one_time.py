"""Running a version 1 pipeline that is OneTime, and deleting it when it has expired."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial

from django.db.models import QuerySet

from factories import clock
from factories.calendars.grid import shifted
from factories.definitions.one_time import window_of
from factories.definitions.production import Producer
from factories.definitions.resources import Kind, Resource, resource_key
from factories.definitions.slicing import ScheduledPipeline
from factories.drafts.base import DraftError
from factories.environments.environment import LOCAL
from factories.models import Release
from factories.publishing import withdraw_resource
from runner.engine.creation import create_run
from runner.engine.decide import UNFINISHED, Status
from runner.engine.recording import BULKY
from runner.engine.secrecy import Secrets
from runner.engine.steps import Step
from runner.models import OneTimePipeline, PipelineRun, Purpose
from runner.reach import errors_in_reach
from runner.scheduling.schedule import Schedule
from runner.scheduling.timeline import SliceState

_STATES: dict[str, tuple[str, str]] = {
    Status.SUCCEEDED: ("Ready", ""),
    Status.FAILED: ("Failed", ""),
    Status.TIMED_OUT: ("Failed", "TimedOut"),
    Status.CANCELLED: ("Failed", "Canceled"),
}


def _records(schedule: Schedule) -> QuerySet[OneTimePipeline]:
    return OneTimePipeline.objects.filter(
        factory=schedule.factory, environment=schedule.environment
    )


def _runs(schedule: Schedule, pipeline: str) -> QuerySet[PipelineRun]:
    return schedule.factory.runs.filter(
        environment=schedule.environment, pipeline_name=pipeline, purpose=Purpose.ONE_TIME
    )


def note_one_time_pipelines(release: Release) -> None:
    """ADF never updates one. Here one may be mended until it runs, and after it has failed."""
    schedule = Schedule.of(release)
    pipelines = schedule.production.one_time_pipelines
    _records(schedule).exclude(pipeline_key__in=pipelines).delete()
    for key, pipeline in pipelines.items():
        revision_id = release.version.revision_ids[key]
        record, _ = _records(schedule).get_or_create(
            factory=schedule.factory,
            environment=schedule.environment,
            pipeline_key=key,
            defaults={"revision_id": revision_id},
        )
        if record.revision_id == revision_id:
            continue
        if record.status in (Status.IN_PROGRESS, Status.SUCCEEDED):
            raise DraftError(
                f"'{pipeline.name}' is a OneTime pipeline that has had its run, so it cannot be "
                "changed. Give the changed one another name."
            )
        record.revision_id = revision_id
        record.save()


def due_work(schedule: Schedule) -> Iterator[Callable[[], object]]:
    pipelines = schedule.production.one_time_pipelines
    for record in _records(schedule).filter(pipeline_key__in=pipelines) if pipelines else ():
        pipeline = pipelines[record.pipeline_key]
        if errors_in_reach(schedule.version_id, pipeline.name):
            continue
        settings = ScheduledPipeline(pipeline.properties)
        if not record.status and not settings.is_paused:
            yield partial(start_one_time, schedule, pipeline, record.created_at)
        elif (
            record.status == Status.SUCCEEDED
            and shifted(record.created_at, settings.expiration) <= clock.now()
            # A trial with stand-ins must not take away what has yet to run for real.
            and schedule.environment != LOCAL
            and schedule.version_id == schedule.factory.published_id
            and not _runs(schedule, pipeline.name).filter(status__in=UNFINISHED).exists()
        ):
            yield partial(_expire, schedule, pipeline)


def start_one_time(schedule: Schedule, pipeline: Resource, created: datetime) -> None:
    window = window_of(pipeline, created)
    _records(schedule).filter(pipeline_key=pipeline.key).update(status=Status.IN_PROGRESS)
    run = create_run(
        schedule.factory,
        schedule.version_id,
        pipeline.name,
        {},
        Secrets(""),
        environment=schedule.environment,
        purpose=Purpose.ONE_TIME,
        invoked_by="the scheduler",
        window_start=window.start,
        window_end=window.end,
    )
    Step(run).start()


def end_one_time(run: PipelineRun) -> None:
    key = resource_key(Kind.PIPELINE, run.pipeline_name)
    schedule = Schedule(run.factory, run.environment, run.version_id)
    _records(schedule).filter(pipeline_key=key).update(status=run.status)


def _expire(schedule: Schedule, pipeline: Resource) -> None:
    with suppress(DraftError):
        withdraw_resource(
            schedule.factory, pipeline, author="(expired)", environment=schedule.environment
        )


def one_time_states(
    schedule: Schedule, producers: list[Producer]
) -> list[tuple[Producer, SliceState]]:
    """Each activity as if it had one slice, for those who watch activity windows."""
    return [(producer, _state(schedule, producer)) for producer in producers]


def _state(schedule: Schedule, producer: Producer) -> SliceState:
    pipeline = schedule.definitions.require(Kind.PIPELINE, producer.pipeline)
    run = _runs(schedule, pipeline.name).order_by("started_at", "is_latest").last()
    state = partial(SliceState, producer.outputs[0], latest_run=run)
    if run is None or run.window is None:
        record = _records(schedule).filter(pipeline_key=pipeline.key).first()
        window = window_of(pipeline, record.created_at if record else clock.now())
        unbegun = ("Waiting", "ActivityResume" if producer.is_paused else "ScheduledTime")
        return state(window, *_STATES.get(record.status if record else "", unbegun))
    attempts = run.attempts.filter(name=producer.activity.name, was_retried=False)
    attempt = attempts.defer(*BULKY).first()
    if attempt is None:
        reason = "An activity that writes its input has not succeeded."
        return state(run.window, "Waiting", "DatasetDependencies", reason)
    reason = attempt.error["message"] if attempt.error else ""
    return state(run.window, *_STATES.get(attempt.status, ("InProgress", "")), reason)
