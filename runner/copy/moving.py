"""`deleteFilesAfterCompletion`: a file goes only once all of it is committed in the sink."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import cast

from factories.definitions.node import JsonObject
from runner.activities.base import NO_RETRY
from runner.copy.datasets.base import Files, as_file_store
from runner.copy.job import Job
from runner.copy.selection import SourceFile
from runner.copy.staging import ForEach, in_turn
from runner.errors import Cancelled, Failure
from runner.stores.files import Entry

MOVED = "moved"
"""In a commit's intent: the files whose copies are committed, each with its fingerprint."""


def fingerprint(entry: Entry | None) -> str:
    return f"{entry.size}/{entry.modified}/{entry.version}" if entry else ""


class Move:
    def __init__(self, job: Job, sink: Files, paths: Mapping[str, Sequence[SourceFile]]) -> None:
        self._job = job
        self._uncopied = Counter(each.entry.path for files in paths.values() for each in files)
        """An archive counts once for each of its files."""
        self._is_merged = any(len(files) > 1 for files in paths.values())
        services = {each.dataset.linked_service.name.casefold() for each in (job.plan.source, sink)}
        both = [path for path in paths if path in self._uncopied] if len(services) == 1 else []
        if both:
            raise Failure(
                "UserErrorSinkPathConflict",
                f"{sink.label}: '{both[0]}' would be both written and deleted. With "
                "'deleteFilesAfterCompletion', write to a folder that the source does not read.",
            )

    def delete(
        self,
        copied: Sequence[SourceFile],
        as_read: Mapping[str, str],
        intent: JsonObject,
        for_each: ForEach,
    ) -> None:
        """`copied` are committed. The record comes first, so that a restart does not miss them."""
        self._uncopied.subtract(each.entry.path for each in copied)
        paths = (each.entry.path for each in copied)
        done = {path: as_read[path] for path in paths if not self._uncopied[path]}
        if not done:
            return
        no_retry = self._is_merged or self._job.has_made_up_names
        self._job.context.about_to_commit({**intent, MOVED: {**done}, NO_RETRY: no_retry})
        _delete(self._job, done, for_each, is_merged=self._is_merged)


def settle_move(job: Job) -> JsonObject | None:
    """Delete what a lost attempt had copied. Gives its output, if it had copied everything."""
    intent = job.context.unsettled_commit or {}
    moved, output = intent.get(MOVED), intent.get("output")
    if not isinstance(moved, dict):
        return None
    _delete(job, cast(dict[str, str], moved), in_turn, is_merged=True)
    if isinstance(output, dict):
        return output
    job.context.warn("A worker was lost partway. The files that it moved are not counted here.")
    return None


def _delete(job: Job, as_read: Mapping[str, str], for_each: ForEach, *, is_merged: bool) -> None:
    store = as_file_store(job.source_store, job.plan.source)

    def delete(path: str) -> None:
        now = store.stat(path)
        if fingerprint(now) == as_read[path]:
            store.delete(path)
        elif now:
            job.context.warn(f"'{path}' was not deleted, because it changed after it was read.")

    risk = " Copying again would replace a merged file with only the files that are left."
    note = "Not every file that was copied has been deleted." + risk * is_merged
    try:
        for_each(delete, list(as_read))
    except Cancelled:
        job.context.warn(note)
        raise
    except Failure as failure:
        job.may_retry &= not is_merged
        raise Failure(failure.code, f"{failure.message} {note}") from None
