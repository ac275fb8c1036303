"""The ExecutePipeline activity."""

from collections.abc import Iterator

from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings, flag, raw
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Activity
from runner.activities.control import ChildPipeline, ControlActivityType, Controls


class ExecuteSettings(Settings):
    pipeline = raw("pipeline", "The child.")
    parameters = raw("parameters", "The child's parameters.")
    waits = flag("waitOnCompletion", "Wait for the child, and fail if it does.").default(False)

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if not self.pipeline.present:
            yield self.pipeline.error("'pipeline' is missing. It must refer to a pipeline.")


def execute(activity: Activity, settings: ExecuteSettings, controls: Controls) -> ChildPipeline:
    given = {name: node.value for name, node in settings.parameters.members().items()}
    return ChildPipeline(Reference(Kind.PIPELINE, settings.pipeline), given, settings.waits)


EXECUTE_PIPELINE = ControlActivityType(
    names=("ExecutePipeline",),
    label="Execute Pipeline",
    help="Runs another pipeline.",
    settings=ExecuteSettings,
    templates={
        2: {
            "type": "ExecutePipeline",
            "typeProperties": {
                "pipeline": {"referenceName": "ChildPipeline", "type": "PipelineReference"},
                "waitOnCompletion": True,
                "parameters": {},
            },
        }
    },
    run=execute,
)
