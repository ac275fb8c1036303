"""A copy's sink files, which get their names only when they are whole."""

import re
from collections.abc import Iterable
from typing import Self

from runner.copy.datasets.base import Files, as_file_store, join_path
from runner.copy.job import Job
from runner.copy.mapping import listing
from runner.copy.naming import has_made_up_names
from runner.errors import Cancelled, Failure
from runner.stores.files import StagedFile


class Staging:
    """Leaving it discards every file that was not committed."""

    def __init__(self, job: Job, sink: Files) -> None:
        self._job, self._sink = job, sink
        self._store = as_file_store(job.sink_store, sink)
        self._waiting: dict[str, StagedFile] = {}
        self._committed: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for path, staged in self._waiting.items():
            try:
                staged.discard()
            except Failure as failure:
                self._job.context.warn(f"What was staged for '{path}' is left: {failure.message}")
        if not self._committed:
            return
        written = f"These files were already written: {listing(self._committed)}."
        if isinstance(error, Cancelled):
            self._job.context.warn(written)
        elif isinstance(error, Failure):
            # A retry would make up other names, and so leave these files twice.
            self._job.may_retry = not has_made_up_names(self._job, self._sink)
            raise Failure(error.code, f"{error.message} {written}") from None

    def write(self, path: str, blocks: Iterable[bytes]) -> None:
        context = self._job.context
        staging_id = context.about_to_stage(self._sink.dataset.linked_service, path)
        staged = self._waiting[path] = self._store.stage(path, staging_id)
        for block in blocks:
            context.cancel.check()
            if block:
                staged.write(block)
                self._job.progress.add(dataWritten=len(block))
        context.cancel.check()
        staged.finish()

    def commit(self) -> None:
        if not self._waiting:
            return
        self._job.context.cancel.check()
        if self._job.progress["rowsSkipped"]:
            self._job.log.publish()
        self._job.context.about_to_commit(
            {"repeatable": not self._feeds_itself(), "target": self._sink.label}
        )
        for path in list(self._waiting):
            self._waiting[path].commit()
            del self._waiting[path]
            self._committed.append(path)
            self._job.progress.add(filesWritten=1)

    def _feeds_itself(self) -> bool:
        """Whether a second run might read what this one writes."""
        plan = self._job.plan
        service = self._sink.dataset.linked_service.name.casefold()
        pattern = plan.settings.source.store.wildcard_folder
        for source in plan.sources:
            if (
                isinstance(source, Files)
                and source.dataset.linked_service.name.casefold() == service
            ):
                name = "" if plan.settings.source.store.wildcard_name else source.name
                read = join_path(source.container, pattern) if pattern else source.path(name)
                start = re.split(r"[*?]", f"{read}/")[0].lstrip("/")
                if any(f"{path}/".startswith(start) for path in self._waiting):
                    return True
        return False
