"""Making the record of a version 2 run, within the limits on recursion and concurrency."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from uuid import UUID, uuid4

from django.db.models import QuerySet

from factories import clock
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import secret_values
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.parameters import declared_only, parameter_values, recorded_parameters
from factories.definitions.policies import RunLimits
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import Pipeline
from factories.environments.environment import Environment
from factories.environments.stored import environment_of
from factories.models import Factory
from factories.sealing import pack, unpack
from factories.versions import definitions_of
from runner.activities.control import ChildPipeline
from runner.catalog import CATALOG
from runner.engine.decide import Status
from runner.engine.recall import Recovery
from runner.engine.secrecy import Secrets
from runner.errors import Failure
from runner.models import ActivityRun, PipelineRun, Purpose
from runner.reach import errors_in_reach

MOST_DEPTH = 50
MOST_RECURSIVE_RUNS = 2000
MOST_QUEUED = 100


class TooManyQueued(Failure):
    pass


def create_run(
    factory: Factory,
    version_id: UUID,
    pipeline_name: str,
    given: Mapping[str, Json],
    secrets: Secrets,
    *,
    earlier: PipelineRun | None = None,
    start: str | None = None,
    **fields: Any,
) -> PipelineRun:
    """It is Failed if an error is in its reach, Queued if it must wait, and else ready for a step.

    With an `earlier` run it is a rerun: from the top, or from `start`, which if empty means from
    the activities that failed.
    """
    pipeline = Pipeline.of(definitions_of(version_id).require(Kind.PIPELINE, pipeline_name))
    run = PipelineRun(
        id=uuid4(), factory=factory, version_id=version_id, pipeline_name=pipeline.name, **fields
    )
    run.group_id = run.pk
    environment = environment_of(factory, run.environment)
    if errors := errors_in_reach(version_id, pipeline.name) or _misfit(run, environment):
        run.status, run.message, run.ended_at = Status.FAILED, errors, clock.now()
    else:
        declared = pipeline.node.get("parameters")
        values = parameter_values(declared, given)
        secrets.add(_secret_values(declared, given, values))
        secrets.add(environment.secrets_in_global_parameters())
        if earlier:
            _follow(run, earlier, values, start, secrets)
        run.parameters = secrets.struck(recorded_parameters(pipeline, given))
        run.packed_parameters = pack(values, is_secret=bool(secrets))
        run.sealed_secrets = secrets.sealed
        if not has_room(run, behind_queue=True):
            run.status = Status.QUEUED
    run.save(force_insert=True)
    return run


def _misfit(run: PipelineRun, environment: Environment) -> str:
    """A draft may have renamed what the environment overrides. Publish makes the same check."""
    try:
        if run.purpose == Purpose.DEBUG:
            environment.require_fit(definitions_of(run.version_id), CATALOG)
    except DefinitionError as error:
        return str(error)
    return ""


def create_child(
    parent: PipelineRun,
    attempt: ActivityRun,
    call: ChildPipeline,
    secrets: Secrets,
    earlier: PipelineRun | None,
) -> PipelineRun:
    resource = definitions_of(parent.version_id).follow(call.pipeline)
    callers, root_id = [*parent.callers, parent.pipeline_name], parent.root_id or parent.pk
    if resource.name in callers or len(callers) >= MOST_DEPTH:
        _refuse_runaway(parent, root_id, resource.name, callers)
    return create_run(
        parent.factory,
        parent.version_id,
        resource.name,
        declared_only(resource.properties.get("parameters"), call.parameters),
        Secrets(secrets.sealed),
        earlier=earlier,
        start="",
        environment=parent.environment,
        purpose=parent.purpose,
        invoked_by=attempt.name,
        server_url=parent.server_url,
        parent=parent,
        parent_attempt_id=attempt.pk,
        root_id=root_id,
        callers=callers,
        is_recursive=resource.name in callers,
    )


def has_room(run: PipelineRun, *, behind_queue: bool = False) -> bool:
    """Whether the pipeline's `concurrency` lets the run go now. Debug runs are not counted."""
    pipeline = definitions_of(run.version_id).require(Kind.PIPELINE, run.pipeline_name)
    limit = RunLimits(pipeline.properties).concurrency
    if limit is None or run.purpose == Purpose.DEBUG:
        return True
    run.factory.lock()
    queued = _peers(run).filter(status=Status.QUEUED).count() if behind_queue else 0
    # A scheduled time comes again. An event or a window does not, so it is never turned away.
    fired = run.trigger_run if run.purpose == Purpose.TRIGGER else None
    if queued >= MOST_QUEUED and not (fired and (fired.window or fired.body)):
        raise TooManyQueued(
            "TooManyRequests", f"{MOST_QUEUED} runs of '{run.pipeline_name}' are queued already."
        )
    active = _peers(run).filter(status__in=[Status.IN_PROGRESS, Status.CANCELING])
    return not queued and active.count() < limit


def _peers(run: PipelineRun) -> QuerySet[PipelineRun]:
    runs = run.factory.runs.filter(environment=run.environment, pipeline_name=run.pipeline_name)
    return runs.exclude(purpose=Purpose.DEBUG)


def _secret_values(declared: Node, given: Mapping[str, Json], values: JsonObject) -> set[str]:
    secure = {str(v) for name, v in values.items() if declared.get(name).is_a("SecureString") and v}
    # Both forms, since a value loses its SecureString wrapping when it takes the declared type.
    passed: JsonObject = {"given": {"parameters": dict(given)}, "parameters": values}
    return secure | secret_values(Resource(Kind.PIPELINE, "", passed), CATALOG)


def _follow(
    run: PipelineRun,
    earlier: PipelineRun,
    values: Mapping[str, Json],
    start: str | None,
    secrets: Secrets,
) -> None:
    before = unpack(earlier.packed_parameters)
    changed = [name for name, value in values.items() if before.get(name) != value]
    secrets.add(Secrets(earlier.sealed_secrets).values)
    if start is not None:
        run.recovery = asdict(Recovery(str(earlier.pk), start, changed))
    run.window_start, run.window_end = earlier.window_start, earlier.window_end
    if not changed:
        run.trigger_run_id = earlier.trigger_run_id
        run.group_id = earlier.group_id
        PipelineRun.objects.filter(group_id=run.group_id, is_latest=True).update(is_latest=False)


def _refuse_runaway(parent: PipelineRun, root_id: UUID, name: str, callers: list[str]) -> None:
    family = PipelineRun.objects.filter(root_id=root_id)
    if len(callers) >= MOST_DEPTH:
        # With two calls at each level, the other branches would take for ever to get this deep.
        family.filter(pk=parent.pk).update(is_runaway=True)
        limit = f"nest more than {MOST_DEPTH} deep"
    elif family.filter(is_runaway=True).exists():
        limit = f"nest more than {MOST_DEPTH} deep"
    elif family.filter(is_recursive=True).count() >= MOST_RECURSIVE_RUNS:
        limit = f"call themselves more than {MOST_RECURSIVE_RUNS:,} times in one run"
    else:
        return
    circle = (
        " → ".join([*callers[len(callers) - 1 - callers[::-1].index(name) :], name])
        if name in callers
        else name
    )
    raise Failure("PipelineRecursion", f"Pipelines cannot {limit}. Does {circle} ever end?")
