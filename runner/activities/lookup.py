"""The Lookup activity."""

from collections.abc import Iterator
from contextlib import closing

from factories.catalog import Catalog
from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.fields import flag, refused, section, text
from factories.definitions.node import JsonObject
from factories.definitions.resources import Definitions
from factories.definitions.views import Activity
from factories.validation.findings import Finding
from runner.activities.base import Outcome, WorkContext, WorkerActivityType
from runner.activities.on_dataset import MOST_ITEMS, DatasetActivity, framed, json_size
from runner.copy.datasets.base import Files, Table, resolve
from runner.copy.file_misfits import lookup_misfits
from runner.copy.findings import format_refusals
from runner.copy.settings import Source
from runner.copy.web_misfits import source_misfits
from runner.errors import Failure

MOST_BYTES = 32 << 20


class LookupSource(Source):
    file_types = (*Source.file_types, "JsonSource")
    kind = text("type", "As for Copy's source, or JsonSource.")


class LookupSettings(DatasetActivity):
    source = section("source", "How to read the dataset.", LookupSource)
    first_row_only = unless_blank(
        flag("firstRowOnly", "Give 'firstRow'. If false, give 'count' and 'value'.").default(True)
    )
    decimals_as_text = refused("treatDecimalAsString", "Cast them in the query.", unless=(False,))

    def check_fits(self, data: Files | Table) -> None:
        for problem in self.source.misplaced(has_files=isinstance(data, Files)):
            raise problem
        for problem in source_misfits(self.source.node, data):
            raise problem
        for problem in lookup_misfits(self.source, data):
            raise problem
        if data.dataset.node.is_a("Binary"):
            raise self.dataset.node.error(
                f"The dataset '{data.dataset.name}' is Binary, so it has no rows to look up."
            )


def run_lookup(activity: Activity, context: WorkContext) -> Outcome:
    # Only now is Arrow needed.
    from runner.activities.lookup_reading import read_rows

    settings = LookupSettings(activity.type_properties).verified()
    data = resolve(context.datasets(settings.dataset)[0], context.catalog)
    settings.check_fits(data)
    with context.open_store(data.dataset.linked_service) as store:
        rows = read_rows(data, store, settings.source, context, just_one=settings.first_row_only)
        with closing(rows):
            found = _within_limits(rows, data)
        output: JsonObject = {"count": len(found), "value": found}
        if settings.first_row_only:
            output = {"firstRow": found[0]} if found else {}
        return Outcome(framed(output, context, store))


def _within_limits(rows: Iterator[JsonObject], data: Files | Table) -> list[JsonObject]:
    found, size = [], 0
    for row in rows:
        found.append(row)
        size += json_size(row)
        if len(found) > MOST_ITEMS or size > MOST_BYTES:
            limit = (
                f"{MOST_BYTES >> 20} MB of JSON" if size > MOST_BYTES else f"{MOST_ITEMS:,} rows"
            )
            raise Failure(
                "OutputTooLarge",
                f"{data.label}: the result is more than {limit}, which is the most that a Lookup "
                "gives. Select fewer rows or columns, or move the data with Copy.",
            )
    return found


class LookupType(WorkerActivityType[LookupSettings]):
    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        settings = LookupSettings(typed.type_properties)
        yield from format_refusals(settings.dataset, definitions, catalog)
        if data := settings.unevaluated(definitions, catalog):
            settings.check_fits(data)


LOOKUP = LookupType(
    names=("Lookup",),
    label="Lookup",
    help="Reads rows into its output, from a table, a query, delimited text or JSON.",
    settings=LookupSettings,
    run=run_lookup,
    templates={
        2: {
            "type": "Lookup",
            "typeProperties": {
                "source": {"type": "AzureSqlSource", "sqlReaderQuery": "SELECT 1 AS one"},
                "dataset": {"referenceName": "InputDataset", "type": "DatasetReference"},
                "firstRowOnly": True,
            },
        }
    },
)
