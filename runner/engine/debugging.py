"""Controlling a debug run: its breakpoints, going on from them, and running one activity alone."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any
from uuid import UUID

from django.db.models import Max

from factories.database import writing
from factories.definitions.node import Json
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.expressions.values import find_key
from factories.models import Version
from factories.versions import definitions_of
from runner.engine.beginning import resume
from runner.engine.breakpoints import Breakpoints
from runner.engine.creation import create_run
from runner.engine.decide import Status
from runner.engine.recall import Recovery
from runner.engine.recording import real_output
from runner.engine.runs import keep_from_pruning, parameters_again
from runner.engine.secrecy import Secrets
from runner.engine.state import RunState
from runner.engine.steps import Step, lock_run
from runner.errors import Failure
from runner.models import Phase, PipelineRun, Purpose


def set_breakpoints(run_id: UUID, names: Sequence[str]) -> None:
    """They count for what has not yet begun."""
    with writing():
        _change(lock_run(run_id), names=list(names))


def go_on(run_id: UUID, attempt_ids: Sequence[UUID], *, steps: bool) -> None:
    """Let those paused attempts begin. With `steps`, whatever begins next pauses too.

    They are named, so that a second press cannot pass a pause that nobody has seen.
    """
    with writing():
        run = lock_run(run_id)
        held = run.attempts.filter(phase=Phase.HELD).order_by("position")
        wanted = set(attempt_ids)
        if not (chosen := [each for each in held.values_list("pk", flat=True) if each in wanted]):
            return
        _change(run, is_stepping=steps)
        step = Step(run)
        for attempt_id in chosen:
            resume(step, step.state.attempt(attempt_id))
        step.finish()


def _change(run: PipelineRun, **changes: Any) -> None:
    _require_debug(run)
    run.breakpoints = asdict(replace(Breakpoints(**run.breakpoints or {}), **changes))
    run.save(update_fields=["breakpoints"])


def _require_debug(run: PipelineRun) -> None:
    if run.purpose != Purpose.DEBUG:
        raise Failure("BadRequest", "Only a debug run can pause, or lend its results.")


def run_alone(
    version: Version, earlier: PipelineRun, name: str, scope_key: str, *, invoked_by: str
) -> PipelineRun:
    """Run one activity of `version`, as if it stood in that scope of the earlier run."""
    _require_debug(earlier)
    resource = definitions_of(version.pk).require(Kind.PIPELINE, earlier.pipeline_name)
    name = Pipeline.of(resource).activity(name).name
    with writing():
        keep_from_pruning(earlier)
        earlier.refresh_from_db()
        run = create_run(
            version.factory,
            version.pk,
            earlier.pipeline_name,
            parameters_again(earlier, version, {}),
            Secrets(earlier.sealed_secrets),
            environment=earlier.environment,
            purpose=Purpose.DEBUG,
            invoked_by=invoked_by,
            server_url=earlier.server_url,
            only_activity=name,
            recovery=asdict(Recovery(str(earlier.pk), name, alone_in=scope_key)),
        )
        if run.status == Status.IN_PROGRESS:
            step = Step(run)
            for variable, value in _variables_before(earlier, scope_key, name, step.state).items():
                step.state.set_variable(variable, value)
            step.start()
    return run


def _variables_before(
    earlier: PipelineRun, scope_key: str, name: str, now: RunState
) -> dict[str, Json]:
    """As they were when that activity began or, if it never did, when its scope ended."""
    theirs = RunState(earlier).plan
    setting = [
        each.name
        for each in theirs.activities.values()
        if (each.node.is_a("SetVariable") or each.node.is_a("AppendVariable"))
    ]
    setters = earlier.attempts.filter(name__in=setting, status=Status.SUCCEEDED)
    in_scope = earlier.attempts.filter(scope=scope_key)
    if first := in_scope.filter(name=name, attempt=0).values_list("position", flat=True).first():
        setters = setters.filter(position__lt=first)
    elif scope_key:
        setters = setters.filter(position__lte=in_scope.aggregate(n=Max("position"))["n"] or 0)
    values: dict[str, Any] = copy.deepcopy(theirs.initial_variables)
    changed = set()
    for attempt in setters.order_by("ended_at", "position").iterator():
        output: Any = real_output(attempt)
        # The pipeline's return value is set in the same way, and is no variable.
        if (variable := output["name"]) in values:
            changed.add(variable)
            if attempt.type_name.casefold() == "appendvariable":
                values[variable].append(output["value"])
            else:
                values[variable] = output["value"]
    declared = now.plan.initial_variables
    return {key: values[each] for each in changed if (key := find_key(declared, each))}
