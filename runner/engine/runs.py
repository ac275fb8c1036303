"""Starting, rerunning and cancelling runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from uuid import UUID

from django.db.models import Q

from factories.database import locked, writing
from factories.definitions.node import Json
from factories.definitions.parameters import declared_only
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.expressions.values import find_key
from factories.models import Version
from factories.sealing import unpack
from factories.versions import definitions_of
from runner.engine.breakpoints import Breakpoints
from runner.engine.creation import create_run
from runner.engine.decide import UNFINISHED, Status
from runner.engine.secrecy import Secrets
from runner.engine.steps import Step, lock_run
from runner.engine.stopping import stop_scope
from runner.errors import Failure
from runner.models import PipelineRun, Purpose


class StillRunning(Failure):
    pass


class NoLongerKept(Failure):
    pass


def start_pipeline(
    version: Version,
    pipeline_name: str,
    *,
    environment: str,
    purpose: Purpose,
    invoked_by: str,
    parameters: Mapping[str, Json] | None = None,
    server_url: str = "",
    earlier: PipelineRun | None = None,
    start: str | None = None,
    breakpoints: Sequence[str] = (),
) -> PipelineRun:
    """Run a version 2 pipeline. With an error in reach, the run fails before anything begins.

    With an `earlier` run it is a rerun: from the top, from the activity `start`, or, if that is
    empty, from the activities that failed. Only a debug run pauses at its `breakpoints`.
    """
    if earlier and earlier.only_activity:
        raise Failure("BadRequest", f"Only '{earlier.only_activity}' ran. Repeat it in Author.")
    if earlier and earlier.status in UNFINISHED:
        raise StillRunning("Conflict", f"The run {earlier.pk} has not ended. Cancel it first.")
    if start:
        start = _pipeline(version, pipeline_name).activity(start).name
    with writing():
        if earlier and earlier.trigger_run_id:
            # A window's retry changes the same group of runs, and holds this lock while it does.
            earlier.factory.lock()
        if earlier and start is not None:
            keep_from_pruning(earlier)
        run = create_run(
            version.factory,
            version.pk,
            pipeline_name,
            parameters or {},
            Secrets(""),
            earlier=earlier,
            start=start,
            environment=environment,
            purpose=purpose,
            invoked_by=invoked_by,
            server_url=server_url,
            breakpoints=asdict(Breakpoints(list(breakpoints))) if breakpoints else None,
        )
        if run.status == Status.IN_PROGRESS:
            Step(run).start()
    return run


def parameters_again(
    earlier: PipelineRun, version: Version, corrected: Mapping[str, Json]
) -> dict[str, Json]:
    """An earlier run's parameters, with some corrected. One that is sent back as shown is kept."""
    declared = _pipeline(version, earlier.pipeline_name).node.get("parameters")
    values = declared_only(declared, unpack(earlier.packed_parameters))
    for name, value in corrected.items():
        key = find_key(values, name) or name
        if value != earlier.parameters.get(key):
            values[key] = value
    return values


def cancel_run(run_id: UUID, *, with_children: bool = False) -> None:
    """The run stays Canceling until its workers have stopped. No handler starts."""
    pending = [run_id]
    # From the top down, each in its own transaction: a cancelled run starts no more children.
    for each in pending:
        with writing():
            run = lock_run(each)
            if run.status in (Status.QUEUED, Status.IN_PROGRESS):
                run.status = Status.CANCELING
                step = Step(run)
                stop_scope(step, "")
                step.finish()
        if with_children:
            pending += _unfinished_line(run)


def keep_from_pruning(earlier: PipelineRun) -> None:
    """With its results gone, a rerun would do again what had succeeded."""
    kept = locked(PipelineRun.objects.filter(pk=earlier.pk, environment=earlier.environment))
    if not kept.values_list("pk"):
        raise NoLongerKept("NotFound", f"The run {earlier.pk} has just been pruned.")


def _unfinished_line(run: PipelineRun) -> list[UUID]:
    """Its children that have not ended, or that may have children of their own that have not."""
    children = run.children.filter(Q(status__in=UNFINISHED) | Q(children__isnull=False))
    return list(children.values_list("pk", flat=True).distinct())


def _pipeline(version: Version, name: str) -> Pipeline:
    return Pipeline.of(definitions_of(version.pk).require(Kind.PIPELINE, name))
