"""Following a pipeline through its containers and children, with the values that are known."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.lineage import is_one_time
from factories.definitions.node import JsonObject
from factories.definitions.parameters import initial_variables
from factories.definitions.resources import Kind, Reference, Resource
from factories.definitions.views import Activity, Pipeline
from factories.expressions.context import Context, StaticContext
from runner.activities.compute.jobs import JobType
from runner.copy.datasets.base import join_path
from runner.errors import Failure
from runner.mocks.mock import Call, Mock
from runner.needs import calls
from runner.needs.activities import READERS, Columns, Uses
from runner.needs.lacking import Lacking
from runner.needs.need import Demands, Need
from runner.needs.places import Places
from runner.needs.unknowns import BeforeAnyRun

MOST_ITERATIONS = 100
"""Of all the loops around an activity. Beyond that, their items count as unknown."""
MOST_CALLERS = 60


@dataclass(frozen=True)
class _Scope:
    pipeline: str
    context: Context
    variables: JsonObject
    """Those whose value is known. `context` reads this very object."""
    set_once: frozenset[str]
    callers: tuple[str, ...]
    iterations: int


class Walk:
    """Every branch counts, as another run may take it."""

    def __init__(self, places: Places, lacking: Lacking, mocks: Sequence[Mock]) -> None:
        self.shapes: dict[object, Columns] = {}
        self.mocked: dict[tuple[str, str, str], Mock] = {}
        """By the key of the need that it meets."""
        self._places, self._lacking, self._mocks = places, lacking, mocks
        self._unknowns = places.unknowns
        self._outer = StaticContext(
            {"globalParameters": places.global_parameters()}, BeforeAnyRun()
        )
        self._walked: dict[tuple[str, str], Demands] = {}

    def pipeline(
        self, resource: Resource, given: JsonObject, caller: _Scope | None = None
    ) -> Demands:
        # A faulty definition is a finding, so here it only ends the search.
        with suppress(DefinitionError):
            parameters = self._places.parameters(resource, given)
            key = (resource.key, str(parameters))
            if key not in self._walked:
                pipeline = Pipeline.of(resource)
                self._walked[key] = self._list(
                    pipeline.activities, self._scope(pipeline, parameters, caller)
                )
                if self._places.definitions.adf_version == 1 and not _has_slices(resource):
                    obstacle = f"'{resource.name}' has no slices: it needs 'start' and 'end'."
                    self._walked[key].obstacles[obstacle] = None
            return self._walked[key]
        return Demands()

    def _scope(self, pipeline: Pipeline, parameters: JsonObject, caller: _Scope | None) -> _Scope:
        variables = {name.casefold(): each for name, each in initial_variables(pipeline).items()}
        writers = Counter(
            _variable_of(each) for each in (pipeline.all_activities if variables else ())
        )
        known = {name: value for name, value in variables.items() if not writers[name]}
        values: JsonObject = {
            "parameters": parameters,
            "variables": known,
            "system": {"Pipeline": pipeline.name},
        }
        return _Scope(
            pipeline.name,
            StaticContext(values, self._outer),
            known,
            frozenset(name for name in variables if writers[name] == 1),
            (*(caller.callers if caller else ()), pipeline.name),
            caller.iterations if caller else 1,
        )

    def _list(self, activities: list[Activity], scope: _Scope) -> Demands:
        whole, done = Demands(), dict[str, Demands]()
        for activity, earlier in _in_order(activities, self._places.definitions.adf_version):
            own = done[activity.name.casefold()] = Demands()
            with suppress(DefinitionError, Failure):
                if activity.inactive_mark is None:
                    self._activity(activity, scope, own)
            whole.add(own, (done[name] for name in earlier))
        return whole

    def _activity(self, activity: Activity, scope: _Scope, own: Demands) -> None:
        kind, label = activity.type_name.casefold(), f"{scope.pipeline}/{activity.name}"
        uses = Uses(self._places, scope.context, label, self.shapes)
        bound, url, reason = self._unknowns.bind(activity, scope.context), None, ""
        if lacks := self._lacking.of(scope.pipeline, activity):
            reason = f"Headrace lacks {' and '.join(lacks)}."
        if kind in calls.CALLERS:
            url = calls.url_of(bound, self._places, scope.context)
            reason = reason or calls.why_mocked(bound, url, self._places)
        elif isinstance(self._places.catalog.find(activity), JobType):
            reason = reason or "It runs a job on a cluster."
        call = Call(scope.pipeline, bound, lambda: url, list)
        mock = next((each for each in self._mocks if _answers(each, call)), None)
        for message in () if mock or reason else self._lacking.why_it_fails(activity):
            own.obstacles[f"{label}: {message}"] = None
        try:
            if mock or reason:
                need = Need("mock", scope.pipeline, activity.name, reason=reason, used_by=label)
                own.need(need)
                if mock:
                    self.mocked[need.key] = mock
                    self._effects(mock, scope, own)
            elif kind in READERS:
                READERS[kind](uses, bound)
            elif kind in calls.CALLERS:
                for secret in calls.secrets_of(bound, url, self._places, scope.context):
                    own.need(replace(secret, used_by=label))
            else:
                self._control(activity, bound, scope, own)
        finally:
            upstream = Demands()
            if self._places.definitions.adf_version == 1:
                self._slice_inputs(activity, scope, uses, upstream)
            own.add(upstream)
            own.add(uses.demands, [upstream])

    def _slice_inputs(
        self, activity: Activity, scope: _Scope, uses: Uses, upstream: Demands
    ) -> None:
        """A run of some slices first runs those that they wait for, in whichever pipeline."""
        for reference in activity.inputs:
            try:
                uses.slice_input(reference)
            except Unsupported as error:
                upstream.obstacles[f"It waits for '{reference.name}'. {error.message}"] = None
            except (DefinitionError, Failure):
                pass
            for producer in self._producers.get(reference.name.casefold(), ()):
                if producer.name in scope.callers or len(scope.callers) >= MOST_CALLERS:
                    continue
                upstream.add(self.pipeline(producer, {}, scope))
                if producer.name in self._lacking.faulty:
                    upstream.obstacles[f"It waits for '{producer.name}', which has errors."] = None

    @cached_property
    def _producers(self) -> dict[str, list[Resource]]:
        found: dict[str, list[Resource]] = {}
        for resource in self._places.definitions.of_kind(Kind.PIPELINE):
            with suppress(DefinitionError):
                for activity in Pipeline.of(resource).activities:
                    for output in activity.outputs:
                        found.setdefault(output.name.casefold(), []).append(resource)
        return found

    def _control(self, activity: Activity, bound: Activity, scope: _Scope, own: Demands) -> None:
        settings = bound.type_properties
        if activity.node.is_a("SetVariable") and _variable_of(activity) in scope.set_once:
            scope.variables[_variable_of(activity)] = settings.get("value").value
        elif activity.node.is_a("ExecutePipeline"):
            child = self._places.definitions.follow(
                Reference(Kind.PIPELINE, settings.get("pipeline"))
            )
            passed = settings.get("parameters")
            given = passed.value if isinstance(passed.value, dict) else {}
            if child.name not in scope.callers and len(scope.callers) < MOST_CALLERS:
                demands = self.pipeline(child, given, scope)
                waits = str(settings.get("waitOnCompletion").value).casefold() == "true"
                own.add(demands if waits else replace(demands, makes={}))
        for inner in activity.inner_scopes:
            for each in self._iterations(bound, scope):
                known = set(scope.variables)
                own.add(self._list(inner, each))
                # Whether, and how often, the container sets them is not known.
                for name in scope.variables.keys() - known:
                    del scope.variables[name]

    def _iterations(self, container: Activity, scope: _Scope) -> Iterator[_Scope]:
        if not container.node.is_a("ForEach"):
            yield scope
            return
        items = container.type_properties.get("items").value
        if not (isinstance(items, list) and 0 < len(items) * scope.iterations <= MOST_ITERATIONS):
            items = [self._unknowns.gap("item()")]
        for item in items:
            context = StaticContext({"item": item}, scope.context)
            yield replace(scope, context=context, iterations=scope.iterations * len(items))

    def _effects(self, mock: Mock, scope: _Scope, own: Demands) -> None:
        for answer in mock.answers or [mock]:
            for change in answer.files:
                place = self._places.stand_in(
                    Reference(Kind.LINKED_SERVICE, change.service), scope.context
                )
                if change.content is not None:
                    own.make(Need("file", place.path, join_path(place.folder, change.path)))
            for service, script in answer.sql:
                uses = Uses(self._places, scope.context, mock.label, self.shapes)
                place = self._places.stand_in(
                    Reference(Kind.LINKED_SERVICE, service), scope.context
                )
                uses.sql(place, script)
                own.add(uses.demands)


def _has_slices(pipeline: Resource) -> bool:
    return is_one_time(pipeline) or all(pipeline.properties.get(k).value for k in ("start", "end"))


def _answers(mock: Mock, call: Call) -> bool:
    """One for some items only leaves the others to run."""
    return not mock.states("item") and mock.answers_call(call)


def _variable_of(activity: Activity) -> str:
    if activity.type_name.casefold() not in ("setvariable", "appendvariable"):
        return ""
    return str(activity.type_properties.get("variableName").value).casefold()


def _in_order(activities: list[Activity], adf_version: int) -> Iterator[tuple[Activity, set[str]]]:
    """Each with the names of all that end before it begins. Version 1 chains them by datasets."""
    by_name = {each.name.casefold(): each for each in activities}
    writers = {
        output.name.casefold(): name
        for name, each in by_name.items()
        for output in (each.outputs if adf_version == 1 else ())
    }
    before = {
        name: (
            {dependency.activity.casefold() for dependency in each.depends_on}
            | {writers.get(read.name.casefold(), name) for read in (each.inputs if writers else ())}
        )
        & (by_name.keys() - {name})
        for name, each in by_name.items()
    }
    sorter = TopologicalSorter(dict.fromkeys(by_name, ()))
    for name, names in before.items():
        sorter.add(name, *sorted(names))
    try:
        order = list(sorter.static_order())
    except CycleError:
        order, before = list(by_name), {name: set() for name in by_name}
    for name in order:
        before[name] = before[name].union(*(before[each] for each in before[name]))
        yield by_name[name], before[name]
