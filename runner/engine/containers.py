"""Entering a container, and moving it from one iteration to the next."""

from typing import TYPE_CHECKING

from factories.definitions.errors import DefinitionError
from factories.definitions.views import Activity
from factories.expressions.binding import evaluate
from runner.activities.base import Outcome, definition_outcome
from runner.activities.control import Bodies, boolean
from runner.engine.attempts import set_timer
from runner.engine.decide import Status
from runner.engine.loops import Loop
from runner.engine.reading import ScopeContext
from runner.engine.recall import Earlier
from runner.engine.state import Container, RunScope
from runner.models import ActivityRun, Phase

if TYPE_CHECKING:
    from runner.engine.steps import Step


def enter(
    step: "Step", attempt: ActivityRun, activity: Activity, bodies: Bodies, earlier: Earlier | None
) -> None:
    path = bodies.activities.place.path[len(activity.type_properties.place.path) :]
    loop = Loop(list(path), bodies.count, bodies.at_once, bodies.items_key, bodies.until_key)
    if earlier and earlier.attempt.packed_state:
        step.recall.link(loop, earlier)
        attempt.is_reused = earlier.stands
    set_timer(attempt, Phase.LOOPING, bodies.timeout)
    _go_on(step, step.state.open_container(attempt, loop))


def end_iteration(step: "Step", scope: RunScope, container: Container, failure: str) -> None:
    attempt, loop = container.attempt, container.loop
    where = f"Item {scope.index + 1} of {loop.count}: " if loop.items_key and failure else ""
    loop.end_iteration(scope.index, where + failure)
    if attempt.stop_as:
        if not loop.running:
            _end_stopped(step, attempt)
        step.state.note(attempt)
        return
    try:
        if loop.until_key and _holds(step, scope, container):
            loop.begin_no_more()
        elif loop.until_key and loop.is_over:
            declared = step.state.plan.activities[attempt.name].type_properties
            raise declared.get(loop.until_key).error(
                f"It is still false after {loop.count:,} iterations."
            )
    except DefinitionError as error:
        step.end_attempt(attempt, Status.FAILED, definition_outcome(error, attempt.name))
    else:
        _go_on(step, container)


def _go_on(step: "Step", container: Container) -> None:
    attempt, loop = container.attempt, container.loop
    for index in loop.begin_more():
        step.open_scope(container.scope_key(index))
    if not loop.is_over:
        step.state.note(attempt)
    elif loop.failures:
        others = f" ({loop.failures - 1:,} more failed too.)" if loop.failures > 1 else ""
        message = f"Activity failed because an inner activity failed. {loop.first_failure}{others}"
        step.fail(attempt, "ActivityFailed", message)
    else:
        step.end_attempt(attempt, Status.SUCCEEDED, Outcome())


def _holds(step: "Step", scope: RunScope, container: Container) -> bool:
    declared = step.state.plan.activities[container.attempt.name].type_properties
    node = declared.get(container.loop.until_key)
    return boolean(evaluate(node, ScopeContext(step.state, scope).for_binding), node)


def _end_stopped(step: "Step", attempt: ActivityRun) -> None:
    if attempt.stop_as == Status.CANCELLED:
        step.end_attempt(attempt, Status.CANCELLED, Outcome())
    else:
        message = "The loop ran past its timeout before its condition held."
        step.fail(attempt, "ActionTimedOut", message)
