"""Starting and cancelling runs."""

from collections.abc import Mapping
from uuid import UUID, uuid4

from factories.database import writing
from factories.definitions.node import Json
from factories.definitions.parameters import recorded_parameters
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.models import Version
from factories.validation.report import validate_pipeline
from factories.versions import definitions_of
from runner.catalog import CATALOG
from runner.engine.decide import Status
from runner.engine.leases import stop_unclaimed
from runner.engine.steps import advance, end_run, lock_run
from runner.models import Phase, PipelineRun, Purpose


def start_pipeline(
    version: Version,
    pipeline_name: str,
    *,
    environment: str,
    purpose: Purpose,
    invoked_by: str,
    parameters: Mapping[str, Json] | None = None,
) -> PipelineRun:
    """Run a version 2 pipeline. With an error in reach, the run fails before anything begins."""
    definitions = definitions_of(version.pk)
    pipeline = definitions.require(Kind.PIPELINE, pipeline_name)
    errors = validate_pipeline(pipeline, definitions, CATALOG).errors
    recorded = {} if errors else recorded_parameters(Pipeline.of(pipeline), parameters or {})
    with writing():
        run = PipelineRun.objects.create(
            id=(run_id := uuid4()),
            group_id=run_id,
            factory_id=version.factory_id,
            version=version,
            environment=environment,
            pipeline_name=pipeline.name,
            purpose=purpose,
            invoked_by=invoked_by,
            parameters=recorded,
        )
        if errors:
            end_run(run, Status.FAILED, "\n".join(f"{e.place}: {e.message}" for e in errors))
        else:
            advance(run)
    return run


def cancel_run(run_id: UUID) -> None:
    """The run stays Canceling until its workers have stopped. No handler starts."""
    with writing():
        run = lock_run(run_id)
        if run.status != Status.IN_PROGRESS:
            return
        run.status = Status.CANCELING
        run.save(update_fields=["status"])
        for attempt in run.attempts.exclude(phase=Phase.DONE):
            attempt.stop_as = attempt.stop_as or Status.CANCELLED
            if attempt.phase == Phase.CLAIMED:
                attempt.save(update_fields=["stop_as"])
            else:
                stop_unclaimed(run, attempt)
        advance(run)
