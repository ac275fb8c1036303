"""A copy's sink files, which get their names only when they are whole."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from factories.definitions.node import JsonObject
from runner.activities.base import NO_RETRY
from runner.copy.attributes import SinkAttributes
from runner.copy.datasets.base import Files, as_file_store, join_path
from runner.copy.job import Job
from runner.copy.mapping import listing
from runner.copy.naming import name_in_archive
from runner.copy.selection import SourceFile
from runner.errors import Cancelled, Failure
from runner.formats.compression.packing import Named, packed
from runner.stores.files import Forbidden, InvalidName, StagedFile

ForEach = Callable[[Callable[[str], None], Sequence[str]], None]
"""Does something for each path, perhaps on several threads."""


def in_turn(work: Callable[[str], None], paths: Sequence[str]) -> None:
    for path in paths:
        work(path)


class Staging:
    """Leaving it discards every file that was not committed.

    `pack` and `discard` may be called from several threads, for paths that were announced.
    """

    def __init__(self, job: Job, sink: Files) -> None:
        self._job, self._sink = job, sink
        self._store = as_file_store(job.sink_store, sink)
        self._store.manner.writes_in_place = not job.plan.settings.sink.store.renames
        self._attributes = SinkAttributes(job, sink)
        self._ids: dict[str, str] = {}
        self._waiting: dict[str, StagedFile] = {}
        self._committed: list[str] = []
        self._in_doubt: list[str] = []
        self._is_repeatable = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for path in list(self._waiting):
            self.discard(path)
        lists = {"were already written": self._committed, "may have been written": self._in_doubt}
        written = " ".join(
            f"These files {state}: {listing(sorted(paths))}."
            for state, paths in lists.items()
            if paths
        )
        if not written:
            return
        if isinstance(error, Cancelled):
            self._job.context.warn(written)
        elif isinstance(error, Failure):
            self._job.may_retry &= not self._job.has_made_up_names
            raise Failure(error.code, f"{error.message} {written}") from None

    def announce(self, paths: Sequence[str]) -> None:
        service = self._sink.dataset.linked_service
        ids = self._job.context.about_to_stage_all(service, paths)
        self._ids.update(zip(paths, ids, strict=True))

    def write(self, path: str, blocks: Iterable[bytes]) -> None:
        """One file in the sink's format. It is compressed here."""
        self.announce([path])
        self.pack(path, [(name_in_archive(self._job, self._sink, path), blocks)])

    def pack(self, path: str, files: Iterable[Named], sources: Sequence[SourceFile] = ()) -> int:
        """Stage them as one file, and give its size."""
        context, size = self._job.context, 0
        staged = self._waiting[path] = self._store.stage(path, self._ids.pop(path))
        staged.attributes = self._attributes.of(sources)
        for block in packed(files, self._sink.compression):
            context.cancel.check()
            if block:
                staged.write(block)
                size += len(block)
                self._job.progress.add(dataWritten=len(block))
        context.cancel.check()
        staged.finish()
        return size

    def discard(self, path: str) -> None:
        try:
            if staged := self._waiting.pop(path, None):
                staged.discard()
        except Failure as failure:
            self._job.context.warn(f"What was staged for '{path}' is left: {failure.message}")

    def intent(self) -> JsonObject:
        """What a restart needs to know of all that is, or is about to be, committed."""
        self._is_repeatable = self._is_repeatable and not self._feeds_itself()
        intent: JsonObject = {"repeatable": self._is_repeatable, "target": self._sink.label}
        return intent | {NO_RETRY: True} if self._job.has_made_up_names else intent

    def commit(self, for_each: ForEach = in_turn, notes: JsonObject | None = None) -> None:
        if not self._waiting:
            return
        self._job.context.cancel.check()
        if self._job.progress["rowsSkipped"] or self._job.progress["filesSkipped"]:
            self._job.log.publish()
        self._job.context.about_to_commit(self.intent() | (notes or {}))
        for_each(self._commit, list(self._waiting))

    def _commit(self, path: str) -> None:
        staged = self._waiting[path]
        try:
            staged.commit()
        except Failure as failure:
            if staged.answer_can_be_lost and not isinstance(failure, Forbidden | InvalidName):
                self._in_doubt.append(path)
            raise
        del self._waiting[path]
        self._committed.append(path)
        self._job.progress.add(filesWritten=1)
        self._job.log.note_file("FileWrite", path)

    def _feeds_itself(self) -> bool:
        """Whether a second run might read what this one writes."""
        plan = self._job.plan
        service = self._sink.dataset.linked_service.name.casefold()
        choice = plan.settings.source.store
        pattern = f"{choice.prefix}*" if choice.prefix else choice.wildcard_folder
        for source in plan.sources:
            if (
                isinstance(source, Files)
                and source.dataset.linked_service.name.casefold() == service
            ):
                name = "" if choice.wildcard_name or choice.file_filter else source.name
                read = join_path(source.container, pattern) if pattern else source.path(name)
                start = re.split(r"[*?]", f"{read}/")[0].lstrip("/")
                if any(f"{path}/".startswith(start) for path in self._waiting):
                    return True
        return False
