"""What expressions and control activities can read and set in a run."""

from datetime import datetime

from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.parameters import checked_variable
from factories.definitions.times import format_timespan
from factories.expressions.binding import Scope, evaluate
from factories.expressions.context import Context, StaticContext, named
from factories.expressions.errors import ExpressionError
from factories.expressions.values import find_key
from runner.activities.control import Controls
from runner.cancel import CancelToken
from runner.engine.decide import UNFINISHED, Status
from runner.engine.recording import real_error
from runner.engine.state import RETURN_VALUE, RunScope, RunState
from runner.models import ActivityRun, PipelineRun, Purpose, TriggerRun


class PipelineContext(Context):
    """What stays the same throughout a run. Datasets and linked services see this much."""

    def __init__(self, state: RunState) -> None:
        self._state = state

    def parameters(self) -> JsonObject:
        return self._state.parameters

    def global_parameters(self) -> JsonObject:
        return self._state.environment.global_parameters(self._state.plan.global_parameters)

    def system(self) -> JsonObject:
        run = self._state.run
        fired = run.trigger_run if run.purpose == Purpose.TRIGGER else None
        invoker = run.parent_attempt_id or (fired or run).pk
        if fired:
            type_name, name = fired.type_name, fired.trigger_name
        elif run.parent_id:
            type_name, name = "PipelineActivity", str(invoker)
        else:
            type_name, name = "Manual", "Sandbox" if run.purpose == Purpose.DEBUG else "Manual"
        return {
            "DataFactory": self._state.environment.factory_name or run.factory.name,
            "Pipeline": run.pipeline_name,
            "RunId": str(run.pk),
            "GroupId": str(run.group_id),
            "TriggerType": type_name,
            "TriggerId": invoker.hex,
            "TriggerName": name,
            "TriggerTime": _time((fired or run).started_at),
            "TriggeredByPipelineName": run.callers[-1] if run.parent_id else None,
            "TriggeredByPipelineRunId": str(run.parent_id) if run.parent_id else None,
        }

    def trigger(self) -> JsonObject:
        run = self._state.run
        if run.trigger_run:
            return trigger_values(run.trigger_run)
        began = _time(run.started_at)
        return {"name": self.system()["TriggerName"], "startTime": began, "scheduledTime": began}

    def trigger_body(self) -> JsonObject:
        fired = self._state.run.trigger_run
        body = fired.whole_body if fired else None
        return super().trigger_body() if body is None else body


class ScopeContext(PipelineContext, Controls):
    def __init__(self, state: RunState, scope: RunScope, cancel: CancelToken | None = None) -> None:
        super().__init__(state)
        self._scope = scope
        self._cancel = cancel
        self.has_set_return_value = False

    @property
    def for_binding(self) -> Scope:
        return Scope(self._state.plan.definitions.adf_version, self._state.run.window, self)

    def evaluate_for_item(self, node: Node, item: Json) -> Json:
        if self._cancel:
            self._cancel.check()
        return evaluate(node, Scope(2, context=StaticContext({"item": item}, self)))

    def variable(self, name: str) -> Json:
        declared = self._state.plan.initial_variables
        named("variable", name, declared)
        return self._state.variable(find_key(declared, name) or name)

    def set_variable(self, name: str, value: Json) -> tuple[str, Json]:
        name, value = checked_variable(self._state.plan.pipeline, name, value)
        self._state.set_variable(name, value)
        return name, value

    def set_return_value(self, value: JsonObject) -> None:
        self._state.set_variable(RETURN_VALUE, value)
        self.has_set_return_value = True

    def item(self) -> Json:
        scope: RunScope | None = self._scope
        while scope and scope.container:
            if scope.container.loop.items_key:
                return self._state.items_of(scope.container)[scope.index]
            scope = self._state.outer(scope)
        return origin.item() if (origin := self._origin()) else super().item()

    def activity(self, name: str) -> JsonObject:
        is_elsewhere = self._state.run.only_activity and not find_key(
            self._state.plan.activities, name
        )
        if is_elsewhere and (origin := self._origin()):
            return origin.activity(name)
        attempt = self._find(named("activity", name, self._state.plan.activities).name)
        if attempt is None:
            return {"status": Status.SKIPPED.value}
        if attempt.status in UNFINISHED:
            raise ExpressionError(f"'{attempt.name}' has not ended", "Add it to dependsOn.")
        if attempt.status == Status.INACTIVE:
            return {"status": Status.INACTIVE.value}
        return {
            "status": str(attempt.status),
            "output": self._state.output_of(attempt),
            "error": real_error(attempt),
            "ActivityRunId": str(attempt.pk),
            "PipelineName": self._state.run.pipeline_name,
            "PipelineRunId": str(attempt.run_id),
            "ExecutionStartTime": _time(attempt.started_at),
            "ExecutionEndTime": _time(attempt.ended_at or attempt.started_at),
            "Duration": format_timespan(attempt.duration),
            "StatusCode": 400 if attempt.error else 200,
        }

    def _origin(self) -> "ScopeContext | None":
        """For an activity that runs alone: its place in the run that it reads."""
        recovery = self._state.run.recovery
        if not recovery or recovery.get("alone_in") is None:
            return None
        state = RunState(PipelineRun.objects.get(pk=recovery["run"]))
        return ScopeContext(state, state.scope(recovery["alone_in"]))

    def _find(self, name: str) -> ActivityRun | None:
        """In the reader's own iteration or, from outside a container, in that container's last."""
        owner = self._state.plan.container_of[name]
        scope: RunScope | None = self._scope
        while scope and (scope.container.attempt.name if scope.container else "") != owner:
            scope = self._state.outer(scope)
        if scope is None:
            around = self._find(owner)
            if around is None or not around.packed_state:
                return None
            container = self._state.container(around.pk)
            scope = self._state.scope(container.scope_key(max(0, container.loop.begun - 1)))
        return self._state.latest(scope, name) if name in scope.statuses else None


def trigger_values(fired: TriggerRun) -> JsonObject:
    """What `trigger()` gives."""
    outputs: JsonObject = {} if fired.body is None else {"body": fired.whole_body}
    if window := fired.window:
        outputs = {"windowStartTime": _time(window.start), "windowEndTime": _time(window.end)}
    return {
        "name": fired.trigger_name,
        "startTime": _time(fired.started_at),
        "scheduledTime": _time(fired.scheduled_at or fired.started_at),
        "outputs": outputs,
    }


def _time(moment: datetime) -> str:
    return f"{moment.year:04}-{moment:%m-%dT%H:%M:%S.%f}0Z"
