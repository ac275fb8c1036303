"""What the parts of one running copy share."""

from dataclasses import dataclass

from factories.definitions.node import JsonObject
from runner.activities.base import WorkContext
from runner.copy.datasets.base import Files, Table, as_file_store
from runner.copy.plan import Plan
from runner.copy.progress import Progress
from runner.copy.selection import SourceFile, select_files
from runner.stores.base import Store

_STORE_NAMES = {
    "azureblobstoragelocation": "AzureBlobStorage",
    "azureblob": "AzureBlobStorage",
    "fileserverlocation": "FileServer",
    "fileshare": "FileServer",
    "azuresqltable": "AzureSqlDatabase",
}


@dataclass
class Job:
    plan: Plan
    context: WorkContext
    progress: Progress
    source_store: Store
    sink_store: Store
    may_retry: bool = True

    def source_files(self) -> list[SourceFile]:
        """Each file once, even if several of the input's slices name it."""
        settings = self.plan.settings.source.store
        found = {
            each.entry.path: each
            for files in self.plan.sources
            if isinstance(files, Files)
            for each in select_files(
                files,
                as_file_store(self.source_store, files),
                recursive=self.plan.recursive,
                wildcard_folder=settings.wildcard_folder,
                wildcard_name=settings.wildcard_name,
            )
        }
        if not found:
            self.context.warn(f"{self.plan.source.label}: no file was found, so none was read.")
        return list(found.values())

    def output(self, *errors: JsonObject) -> JsonObject:
        source, sink = _store_name(self.plan.source), _store_name(self.plan.sink)
        return self.progress.output(source, sink, list(errors))


def _store_name(data: Files | Table) -> str:
    located = data.dataset.type_properties.get("location").get("type").value
    name = str(located or data.dataset.type_name)
    return _STORE_NAMES.get(name.casefold(), name.removesuffix("Table"))
