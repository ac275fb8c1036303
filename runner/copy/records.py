"""A store of records as a copy's source or sink."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO

from runner.copy.added_columns import with_added_columns
from runner.copy.datasets.web import Records
from runner.copy.documents import document_parts, document_texts
from runner.copy.job import Job
from runner.copy.row_checks import verify_counts
from runner.copy.sources import Parts
from runner.errors import Cancelled, Failure, OutcomeUnknown, no_room
from runner.formats.json_values import Document
from runner.stores.web.rest_settings import batch_size


def record_parts(job: Job, source: Records) -> Parts:
    settings = job.plan.settings.source
    collection = source.collection(settings.node)
    with closing(source.store(job.source_store).read(collection, exact=True)) as pages:

        def documents() -> Iterator[Document]:
            for page in pages:
                job.progress.add(dataRead=page.size)
                yield from page.documents

        added = [each.name for each in settings.additional_columns]
        for part in document_parts(job, source.label, documents(), added=added):
            yield with_added_columns(settings, part)


def send_records(job: Job, sink: Records, parts: Parts) -> None:
    """Nothing can be taken back, so nothing is sent until all of the source has been read."""
    size = batch_size(job.plan.settings.sink.node)
    sink.store(job.sink_store)
    with tempfile.TemporaryFile(prefix="headrace-") as spool:
        count = _set_aside(job, parts, spool)
        verify_counts(job, count)
        if count:
            job.context.about_to_commit({"repeatable": False, "target": sink.label})
            spool.seek(0)
            _send(job, sink, (line[:-1].decode() for line in spool), size, count)


def _set_aside(job: Job, parts: Parts, spool: IO[bytes]) -> int:
    count = 0
    with closing(document_texts(job, parts)) as batches:
        for texts in batches:
            try:
                spool.write("".join(f"{text}\n" for text in texts.to_pylist()).encode())
                spool.flush()
            except OSError as error:
                raise no_room("The rows", error) from None
            count += len(texts)
    return count


def _send(job: Job, sink: Records, documents: Iterator[str], size: int, count: int) -> None:
    store, collection = sink.store(job.sink_store), sink.collection(job.plan.settings.sink.node)
    sent = 0
    while batch := list(islice(documents, size)):
        taken = f"The first {sent:,} of {count:,} rows were sent, and stay."
        taken = taken if sent else "No rows were sent before."
        in_hand = f"rows {sent + 1:,} to {sent + len(batch):,}"
        try:
            job.progress.add(dataWritten=store.write(collection, batch), rowsCopied=len(batch))
        except Cancelled:
            job.context.warn(f"{sink.label}: {in_hand} may have arrived. {taken}")
            raise
        except Failure as failure:
            # A retry would send those again.
            job.may_retry = not sent and not isinstance(failure, OutcomeUnknown)
            raise Failure(
                failure.code, f"{sink.label}, {in_hand}: {failure.message} {taken}"
            ) from None
        sent += len(batch)
        job.has_written = True
        if store.stand_in:
            job.progress.stand_ins["sink"] = store.stand_in
