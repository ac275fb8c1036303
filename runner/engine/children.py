"""Calling a child pipeline, and taking its result."""

from typing import TYPE_CHECKING

from factories.definitions.node import JsonObject
from runner.activities.base import Outcome, adf_error
from runner.activities.control import ChildPipeline
from runner.engine.attempts import set_timer
from runner.engine.creation import create_child
from runner.engine.decide import UNFINISHED, Status
from runner.engine.recall import Earlier, earlier_child
from runner.engine.state import RETURN_VALUE, RunState
from runner.errors import Failure
from runner.models import ActivityRun, Phase, PipelineRun

if TYPE_CHECKING:
    from runner.engine.steps import Step

LONGEST_MESSAGE = 4000


def call(
    step: "Step", attempt: ActivityRun, called: ChildPipeline, earlier: Earlier | None
) -> None:
    name = step.state.plan.definitions.follow(called.pipeline).name
    before = earlier_child(earlier, name)
    if before and before.status in UNFINISHED:
        raise Failure(
            "ChildStillRunning",
            f"The earlier run {before.pk} of '{name}' has not ended. Cancel it first.",
        )
    child = create_child(step.run, attempt, called, step.state.secrets, before)
    if child.status == Status.IN_PROGRESS:
        step.start_child(child)
    if not called.waits:
        step.end_attempt(attempt, Status.SUCCEEDED, Outcome(_identity(child)))
    elif child.status in UNFINISHED:
        attempt.output = attempt.summary = _identity(child)
        set_timer(attempt, Phase.CALLING, None)
    else:
        take_result(step, attempt, child)


def take_result(step: "Step", attempt: ActivityRun, child: PipelineRun) -> None:
    theirs, output = RunState(child), _identity(child)
    step.state.secrets.add(theirs.secrets.values)
    if child.return_value is not None:
        output["pipelineReturnValue"] = theirs.variable(RETURN_VALUE)
    if child.status == Status.SUCCEEDED:
        step.end_attempt(attempt, Status.SUCCEEDED, Outcome(output))
        return
    message = child.message or f"The child pipeline '{child.pipeline_name}' was cancelled."
    if len(message) > LONGEST_MESSAGE:
        message = f"{message[: LONGEST_MESSAGE // 2]} … {message[-LONGEST_MESSAGE // 2 :]}"
    step.end_attempt(
        attempt,
        Status.FAILED,
        Outcome(output, adf_error("ChildPipelineFailed", message, attempt.name)),
    )


def _identity(child: PipelineRun) -> JsonObject:
    return {"pipelineName": child.pipeline_name, "pipelineRunId": str(child.pk)}
