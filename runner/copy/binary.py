"""A copy of bytes. Each file is committed as soon as it is whole."""

from collections.abc import Iterator
from typing import BinaryIO

from runner.copy.datasets.base import Files, as_file_store
from runner.copy.job import Job
from runner.copy.naming import sink_paths
from runner.copy.staging import Staging
from runner.errors import Failure

_BLOCK_SIZE = 4 << 20


def copy_bytes(job: Job, sink: Files) -> None:
    store = as_file_store(job.source_store, job.plan.source)
    paths = sink_paths(job, sink, job.source_files())
    for path, sources in paths.items():
        if len(sources) > 1:
            raise Failure(
                "UserErrorFormatRequiredWithCopyBehaviorMergeFiles",
                f"{sink.label}: {len(sources):,} files would all become '{path}', and bytes cannot "
                "be merged. Leave out the sink's 'fileName' and 'MergeFiles', or give both "
                "datasets a text format.",
            )
    with Staging(job, sink) as staging:
        for path, [source] in paths.items():
            with store.open(source.entry.path) as stream:
                staging.write(path, _blocks(job, stream))
            job.progress.add(filesRead=1)
            staging.commit()


def _blocks(job: Job, stream: BinaryIO) -> Iterator[bytes]:
    while block := stream.read(_BLOCK_SIZE):
        job.progress.add(dataRead=len(block))
        yield block
