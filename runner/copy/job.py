"""What the parts of one running copy share."""

from dataclasses import dataclass

from factories.definitions.node import JsonObject
from runner.activities.base import WorkContext
from runner.copy.datasets.base import Files, as_file_store
from runner.copy.plan import Plan
from runner.copy.progress import Progress
from runner.copy.selection import SourceFile, select_files
from runner.stores.base import Store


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
        source = self.plan.settings.source
        found = {
            each.entry.path: each
            for files in self.plan.sources
            if isinstance(files, Files)
            for each in select_files(
                files,
                as_file_store(self.source_store, files),
                source.store,
                recursive=source.is_recursive(self.plan.version),
            )
        }
        if not found:
            self.context.warn(f"{self.plan.source.label}: no file was found, so none was read.")
        return list(found.values())

    def output(self, *errors: JsonObject) -> JsonObject:
        source, sink = self.plan.source.store_name, self.plan.sink.store_name
        return self.progress.output(source, sink, list(errors))
