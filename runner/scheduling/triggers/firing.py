"""Making a trigger's run and starting its pipelines. All of it needs the factory's lock."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet

from factories import clock
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import secret_values, strike
from factories.definitions.node import JsonObject
from factories.definitions.parameters import declared_only
from factories.definitions.resources import Kind, Resource
from factories.definitions.times import format_time
from factories.definitions.views import Target, Trigger
from factories.sealing import seal, unpack
from runner.catalog import CATALOG
from runner.engine.creation import create_run
from runner.engine.decide import Status
from runner.engine.secrecy import Secrets
from runner.engine.steps import Step
from runner.errors import Failure
from runner.models import PipelineRun, Purpose, TriggerRun, TriggerState
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.parameters import parameters_for, secrets_of_event
from runner.scheduling.triggers.types import TriggerType


class TriggerRefused(Exception):
    pass


def states_of(schedule: Schedule) -> QuerySet[TriggerState]:
    return TriggerState.objects.filter(factory=schedule.factory, environment=schedule.environment)


def state_of(schedule: Schedule, trigger: Resource) -> TriggerState:
    """It has one from the first thing that is done with it, started or not."""
    return states_of(schedule).get_or_create(
        factory=schedule.factory,
        environment=schedule.environment,
        trigger_key=trigger.key,
        defaults={"basis": basis_of(trigger)},
    )[0]


def basis_of(trigger: Resource) -> JsonObject:
    """Parameters are left out: they may be secret, and they do not change when it fires."""
    return {"type": trigger.type_name, "typeProperties": Trigger.of(trigger).type_properties.value}


def trigger_of(schedule: Schedule, state: TriggerState) -> Resource:
    return schedule.definitions.require(Kind.TRIGGER, state.trigger_key.partition("/")[2])


def runs_of_trigger(schedule: Schedule, trigger: Resource) -> QuerySet[TriggerRun]:
    runs = schedule.factory.trigger_runs
    return runs.filter(environment=schedule.environment, trigger_key=trigger.key)


def occasion_at(moment: datetime) -> str:
    return format_time(moment)


def record(
    schedule: Schedule,
    trigger: Resource,
    occasion: str,
    window: Window | None = None,
    **fields: Any,
) -> TriggerRun:
    """The first run for that occasion, or its next rerun."""
    earlier = runs_of_trigger(schedule, trigger).filter(occasion=occasion)
    fired = TriggerRun(
        factory=schedule.factory,
        environment=schedule.environment,
        trigger_key=trigger.key,
        trigger_name=trigger.name,
        type_name=CATALOG.require(Trigger.of(trigger), TriggerType).names[0],
        occasion=occasion,
        number=(earlier.aggregate(last=Max("number"))["last"] or 0) + 1,
        window_start=window.start if window else None,
        window_end=window.end if window else None,
        **fields,
    )
    if fired.body is not None:
        secrets, whole = Secrets(""), fired.whole_body
        secrets.add([*fired.secrets, *secrets_of_event(schedule.definitions, trigger, fired)])
        if (shown := secrets.struck(whole)) != whole:
            fired.body = shown
            fired.sealed_body = seal({"body": whole, "secrets": [*secrets.values]})
    fired.save(force_insert=True)
    return fired


def close(fired: TriggerRun, status: str, message: str = "") -> None:
    fired.status, fired.message, fired.ended_at, fired.retry_at = status, message, clock.now(), None
    # Not `is_counted`, which is set without this lock.
    fired.save(update_fields=["status", "message", "ended_at", "retry_at"])


def fire(schedule: Schedule, trigger: Resource, occasion: str, **fields: Any) -> TriggerRun:
    """For a time or an event, whose trigger run succeeds once its pipelines have started."""
    fired = record(schedule, trigger, occasion, **fields)
    refusal = start_pipelines(schedule, trigger, fired)
    close(fired, Status.FAILED if refusal else Status.SUCCEEDED, refusal)
    return fired


def start_pipelines(
    schedule: Schedule, trigger: Resource, fired: TriggerRun, earlier: PipelineRun | None = None
) -> str:
    """All of them or none, and then it gives the reason. A retry has its `earlier` parameters."""
    try:
        with transaction.atomic():
            targets = Trigger.of(trigger).targets
            runs = [_create(schedule, target, fired, earlier) for target in targets]
    except (DefinitionError, Failure) as error:
        return strike(str(error), [*secret_values(trigger, CATALOG), *fired.secrets])
    for run in runs:
        if run.status == Status.IN_PROGRESS:
            Step(run).start()
    return ""


def _create(
    schedule: Schedule, target: Target, fired: TriggerRun, earlier: PipelineRun | None
) -> PipelineRun:
    pipeline = schedule.definitions.follow(target.pipeline)
    given = unpack(earlier.packed_parameters) if earlier else parameters_for(target, fired)
    given = declared_only(pipeline.properties.get("parameters"), given)
    return create_triggered_run(
        schedule, pipeline, given, fired, settings.HEADRACE_OWN_URL, earlier
    )


def create_triggered_run(
    schedule: Schedule,
    pipeline: Resource,
    parameters: JsonObject,
    fired: TriggerRun,
    server_url: str,
    earlier: PipelineRun | None = None,
) -> PipelineRun:
    secrets = Secrets(earlier.sealed_secrets if earlier else "")
    secrets.add(fired.secrets)
    return create_run(
        schedule.factory,
        schedule.version_id,
        pipeline.name,
        parameters,
        secrets,
        earlier=earlier,
        environment=schedule.environment,
        purpose=Purpose.TRIGGER,
        invoked_by=fired.trigger_name,
        trigger_run=fired,
        server_url=server_url,
    )
