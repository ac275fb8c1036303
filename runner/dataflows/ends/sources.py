"""Opens a source, and gives its rows to DuckDB as a stream."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial

from factories.definitions.node import Node
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store, resolve
from runner.copy.datasets.records import Documents
from runner.copy.mapping import fold
from runner.copy.selection import SourceFile
from runner.copy.unpacking import Unpacker
from runner.dataflows.ends import choosing, parts
from runner.dataflows.ends.cosmos import container_parts
from runner.dataflows.ends.documents import document_parts
from runner.dataflows.ends.feeding import Feed
from runner.dataflows.ends.locating import Access, dataset_of, is_delta
from runner.dataflows.ends.options import check_data, check_source
from runner.dataflows.ends.parts import Part
from runner.dataflows.streams import Stream
from runner.dataflows.types import INTEGER
from runner.dataflows.usage import used_columns
from runner.dataflows.work import Work
from runner.formats.base import Reading
from runner.formats.kinds import DocumentFormat, TypedFormat
from runner.stores.base import Store
from runner.stores.files import FileStore

_ISOLATION = ("READ_UNCOMMITTED", "NONE", "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE")


@dataclass(frozen=True)
class Opened:
    work: Work
    data: Files | Table
    store: Store
    feed: Feed
    files: list[SourceFile]


@dataclass
class Sources:
    access: Access
    given: Node
    """The activity's `dataflow`, which has the values for datasets' parameters."""
    limit: int | None = None
    """For a preview: the most rows of each source."""
    check_query: Callable[[str, str], None] | None = None
    """Is given a step's name and its query, before that runs."""
    opened: list[Opened] = field(default_factory=list)

    def read(self, work: Work) -> Stream:
        check_source(work)
        data = resolve(dataset_of(work, self.given, self.access.dataset), self.access.catalog)
        check_data(work, data)
        limits = [each for each in (self.limit, work.option("limit", INTEGER)) if each is not None]
        limit, files = min(limits, default=None), []
        cleanup = work.database.cleanup
        store = cleanup.enter_context(self.access.open_store(data.dataset.linked_service))
        if isinstance(data, Documents):
            feed = Feed(work, container_parts(work, data, store, limit), limit)
            stream = feed.stream()
        elif isinstance(data, Table):
            feed, stream = self._table(work, data, store, limit)
        else:
            own = as_file_store(store, data)
            if is_delta(work):
                from runner.dataflows.ends.delta import delta_part

                found = [delta_part(work, data, own)]
            else:
                files = choosing.chosen_files(work, data, own)
                found = self._files(work, data, own, files, limit)
            feed = Feed(work, found, limit)
            stream = feed.stream()
        self.opened.append(Opened(work, data, store, feed, files))
        return stream

    def _table(
        self, work: Work, table: Table, opened: Store, limit: int | None
    ) -> tuple[Feed, Stream]:
        """It is read at once, so that no cursor is open while another source or a sink works."""
        store = as_table_store(opened, table)
        if (level := work.choice("isolationLevel", *_ISOLATION)) not in _ISOLATION[:2]:
            store.set_isolation(level.replace("_", " "))
        query = work.text("query") if work.text("format") != "table" else ""
        if query and self.check_query:
            self.check_query(work.step.name, query)
        label = f"{table.label}, " + ("its query" if query else f"table '{table.name(store)}'")
        with ExitStack() as stack:
            rows = stack.enter_context(
                store.query(query) if query else store.read(table.name(store), limit=limit)
            )
            part = Part(
                label, parts.columns_of(rows), partial(parts.logical_chunks, work, label, rows)
            )
            feed = Feed(work, [part], limit)
            stream = feed.stream().kept(work.database, work.at)
        return feed, replace(stream, weight=feed.bytes_read)

    def _files(
        self,
        work: Work,
        files: Files,
        store: FileStore,
        chosen: list[SourceFile],
        limit: int | None,
    ) -> list[Part]:
        unpacker = work.database.cleanup.enter_context(
            closing(Unpacker(files, store, self.access.cancel))
        )
        used = None if self.limit else used_columns(work)
        declared = {fold(each.name) for each in work.declared()}
        drifts = work.takes_drift

        def needs(index: int, name: str) -> bool:
            key = fold(name)
            is_wanted = (drifts or key in declared) and (used is None or key in used)
            return is_wanted or not isinstance(files.format, TypedFormat | None)

        chosen, kind = unpacker.unpacked(chosen), files.format
        warn, check = self.access.warn, self.access.cancel.check
        readers: list[tuple[parts.Opener, Reading]] = [
            (partial(unpacker.open, each), Reading(each.label(files), warn, check, needs))
            for each in chosen
        ]
        if kind is None:
            found = [parts.text_part(work, files, *each) for each in readers]
        elif isinstance(kind, DocumentFormat):
            found = document_parts(work, kind, readers, limit)
        else:
            found = [parts.typed_part(work, kind, *each) for each in readers]
        return [
            replace(part, size=file.entry.size, added=choosing.path_columns(work, files, file))
            for part, file in zip(found, chosen, strict=True)
            if part.columns
        ]
