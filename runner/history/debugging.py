"""What the author sees of a debug run: one place in it, and where it has paused."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from factories.definitions.connection_strings import MASK
from factories.definitions.node import Json
from factories.definitions.views import Pipeline
from factories.expressions.values import find_key
from runner.engine.breakpoints import FAULT
from runner.engine.decide import Status
from runner.engine.plan import plan_of
from runner.engine.recording import is_secure
from runner.engine.state import RunState
from runner.errors import Failure
from runner.history.attempts import light, place_of
from runner.history.scopes import Container, Scope, Step, has_graph
from runner.models import ActivityRun, Phase, PipelineRun


@dataclass(frozen=True)
class Pause:
    attempt: ActivityRun
    trail: list[Scope]

    @property
    def iterations(self) -> dict[str, int]:
        return iterations_of(self.trail)

    @property
    def fault(self) -> str:
        return str(self.attempt.summary.get(FAULT, ""))


def iterations_of(scopes: Sequence[Scope]) -> dict[str, int]:
    """By each loop's name."""
    loops = (each for each in scopes if each.container and each.container.repeats)
    return {each.container.attempt.name: each.number for each in loops if each.container}


def pauses_of(run: PipelineRun) -> list[Pause]:
    if not run.breakpoints or run.ended_at:
        return []
    held = light(run.attempts.filter(status=Status.QUEUED, phase=Phase.HELD)).order_by("position")
    trails: dict[str, list[Scope]] = {"": []}
    for attempt in held:
        if attempt.scope not in trails:
            identifier, number = place_of(attempt.scope)
            trails[attempt.scope] = Scope(run, Container.find(run, identifier), number).trail
    return [Pause(each, trails[each.scope]) for each in held]


class Viewpoint:
    """The scopes from a run's top down through some containers, as far as it entered them."""

    def __init__(
        self, run: PipelineRun, containers: Sequence[str], iterations: Mapping[str, int]
    ) -> None:
        self.run = run
        self.scopes = [Scope(run)] if has_graph(run) else []
        self.not_entered = list(containers)
        while self.scopes and self.not_entered:
            step = self.scopes[-1].steps.get(self.not_entered[0])
            if not step or not step.container or not step.container.loop.begun:
                break
            number = iterations.get(self.not_entered.pop(0), 0)
            number = max(0, min(number, step.container.loop.begun))
            self.scopes.append(Scope(run, step.container, number))

    @cached_property
    def steps(self) -> dict[str, Step]:
        return {name: step for scope in self.scopes for name, step in scope.steps.items()}

    @property
    def loops(self) -> list[Scope]:
        return [each for each in self.scopes if each.container and each.container.repeats]

    @property
    def item(self) -> list[Json]:
        """What `item()` gives, as people may see it. Empty outside a ForEach."""
        for scope in reversed(self.loops):
            if scope.container and scope.container.loop.items_key:
                items = scope.container.shown_items
                return [items[scope.number - 1] if items else MASK]
        return []

    @property
    def variables(self) -> dict[str, Json]:
        """As they are now, and as people may see them."""
        state = RunState(self.run)
        values = {name: state.variable(name) for name in plan_of(self.run).initial_variables}
        shown: dict[str, Json] = state.secrets.struck(values)
        return shown | dict.fromkeys(self._secure_variables(), MASK)

    def _secure_variables(self) -> Iterator[str]:
        """A secret can be too short to be recognised, so these are masked whatever they hold."""
        plan = plan_of(self.run)
        for activity in plan.activities.values():
            sections = {"policy": activity.node.get("policy").value}
            if any(is_secure(sections, activity, side) for side in ("input", "output")):
                name = str(activity.type_properties.get("variableName").value)
                yield from filter(None, [find_key(plan.initial_variables, name)])

    def ended_before(self, name: str) -> list[ActivityRun]:
        """The attempts whose outputs that activity may read."""
        holders, found = plan_of(self.run).container_of, list[ActivityRun]()
        for scope in reversed(self.scopes):
            if name in scope.steps:
                needed = scope.graph.before(name)
                steps = (step for key, step in scope.steps.items() if key in needed)
                found[:0] = [step.attempt for step in steps if step.attempt]
                name = holders[name]
        return found

    def scope_to_run_in(self, pipeline: Pipeline) -> str:
        """For an activity that is to run alone here. Else it would read an outer loop's item."""
        if not self.scopes:
            raise Failure("BadRequest", "Nothing began in that run. Debug the pipeline again.")
        for name in self.not_entered:
            if pipeline.activity(name).node.is_a("ForEach"):
                raise Failure("BadRequest", f"'{name}' began no iteration, so it gives no item.")
        return self.scopes[-1].key
