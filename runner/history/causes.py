"""Why a run failed: the activity at the bottom of its containers and child runs."""

import re
from dataclasses import dataclass, field

from runner.copy.messages import plain_message
from runner.engine.decide import FAILURES, Status
from runner.history.scopes import Scope, Step, has_graph
from runner.models import ActivityRun, PipelineRun

MOST_LEVELS = 12
_WRAPPERS = re.compile(
    r"(?:Operation on target (.{1,260}?) failed: "
    r"|Activity failed because an inner activity failed\. (?:Item \d+ of \d+: )?)*"
)
_PLACE = re.compile(r"\A[^:]{1,300} at \$\S*: ")


@dataclass(frozen=True)
class Cause:
    message: str
    attempt: ActivityRun | None = None
    """It may be of a child run. There is none if the run was refused before it began."""
    way: list[str] = field(default_factory=list)
    """The containers, iterations and child pipelines that lead to it."""
    other_iterations: int = 0
    """How many more failed, in the loops on the way."""
    before: list[ActivityRun] = field(default_factory=list)
    """The failures that it ran in answer to, as a Fail activity on a red arrow does."""


def cause_of(run: PipelineRun) -> Cause | None:
    if run.status != Status.FAILED:
        return None
    cause, others = Cause(run.message), 0
    way: list[str] = []
    scope = Scope(run) if has_graph(run) else None
    for _ in range(MOST_LEVELS):
        step = _decisive(scope) if scope else None
        if not scope or not step or not (attempt := step.attempt):
            break
        error = attempt.error or {"errorCode": "", "message": f"It is {attempt.status.lower()}."}
        cause = Cause(error["message"], attempt, list(way), others, _failures_before(scope, step))
        if step.container and error["errorCode"] == "ActivityFailed":
            inner = step.container
            scope, others = Scope(scope.run, inner), others + inner.loop.failures - 1
            where = f"iteration {scope.number:,}" if inner.repeats else inner.branch
            way.append(f"{attempt.name} ({where})")
        elif error["errorCode"] == "ChildPipelineFailed":
            child = PipelineRun.objects.filter(parent_attempt_id=attempt.pk).first()
            scope = Scope(child) if child and has_graph(child) else None
            way.append(f"{attempt.name} (pipeline {child.pipeline_name if child else ''})")
        else:
            break
    return cause


def gist(message: str) -> str:
    """For a list: the innermost activity and its error, without its containers and its place."""
    wrappers = _WRAPPERS.match(message)
    if not wrappers or not wrappers[1]:
        return plain_message(message)[:400]
    return f"{wrappers[1]}: {_PLACE.sub('', plain_message(message[wrappers.end() :]))[:400]}"


def _decisive(scope: Scope) -> Step | None:
    statuses = {name: step.status for name, step in scope.steps.items() if step.attempt}
    activity = scope.graph.decide(statuses).failed_by
    return scope.steps[activity.name] if activity else None


def _failures_before(scope: Scope, step: Step) -> list[ActivityRun]:
    earlier = scope.graph.before(step.activity.name)
    attempts = (each.attempt for name, each in scope.steps.items() if name in earlier)
    return [attempt for attempt in attempts if attempt and attempt.status in FAILURES]
