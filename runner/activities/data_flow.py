"""ExecuteDataFlow, and the resource that it runs. `runner.dataflows` loads only when one is met."""

from collections.abc import Iterator

from factories.catalog import Catalog, Declaration
from factories.definitions.fields import Settings, flag, no_effect, raw
from factories.definitions.resources import Definitions
from factories.definitions.views import Activity, DataFlow
from factories.validation.findings import Finding
from runner.activities.base import Outcome, WorkContext, WorkerActivityType

_NO_CLUSTER = "A flow runs in the worker, with no cluster."


class ExecuteDataFlowSettings(Settings):
    flow = raw("dataflow", "The data flow, with its 'parameters' and 'datasetParameters'.")
    goes_on = flag("continueOnError", "Writes the other sinks after one fails.").default(False)
    cache_sinks = raw("cacheSinks", "With 'firstRowOnly' false, a cache's output has all its rows.")
    concurrent = no_effect("runConcurrently", "Sinks are written in turn.")
    compute = no_effect("compute", _NO_CLUSTER)
    runtime = no_effect("integrationRuntime", _NO_CLUSTER)
    staging = no_effect("staging", "Rows go straight to the sink.")
    staging_concurrency = no_effect("sourceStagingConcurrency", "Nothing is staged.")
    trace_level = no_effect("traceLevel", "The output always has the counts.")
    continuation = no_effect("continuationSettings", "A source that captures changes is refused.")


def _run(activity: Activity, context: WorkContext) -> Outcome:
    from runner.dataflows.run import run_flow

    EXECUTE_DATA_FLOW.read(activity)
    return run_flow(activity, context)


class ExecuteDataFlowType(WorkerActivityType[ExecuteDataFlowSettings]):
    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        from runner.dataflows.inspection import check_arguments

        return check_arguments(typed.type_properties.get("dataflow"), definitions)


class DataFlowType(Declaration[Settings]):
    describes = DataFlow

    def inspect(
        self, typed: DataFlow, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        from runner.dataflows.inspection import analyse

        analysis = analyse(typed.resource, definitions, catalog)
        return (each.finding for each in analysis.problems)


EXECUTE_DATA_FLOW = ExecuteDataFlowType(
    names=("ExecuteDataFlow",),
    label="Data flow",
    help="Runs a mapping data flow. Each sink is written whole, or left as it was.",
    settings=ExecuteDataFlowSettings,
    run=_run,
    settles_commits=True,
    templates={
        2: {
            "type": "ExecuteDataFlow",
            "typeProperties": {
                "dataflow": {"referenceName": "DataFlow", "type": "DataFlowReference"}
            },
        }
    },
)
DATA_FLOW = DataFlowType(
    names=("MappingDataFlow", "Flowlet"),
    label="Mapping data flow",
    help="Transforms rows between sources and sinks, as its script says.",
    settings=Settings,
)
