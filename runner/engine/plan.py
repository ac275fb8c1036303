"""The activities that a run is made of. A plan never changes, so it is shared between runs."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from uuid import UUID

from factories.definitions.errors import Place
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.one_time import in_dataset_order
from factories.definitions.parameters import initial_variables
from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Activity, Pipeline
from factories.versions import definitions_of
from runner.engine.decide import Graph
from runner.models import PipelineRun


class Plan:
    def __init__(self, definitions: Definitions, pipeline: Pipeline, top: list[Activity]) -> None:
        self.definitions = definitions
        self.pipeline = pipeline
        self.top = Graph(top)
        self.activities: dict[str, Activity] = {}
        """At any depth, by name. Validate has made sure that names are unique."""
        self.container_of: dict[str, str] = {}
        self._bodies: dict[tuple[str | int, ...], Graph] = {}
        pending = [("", top)]
        for container, members in pending:
            for activity in members:
                self.activities[activity.name] = activity
                self.container_of[activity.name] = container
                pending += [(activity.name, inner) for inner in activity.inner_scopes]

    def body(self, container: str, path: Sequence[str | int]) -> Graph:
        key = (container, *path)
        if key not in self._bodies:
            node = self.activities[container].type_properties
            for step in path:
                node = node.items()[step] if isinstance(step, int) else node.get(step)
            self._bodies[key] = Graph([Activity.at(item) for item in node.items()])
        return self._bodies[key]

    @cached_property
    def initial_variables(self) -> dict[str, Json]:
        return initial_variables(self.pipeline)

    @cached_property
    def global_parameters(self) -> JsonObject:
        found = self.definitions.find(Kind.GLOBAL_PARAMETERS, "default")
        declared = found.properties.members() if found else {}
        return {name: each.get("value").value for name, each in declared.items()}


def plan_of(run: PipelineRun) -> Plan:
    if run.inline_activity:
        node = Node({"activities": [run.inline_activity]}, Place(run.pipeline_name))
        pipeline = Pipeline(run.pipeline_name, node)
        return Plan(definitions_of(run.version_id), pipeline, pipeline.activities)
    return pipeline_plan(run.version_id, run.pipeline_name, run.only_activity)


@lru_cache(maxsize=256)
def pipeline_plan(version_id: UUID, pipeline_name: str, only_activity: str = "") -> Plan:
    definitions = definitions_of(version_id)
    pipeline = Pipeline.of(definitions.require(Kind.PIPELINE, pipeline_name))
    if only_activity:
        return Plan(definitions, pipeline, [_unchained(pipeline.activity(only_activity))])
    top = in_dataset_order(pipeline) if definitions.adf_version == 1 else pipeline.activities
    return Plan(definitions, pipeline, top)


def _unchained(activity: Activity) -> Activity:
    members = activity.node.members().items()
    kept = {key: each.value for key, each in members if key.casefold() != "dependson"}
    return Activity(activity.name, Node(kept, activity.node.place))
