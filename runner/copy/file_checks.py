"""For a copy of bytes: `validateDataConsistency`, and the files that `skipErrorFile` lets go."""

import hashlib
from collections.abc import Callable, Iterator
from typing import cast

from runner.copy.datasets.base import Files, as_file_store
from runner.copy.job import Job
from runner.copy.moving import MOVED, fingerprint
from runner.copy.selection import SourceFile, patterns
from runner.errors import Failure
from runner.stores.files import Entry, FileStore, Forbidden, InvalidName


class Inconsistent(Failure):
    def __init__(self, message: str) -> None:
        super().__init__("UserErrorDataConsistencyCheckFailed", message)


class FileChecks:
    """Several threads may use it, each for files of its own."""

    def __init__(self, job: Job) -> None:
        self._job, self._files = job, cast(Files, job.plan.source)
        self._store = as_file_store(job.source_store, self._files)
        settings, choice = job.plan.settings, job.plan.settings.source.store
        self._skips = settings.skip_files
        self.validates = settings.consistency
        self._looks_first = self.validates or choice.deletes_files
        # As in ADF, the one file that a dataset names is never skipped.
        self._may_skip = not self._files.name or any(
            (*patterns(self._files, choice), choice.prefix)
        )
        self._before: dict[str, Entry] = {}
        self.as_read: dict[str, str] = {}
        """Each file's fingerprint from just before it was read."""
        self._found_inconsistent = False

    @property
    def skip_listed(self) -> Callable[[str, Failure], None] | None:
        """What to do with a file that a file list names, and that is not there."""
        was_moving = MOVED in (self._job.context.unsettled_commit or {})
        return self._job.log.skip_file if self._skips.missing or was_moving else None

    def before_reading(self, file: SourceFile) -> None:
        path = file.entry.path
        if self._looks_first and path not in self._before:
            self._before[path] = self._store.stat(path) or file.entry
            self.as_read[path] = fingerprint(self._before[path])

    def checked(self, file: SourceFile, blocks: Iterator[bytes]) -> Iterator[bytes]:
        if not self.validates:
            yield from blocks
            return
        before, size = self._before[file.entry.path], 0
        digest = hashlib.md5(usedforsecurity=False)
        for block in blocks:
            size += len(block)
            digest.update(block)
            yield block
        # What was unpacked is not what the store measured. Its own checksum has been checked.
        is_plain = not self._files.compression
        if fingerprint(self._store.stat(before.path)) != fingerprint(before):
            problem = "it changed while it was read"
        elif is_plain and before.size and size != before.size:
            problem = f"{size:,} bytes were read, and the store says that it has {before.size:,}"
        elif is_plain and before.md5 and digest.digest() != before.md5:
            problem = "its bytes do not have the MD5 that the store keeps for it"
        else:
            return
        self._found_inconsistent = True
        raise Inconsistent(f"{file.label(self._files)}: {problem}.")

    def confirm(self, sink: FileStore, path: str, size: int) -> None:
        found = sink.stat(path)
        if not found or found.size != size:
            has = f"{found.size:,}" if found else "no such file"
            raise Inconsistent(f"{size:,} bytes were written to '{path}', and the sink has {has}.")

    def skips_opening(self, file: SourceFile, failure: Failure) -> bool:
        if isinstance(failure, Forbidden):
            is_allowed = self._skips.forbidden
        else:
            is_allowed = self._skips.missing is not False and not self._store.stat(file.entry.path)
        return self._skips_if(is_allowed, file, failure)

    def skips_copy(self, file: SourceFile, failure: Failure) -> bool:
        is_allowed = (isinstance(failure, Inconsistent) and self._skips.inconsistent) or (
            isinstance(failure, InvalidName) and self._skips.invalid_name
        )
        return self._skips_if(is_allowed, file, failure)

    def conclude(self) -> None:
        if self.validates:
            self._job.progress.verified("Skipped" if self._found_inconsistent else "None")

    def _skips_if(self, is_allowed: bool, file: SourceFile, failure: Failure) -> bool:
        if is_skipped := is_allowed and (self._may_skip or bool(file.packed)):
            self._job.log.skip_file(file.full_path, failure)
        return is_skipped
