"""The SqlServerStoredProcedure activity."""

from collections.abc import Iterator
from contextlib import suppress

from factories.catalog import Catalog
from factories.definitions.dynamic_fields import or_json_text
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Field, Settings, text
from factories.definitions.resources import Definitions, Kind, Reference
from factories.definitions.views import Activity, Dataset, LinkedService
from factories.validation.findings import Finding
from runner.activities.base import Outcome, WorkContext, WorkerActivityType
from runner.activities.on_database import check_database, database_of, open_database
from runner.activities.on_dataset import framed
from runner.stores.procedures import procedure_parameters
from runner.stores.sqlserver.settings import SqlServerSettings
from runner.stores.table_names import parse_procedure_name


class StoredProcedureSettings(Settings):
    name = text("storedProcedureName", "PROCEDURE or SCHEMA.PROCEDURE.")
    parameters = or_json_text(
        Field(
            "storedProcedureParameters",
            "As {name: {value, type}} or, in version 1, {name: value}. A null value is NULL.",
            "any",
            procedure_parameters,
        ).default([])
    )


def _output(activity: Activity) -> Reference:
    """In version 1, it says where the procedure runs."""
    if not activity.outputs:
        raise activity.node.get("outputs").error(
            "The procedure runs on its output dataset's linked service, and there is no output."
        )
    return activity.outputs[0]


def run_stored_procedure(activity: Activity, context: WorkContext) -> Outcome:
    settings = StoredProcedureSettings(activity.type_properties).verified()
    parse_procedure_name(settings.name)
    if context.adf_version == 1:
        service = context.datasets(_output(activity))[0].linked_service
    else:
        service = database_of(activity)
    with open_database(service, context) as store:
        context.about_to_commit({"target": f"the procedure '{settings.name}' on '{service.name}'"})
        store.call_procedure(settings.name, settings.parameters)
        return Outcome(framed({}, context, store))


class StoredProcedureType(WorkerActivityType[StoredProcedureSettings]):
    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        output = _output(typed) if definitions.adf_version == 1 else None
        if output is None:
            yield from check_database(typed)
        # A reference that leads nowhere is reported where it stands.
        with suppress(DefinitionError):
            target = output or database_of(typed)
            resource = definitions.follow(target)
            if target.kind is Kind.DATASET:
                resource = definitions.follow(Dataset.of(resource).linked_service)
            declared = catalog.find(LinkedService.of(resource))
            if declared and not issubclass(declared.settings, SqlServerSettings):
                message = (
                    f"A stored procedure activity needs SQL Server, Azure SQL or Synapse, and "
                    f"'{resource.name}' is {declared.label}."
                )
                yield Finding.of(target.node.error(message))


STORED_PROCEDURE = StoredProcedureType(
    names=("SqlServerStoredProcedure",),
    label="Stored procedure",
    help="Calls a procedure on SQL Server, Azure SQL or Synapse. To read its rows, use Lookup.",
    settings=StoredProcedureSettings,
    run=run_stored_procedure,
    templates={
        1: {
            "type": "SqlServerStoredProcedure",
            "outputs": [{"name": "OutputDataset"}],
            "typeProperties": {"storedProcedureName": "dbo.MyProcedure"},
        },
        2: {
            "type": "SqlServerStoredProcedure",
            "linkedServiceName": {"referenceName": "Database", "type": "LinkedServiceReference"},
            "typeProperties": {
                "storedProcedureName": "dbo.MyProcedure",
                "storedProcedureParameters": {"Name": {"value": "text", "type": "String"}},
            },
        },
    },
)
