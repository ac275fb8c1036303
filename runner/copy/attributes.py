"""What a sink keeps beside each file: the sink's `metadata`, and what `preserve` carries over."""

import re
from collections.abc import Sequence
from datetime import UTC

from factories.definitions.errors import Unsupported
from runner.copy.datasets.base import Files, as_file_store
from runner.copy.file_misfits import LAST_MODIFIED
from runner.copy.job import Job
from runner.copy.selection import SourceFile
from runner.errors import Failure
from runner.stores.files import Attributes


class SinkAttributes:
    """Making one refuses a store that would drop them."""

    def __init__(self, job: Job, sink: Files) -> None:
        self._job, self._sink = job, sink
        settings = job.plan.settings
        self._stated = [*settings.sink.store.metadata, *settings.sink.metadata]
        self._preserves = settings.preserve
        for each in self._stated:
            if each.name != _key(each.name):
                raise each.node.error(
                    "A name in 'metadata' has letters, digits and _, and no digit at its start."
                )
            if not ((each.value or "").isascii() and (each.value or "").isprintable()):
                raise each.node.error("A value in 'metadata' must be printable ASCII.")
        store = as_file_store(job.sink_store, sink)
        if (self._stated or self._preserves) and not store.keeps_attributes:
            name = "metadata" if self._stated else "preserve"
            if not store.stand_in:
                what = f"the setting '{name}' for a sink in {sink.store_name}"
                raise Unsupported(
                    settings.node.place, what, "Blob storage, ADLS Gen2 and S3 have it."
                )
            job.context.warn(f"A stand-in keeps only a file's bytes, so '{name}' has no effect.")

    def of(self, sources: Sequence[SourceFile]) -> Attributes:
        kept = self._preserved(sources) if self._preserves else Attributes()
        if not self._stated:
            return kept
        newest = max(filter(None, (each.entry.modified for each in sources)), default=None)
        time = f"{newest.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}0Z" if newest else ""
        stated = {
            each.name: time if each.value == LAST_MODIFIED else each.value or ""
            for each in self._stated
        }
        # The service takes names that differ only in case for one.
        replaced = {name.lower() for name in stated}
        others = {key: value for key, value in kept.metadata.items() if key.lower() not in replaced}
        return Attributes(others | stated, kept.content)

    def _preserved(self, sources: Sequence[SourceFile]) -> Attributes:
        source = self._job.plan.source
        if len(sources) > 1:
            raise Failure(
                "UserErrorInvalidPreserveSettings",
                f"{self._sink.label}: one file cannot keep the attributes of {len(sources):,}. "
                "Leave out 'preserve', or do not merge them.",
            )
        found = as_file_store(self._job.source_store, source).attributes(sources[0].entry.path)
        is_repacked = self._sink.compression or (isinstance(source, Files) and source.compression)
        # These two describe the bytes as they were stored.
        stale = ("content_type", "content_encoding") if is_repacked else ()
        return Attributes(
            {_key(name): value for name, value in found.metadata.items()},
            {name: value for name, value in found.content.items() if name not in stale},
        )


def _key(name: str) -> str:
    return re.sub(r"\W|^\d", "_", name, flags=re.ASCII)
