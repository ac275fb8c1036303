"""Letting a mock answer for an activity. Only local mode has any."""

from contextlib import suppress
from typing import TYPE_CHECKING

from factories.database import writing
from factories.definitions.node import Json
from factories.definitions.views import Activity
from factories.environments.environment import LOCAL
from factories.expressions.errors import ExpressionError
from runner.activities.base import Outcome
from runner.engine.reading import PipelineContext, ScopeContext
from runner.engine.state import RunState
from runner.environments import connector_for, local_folders
from runner.mocks.sources import mocks_for
from runner.models import PipelineRun, Purpose

if TYPE_CHECKING:
    from runner.engine.context import LeasedContext
    from runner.mocks.mock import Mock


def mocks_that_may_answer(run: PipelineRun, activity: Activity) -> list["Mock"]:
    if run.environment != LOCAL or run.purpose == Purpose.CHECK:
        return []
    mocks = mocks_for(local_folders(run.factory), with_pins=_heeds_pins(run))
    return [each for each in mocks if each.may_answer(run.pipeline_name, activity)]


def _heeds_pins(run: PipelineRun) -> bool:
    """Whoever runs one activity alone wants it to run."""
    return run.purpose == Purpose.DEBUG and not run.only_activity


def first_to_answer(
    mocks: list["Mock"], state: RunState, scope_key: str, bound: Activity
) -> "Mock | None":
    if not mocks:
        return None
    from runner.mocks.mock import Call

    def item() -> list[Json]:
        with suppress(ExpressionError):
            return [ScopeContext(state, state.scope(scope_key)).item()]
        return []

    call = Call(state.run.pipeline_name, bound, lambda: _url_of(bound, state), item)
    return next((each for each in mocks if each.answers_call(call)), None)


def mocked_outcome(context: "LeasedContext") -> Outcome | None:
    """On a worker. None if the activity is to run for real."""
    attempt, activity = context.attempt, context.activity
    mocks = mocks_that_may_answer(attempt.run, activity)
    # One that has begun for real, and is polling, also ends for real.
    if not mocks or context.state:
        return None
    mock = first_to_answer(mocks, RunState(attempt.run), attempt.scope, activity)
    if mock is None:
        return None
    context.mark_as_mocked(mock.label)
    answer = mock.answer(_take_turn(attempt.run, mock) if mock.answers else 0)
    if answer.files or answer.sql:
        context.about_to_commit({"mock": mock.label})
        answer.apply(context.connector)
    return answer.outcome(activity.name)


def _take_turn(run: PipelineRun, mock: "Mock") -> int:
    """Counted over a run and its children, in a variable that no pipeline can name."""
    from runner.engine.steps import lock_run

    with writing():
        state, name = RunState(lock_run(run.root_id or run.pk)), f"\0{mock.node.place}"
        turn = state.variable(name)
        turn = turn if isinstance(turn, int) else 0
        state.set_variable(name, turn + 1)
        state.save()
    return turn


def _url_of(activity: Activity, state: RunState) -> str | None:
    from runner.activities.azure_function import called_url

    connector = connector_for(state.run.factory, state.run.environment, state.plan.definitions)
    connector.expressions = PipelineContext(state)
    return called_url(activity, connector.service)
