"""A store of records as a copy's source."""

from collections.abc import Iterator
from contextlib import closing

from runner.copy.added_columns import with_added_columns
from runner.copy.datasets.web import Records
from runner.copy.documents import document_parts
from runner.copy.job import Job
from runner.copy.sources import Parts
from runner.formats.json_values import Document


def record_parts(job: Job, source: Records) -> Parts:
    settings = job.plan.settings.source
    collection = source.collection(settings.node)
    with closing(source.store(job.source_store).read(collection, exact=True)) as pages:

        def documents() -> Iterator[Document]:
            for page in pages:
                job.progress.add(dataRead=page.size)
                yield from page.documents

        added = [each.name for each in settings.additional_columns]
        separator = source.separator(settings.node)
        for part in document_parts(
            job, source.label, documents(), separator=separator, added=added
        ):
            yield with_added_columns(settings, part)
