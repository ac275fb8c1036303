"""What the parts of one running copy share."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from factories.definitions.node import JsonObject
from runner.activities.base import WorkContext
from runner.copy.datasets.base import Files, as_file_store
from runner.copy.log import CopyLog
from runner.copy.plan import Plan
from runner.copy.progress import Progress
from runner.copy.selection import SourceFile, select_files
from runner.copy.unpacking import Unpacker
from runner.errors import Failure
from runner.stores.base import Store


@dataclass
class Job:
    plan: Plan
    context: WorkContext
    progress: Progress
    source_store: Store
    sink_store: Store
    log: CopyLog
    may_retry: bool = True
    has_written: bool = False
    """Whether rows have reached a sink that cannot roll back."""
    has_made_up_names: bool = False
    """A retry would make up others, and so leave twice any file that was committed."""
    cleanup: ExitStack = field(default_factory=ExitStack)
    """It is closed when the copy ends."""

    @cached_property
    def unpacker(self) -> Unpacker:
        """Opens what `source_files` gives."""
        files = cast(Files, self.plan.source)
        unpacker = Unpacker(files, as_file_store(self.source_store, files), self.context.cancel)
        unpacker.count = lambda size: self.progress.add(dataRead=size)
        return self.cleanup.enter_context(closing(unpacker))

    def source_files(self, skip: Callable[[str, Failure], None] | None = None) -> list[SourceFile]:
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
                skip=skip,
            )
        }
        unpacked = self.unpacker.unpacked(
            list(found.values()),
            in_folder=source.format.compression.has_folder,
            for_rows=not self.plan.copies_bytes,
        )
        if not unpacked:
            self.context.warn(f"{self.plan.source.label}: no file was found, so none was read.")
        return unpacked

    def output(self, *errors: JsonObject) -> JsonObject:
        source, sink = self.plan.source.store_name, self.plan.sink.store_name
        return self.progress.output(source, sink, list(errors)) | self.log.output()
