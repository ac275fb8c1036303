"""A copy of bytes. Several files are copied at a time, and they are committed in batches."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from threading import Semaphore
from typing import BinaryIO, cast

from factories.definitions.node import JsonObject
from runner.copy.datasets.base import Files, as_file_store
from runner.copy.file_checks import FileChecks
from runner.copy.job import Job
from runner.copy.moving import MOVED, Move
from runner.copy.naming import entry_name, sink_paths
from runner.copy.selection import SourceFile
from runner.copy.staging import ForEach, Staging, in_turn
from runner.errors import Failure
from runner.formats.compression.packing import Named
from runner.formats.compression.streams import blocks_of

THREADS = 16
_MOST_THREADS = 32
# Each holds some 30 MB of a store's buffers, so few are copied at a time.
_LARGE_FILE = 2 << 20
_LARGE_AT_A_TIME = 4
# A batch costs two records in the engine's database, and takes room in the sink until its commit.
BATCH_FILES = 250
_BATCH_BYTES = 1 << 30


def copy_bytes(job: Job, sink: Files) -> None:
    checks = FileChecks(job)
    paths = sink_paths(job, sink, job.source_files(checks.skip_listed))
    job.progress.parallel_copies = threads = _threads(job, len(paths))
    with Staging(job, sink) as staging, ThreadPoolExecutor(threads, "copy") as pool:
        for_each = partial(_together, pool, threads) if threads > 1 else in_turn
        _ByteCopy(job, sink, paths, staging, checks, for_each).run()
    checks.conclude()


def _threads(job: Job, files: int) -> int:
    settings, source = job.plan.settings, cast(Files, job.plan.source)
    if source.compression and source.compression.is_archive:
        return 1
    sides = (settings.source, settings.source.store, settings.sink, settings.sink.store)
    limits = [side.connections for side in sides]
    return min(
        filter(None, [settings.parallel_copies or THREADS, _MOST_THREADS, files or 1, *limits])
    )


def _together(
    pool: ThreadPoolExecutor, threads: int, work: Callable[[str], None], paths: Sequence[str]
) -> None:
    """After a fault no more are begun. It is raised once the others have ended."""
    waiting, faults = iter(paths), list[tuple[str, BaseException]]()

    def take_turns() -> None:
        while not faults and (path := next(waiting, None)) is not None:
            try:
                work(path)
            except BaseException as fault:
                faults.append((path, fault))

    for turn in [pool.submit(take_turns) for _ in range(threads)]:
        turn.result()
    if faults:
        # Anything else is a cancel or our own bug, and a Failure must not hide it.
        raise min(faults, key=lambda each: (isinstance(each[1], Failure), each[0]))[1]


class _ByteCopy:
    def __init__(
        self,
        job: Job,
        sink: Files,
        paths: dict[str, list[SourceFile]],
        staging: Staging,
        checks: FileChecks,
        for_each: ForEach,
    ) -> None:
        self._job, self._paths, self._staging = job, paths, staging
        self._checks, self._for_each = checks, for_each
        self._sink_store = as_file_store(job.sink_store, sink)
        self._is_packed = bool(cast(Files, job.plan.source).compression)
        is_move = job.plan.settings.source.store.deletes_files
        self._move = Move(job, sink, paths) if is_move else None
        self._large = Semaphore(_LARGE_AT_A_TIME)
        self._whole: dict[str, tuple[int, list[SourceFile]]] = {}
        """For each of the batch's staged files: its size, and what went into it."""

    def run(self) -> None:
        batches = list(self._batches())
        for batch in batches:
            self._staging.announce(batch)
            try:
                self._for_each(self._stage, batch)
            except Failure:
                # One bad file does not undo the files that are whole.
                self._commit(is_last=False)
                raise
            self._commit(is_last=batch is batches[-1])

    def _batches(self) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for path, sources in self._paths.items():
            batch.append(path)
            size += sum((each.packed or each.entry).size for each in sources)
            if len(batch) >= BATCH_FILES or size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _stage(self, path: str) -> None:
        sources, taken = self._paths[path], list[SourceFile]()
        is_large = sum(each.entry.size for each in sources) > _LARGE_FILE
        try:
            with (
                self._large if is_large else nullcontext(),
                closing(self._opened(sources, taken)) as files,
            ):
                size = self._staging.pack(path, files, sources)
            if taken:
                self._whole[path] = (size, taken)
        except Failure as failure:
            # What a merged file has taken in cannot be taken out again.
            if len(sources) > 1 or not self._checks.skips_copy(sources[0], failure):
                raise
        finally:
            if path not in self._whole:
                self._staging.discard(path)

    def _opened(
        self, sources: Sequence[SourceFile], taken: list[SourceFile]
    ) -> Generator[Named, None, None]:
        for each in sources:
            with ExitStack() as stack:
                try:
                    self._checks.before_reading(each)
                    stream = stack.enter_context(self._job.unpacker.open(each))
                except Failure as failure:
                    if self._checks.skips_opening(each, failure):
                        continue
                    raise
                yield entry_name(self._job, each), self._checks.checked(each, self._read(stream))
            taken.append(each)
            self._job.progress.add(filesRead=1)
            self._job.log.note_file("FileRead", each.full_path)

    def _read(self, stream: BinaryIO) -> Iterator[bytes]:
        for block in blocks_of(stream):
            if not self._is_packed:
                self._job.progress.add(dataRead=len(block))
            yield block

    def _commit(self, *, is_last: bool) -> None:
        whole, self._whole = self._whole, {}
        self._staging.commit(self._for_each, {MOVED: {}} if self._move else None)
        if self._checks.validates:
            self._for_each(
                lambda path: self._checks.confirm(self._sink_store, path, whole[path][0]),
                list(whole),
            )
        if self._move:
            intent: JsonObject = self._staging.intent()
            if is_last:
                self._checks.conclude()
                intent["output"] = self._job.output()
            copied = [each for _, taken in whole.values() for each in taken]
            self._move.delete(copied, self._checks.as_read, intent, self._for_each)
