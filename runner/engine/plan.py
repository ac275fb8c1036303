"""The activities that a run is made of."""

from functools import lru_cache
from uuid import UUID

from factories.definitions.errors import Place
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.definitions.views import Activity, Pipeline
from factories.versions import definitions_of
from runner.engine.decide import Graph
from runner.models import PipelineRun


def graph_of(run: PipelineRun) -> Graph:
    if run.inline_activity:
        return Graph([Activity.at(Node(run.inline_activity, Place(run.pipeline_name)))])
    return _pipeline_graph(run.version_id, run.pipeline_name, run.only_activity)


@lru_cache(maxsize=256)
def _pipeline_graph(version_id: UUID, pipeline_name: str, only_activity: str) -> Graph:
    pipeline = Pipeline.of(definitions_of(version_id).require(Kind.PIPELINE, pipeline_name))
    return Graph([pipeline.activity(only_activity)] if only_activity else pipeline.activities)
