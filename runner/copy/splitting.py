"""`maxRowsPerFile`, for any format: one stream of parts becomes several."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count

from runner.copy.datasets.base import Files, as_file_store
from runner.copy.job import Job
from runner.copy.naming import numbered_path
from runner.copy.sources import Part, Parts
from runner.formats.base import Chunk


def sink_files(job: Job, sink: Files, outputs: Mapping[str, Parts]) -> Iterator[tuple[str, Parts]]:
    """Each file's parts must be read to their end before the next file is asked for."""
    most = job.plan.settings.sink.format.rows_per_file
    for path, parts in outputs.items():
        if not most:
            yield path, parts
            continue
        splitter = _Splitter(job.cleanup.enter_context(closing(parts)), most)
        for number in count():
            numbered = numbered_path(job, sink, path, number)
            if number and splitter.is_done:
                break
            yield numbered, splitter.next_file()
        if as_file_store(job.sink_store, sink).stat(numbered):
            job.context.warn(f"{sink.label}: '{numbered}' is left from an earlier, longer copy.")


class _Splitter:
    def __init__(self, parts: Parts, most: int) -> None:
        self._parts, self._most, self._room = parts, most, most
        self._first: Part | None = None
        self._part: Part | None = None
        self._held: Chunk | None = None
        """Rows of the current part that the last file had no room for."""

    @property
    def is_done(self) -> bool:
        return self._held is None

    def next_file(self) -> Parts:
        self._room = self._most
        if self._first and self._part:
            if self._part is not self._first:
                # So that every file has the first part's columns, in its order.
                yield replace(self._first, chunks=iter(()))
            yield replace(self._part, chunks=self._chunks(self._part))
        while self.is_done and (part := next(self._parts, None)):
            self._first, self._part = self._first or part, part
            yield replace(part, chunks=self._chunks(part))

    def _chunks(self, part: Part) -> Iterator[Chunk]:
        while chunk := self._held or next(part.chunks, None):
            self._held = None
            if len(chunk.batch) > self._room:
                self._held, chunk = _sliced(chunk, self._room, None), _sliced(chunk, 0, self._room)
            self._room -= len(chunk.batch)
            if len(chunk.batch):
                yield chunk
            if self._held:
                return


def _sliced(chunk: Chunk, start: int, length: int | None) -> Chunk:
    return replace(
        chunk,
        batch=chunk.batch.slice(start, length),
        locate=_shifted(chunk.locate, start),
        locate_quickly=chunk.locate_quickly and _shifted(chunk.locate_quickly, start),
    )


def _shifted(locate: Callable[[int], str], by: int) -> "_Shifted":
    # Nesting one for each file would pass Python's limit on recursion.
    if isinstance(locate, _Shifted):
        return replace(locate, by=locate.by + by)
    return _Shifted(locate, by)


@dataclass(frozen=True)
class _Shifted:
    locate: Callable[[int], str]
    by: int

    def __call__(self, index: int) -> str:
        return self.locate(index + self.by)
