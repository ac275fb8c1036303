"""Settings for files that a copy between these two datasets could not honour."""

from collections.abc import Iterator

from factories.definitions.errors import DefinitionError
from runner.copy.datasets.base import Data, Files
from runner.copy.datasets.locations import store_at
from runner.copy.settings import CopySettings, Source

LAST_MODIFIED = "$$LASTMODIFIED"
FILE_PATH = "$$FILEPATH"


def misfits(
    settings: CopySettings, reads: Data, writes: Data, copies_bytes: bool
) -> Iterator[DefinitionError]:
    source, sink = settings.source, settings.sink
    metadata = [*sink.store.metadata, *sink.metadata]
    takes_time = any(each.value == LAST_MODIFIED for each in metadata)
    for_bytes = (
        (source.store, "'deleteFilesAfterCompletion'", source.store.deletes_files),
        (settings, "'preserve'", settings.preserve),
        (sink, LAST_MODIFIED, takes_time),
    )
    for_rows = (
        (source, "'additionalColumns'", source.additional_columns),
        (source.store, "'enablePartitionDiscovery'", source.store.has_partitions),
        (sink.format, "'maxRowsPerFile'", sink.format.rows_per_file),
    )
    for view, name, is_set in for_rows if copies_bytes else for_bytes:
        if is_set and copies_bytes:
            yield view.node.error(f"{name} needs rows, and this copies bytes.")
        elif is_set:
            yield view.node.error(f"{name} needs a copy of bytes: make both datasets Binary.")
    yield from _needing_files(source, reads)
    location = writes.dataset.type_properties.get("location")
    if (store := store_at(location.get("type").value)) and not store.is_sink:
        yield sink.node.error(f"As in ADF, {writes.store_name} is only a source.")
    if not isinstance(writes, Files) and metadata:
        yield sink.node.error("'metadata' does not apply: the sink is not files.")


def lookup_misfits(source: Source, reads: Data) -> Iterator[DefinitionError]:
    if source.store.deletes_files:
        yield source.store.node.error("'deleteFilesAfterCompletion' is only for a copy of bytes.")
    yield from _needing_files(source, reads)


def _needing_files(source: Source, reads: Data) -> Iterator[DefinitionError]:
    takes_path = any(each.value == FILE_PATH for each in source.additional_columns)
    if not isinstance(reads, Files) and (takes_path or source.store.has_partitions):
        name = FILE_PATH if takes_path else "'enablePartitionDiscovery'"
        yield source.node.error(f"{name} does not apply: the source is not files.")
