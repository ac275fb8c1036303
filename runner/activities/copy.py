"""The Copy activity. Its workings are in `runner.copy`."""

from collections.abc import Iterator

from factories.catalog import Catalog
from factories.definitions.resources import Definitions
from factories.definitions.views import Activity
from factories.validation.findings import Finding
from runner.activities.base import WorkerActivityType
from runner.copy.findings import inspect_copy
from runner.copy.run import run_copy
from runner.copy.settings import CopySettings


class CopyType(WorkerActivityType[CopySettings]):
    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        return inspect_copy(typed, definitions, catalog)


COPY = CopyType(
    names=("Copy",),
    label="Copy data",
    help="Copies files or rows from one dataset to another. If it fails, the sink is as it was.",
    settings=CopySettings,
    run=run_copy,
    settles_commits=True,
    templates={
        1: {
            "type": "Copy",
            "inputs": [{"name": "InputDataset"}],
            "outputs": [{"name": "OutputDataset"}],
            "typeProperties": {"source": {"type": "BlobSource"}, "sink": {"type": "SqlSink"}},
        },
        2: {
            "type": "Copy",
            "inputs": [{"referenceName": "InputDataset", "type": "DatasetReference"}],
            "outputs": [{"referenceName": "OutputDataset", "type": "DatasetReference"}],
            "typeProperties": {
                "source": {"type": "DelimitedTextSource"},
                "sink": {"type": "AzureSqlSink"},
            },
        },
    },
)
