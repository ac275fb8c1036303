"""Beginning one activity: evaluate it, then do it here or queue it for a worker."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from factories.catalog import Declaration
from factories.definitions.errors import DefinitionError
from factories.definitions.policies import policy_of
from factories.definitions.views import Activity
from factories.expressions.binding import bind
from factories.expressions.errors import ExpressionError
from factories.expressions.sources import INNER_LISTS
from runner.activities.base import Outcome, WorkerActivityType, definition_outcome
from runner.activities.control import Bodies, ChildPipeline, ControlActivityType
from runner.catalog import CATALOG
from runner.engine import children, containers
from runner.engine.attempts import close, enqueue, set_timer
from runner.engine.breakpoints import FAULT, hold, let_go, pauses_before
from runner.engine.decide import Status
from runner.engine.mocking import first_to_answer, mocks_that_may_answer
from runner.engine.reading import ScopeContext
from runner.engine.recall import Earlier
from runner.engine.recording import BULKY, evaluated_activity, record_input
from runner.engine.state import RunScope
from runner.errors import Failure
from runner.models import ActivityRun, Phase

if TYPE_CHECKING:
    from runner.engine.steps import Step


def begin(step: "Step", scope: RunScope, activity: Activity) -> None:
    attempt = step.state.new_attempt(scope.key, activity.name, activity.type_name[:128])
    if pauses_before(step.run, activity.name) and not activity.inactive_mark:
        _pause(step, scope, attempt, activity)
    else:
        _try(step, scope, attempt, activity)


def resume(step: "Step", attempt: ActivityRun) -> None:
    """From a breakpoint, with the input that was shown there."""
    activity = step.state.plan.activities[attempt.name]
    bound = None if FAULT in attempt.summary else _with_inner_lists(attempt, activity)
    let_go(step.state, attempt)
    _try(step, step.state.scope(attempt.scope), attempt, activity, bound)


def _pause(step: "Step", scope: RunScope, attempt: ActivityRun, activity: Activity) -> None:
    """An input that cannot be evaluated is when a look is needed most, so it pauses then too."""
    try:
        control = _as_control(CATALOG.find(activity))
        context = ScopeContext(step.state, scope)
        bound = bind(activity, context.for_binding, keep=control.evaluates_later if control else ())
        record_input(attempt, activity, bound, step.state.secrets)
    except (DefinitionError, ExpressionError, Failure) as error:
        attempt.summary = {FAULT: step.state.secrets.struck(str(error))}
    hold(step.state, attempt)
    step.state.note(attempt)


def _with_inner_lists(attempt: ActivityRun, declared: Activity) -> Activity:
    """They are not evaluated, and so not recorded."""
    bound = evaluated_activity(attempt, declared)
    written = declared.type_properties.members().items()
    inner = {key: each.value for key, each in written if key.lower() in INNER_LISTS}
    settings = bound.type_properties.value
    return bound.with_type_properties(settings | inner) if isinstance(settings, dict) else bound


def _as_control(declaration: Declaration[Any] | None) -> ControlActivityType[Any] | None:
    return declaration if isinstance(declaration, ControlActivityType) else None


def _try(
    step: "Step",
    scope: RunScope,
    attempt: ActivityRun,
    activity: Activity,
    bound: Activity | None = None,
) -> None:
    try:
        if activity.inactive_mark:
            close(attempt, Status.INACTIVE)
        else:
            _start(step, scope, attempt, activity, bound)
    except DefinitionError as error:
        step.end_attempt(attempt, Status.FAILED, definition_outcome(error, activity.name))
    except ExpressionError as error:
        step.end_attempt(
            attempt,
            Status.FAILED,
            definition_outcome(activity.node.error(str(error)), activity.name),
        )
    except Failure as failure:
        step.fail(attempt, failure.code, failure.message)
    step.state.note(attempt)


def _start(
    step: "Step", scope: RunScope, attempt: ActivityRun, activity: Activity, bound: Activity | None
) -> None:
    declaration = CATALOG.find(activity)
    control = _as_control(declaration)
    # A worker looks for a mock by itself. Only what would not reach one needs a look here.
    is_for_a_worker = isinstance(declaration, WorkerActivityType)
    mocks = [] if is_for_a_worker else mocks_that_may_answer(step.run, activity)
    if not (mocks or control or is_for_a_worker):
        CATALOG.require(activity, Declaration)
    earlier = step.recall.earlier(scope, activity)
    context = ScopeContext(step.state, scope)
    if earlier and earlier.stands and not _must_repeat(control, earlier):
        _take_over(attempt, earlier.attempt)
        return
    if (
        earlier
        and earlier.stands
        and control
        and control.sets_state
        and step.recall.keeps_value(activity)
    ):
        bound, attempt.is_reused = evaluated_activity(earlier.attempt, activity), True
    elif bound is None:
        bound = bind(activity, context.for_binding, keep=control.evaluates_later if control else ())
    record_input(attempt, activity, bound, step.state.secrets)
    step.recall.note_begun(scope, activity)
    is_mocked = first_to_answer(mocks, step.state, scope.key, bound) is not None
    if is_mocked or control is None or control.is_heavy(settings := control.read(bound)):
        policy_of(bound, step.state.plan.definitions.adf_version).verified()
        enqueue(attempt)
        return
    match control.run(bound, settings, context):
        case Outcome() as outcome:
            step.end_attempt(attempt, Status.FAILED if outcome.error else Status.SUCCEEDED, outcome)
            if context.has_set_return_value:
                step.run.return_value = attempt.output.get("value", attempt.output)
        case timedelta() as span if span:
            set_timer(attempt, Phase.WAITING, span)
        case timedelta():
            step.end_attempt(attempt, Status.SUCCEEDED, Outcome())
        case Bodies() as bodies:
            containers.enter(step, attempt, activity, bodies, earlier)
        case ChildPipeline() as call:
            children.call(step, attempt, call, earlier)


def _must_repeat(control: ControlActivityType[Any] | None, earlier: Earlier) -> bool:
    """A container is entered again, a variable is set again, and a Filter is worked out again."""
    if control is None:
        return False
    is_container = bool(earlier.attempt.packed_state)
    succeeded = earlier.attempt.status == Status.SUCCEEDED
    return is_container or (succeeded and (control.sets_state or bool(control.evaluates_later)))


def _take_over(attempt: ActivityRun, earlier: ActivityRun) -> None:
    earlier.refresh_from_db(fields=list(BULKY))
    for column in (*BULKY, "summary", "error", "mocked_by"):
        setattr(attempt, column, getattr(earlier, column))
    attempt.is_reused = True
    close(attempt, earlier.status)
