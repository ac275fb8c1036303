"""The Script activity."""

from collections.abc import Iterator

from factories.catalog import Catalog
from factories.definitions.resources import Definitions
from factories.definitions.views import Activity
from factories.validation.findings import Finding
from runner.activities.base import Outcome, WorkContext, WorkerActivityType
from runner.activities.on_database import check_database, database_of, open_database
from runner.activities.script_settings import ScriptSettings


def run_script(activity: Activity, context: WorkContext) -> Outcome:
    # Only now is Arrow needed.
    from runner.activities.script_run import ScriptRun

    settings, service = ScriptSettings(activity.type_properties).verified(), database_of(activity)
    with open_database(service, context) as store:
        return ScriptRun(settings, service, store, context).outcome(activity.name)


class ScriptType(WorkerActivityType[ScriptSettings]):
    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        return check_database(typed)


SCRIPT = ScriptType(
    names=("Script",),
    label="Script",
    help="Runs blocks of SQL on a database, and gives their rows, counts and messages.",
    settings=ScriptSettings,
    run=run_script,
    templates={
        2: {
            "type": "Script",
            "linkedServiceName": {"referenceName": "Database", "type": "LinkedServiceReference"},
            "typeProperties": {"scripts": [{"type": "Query", "text": "SELECT 1 AS one"}]},
        }
    },
)
