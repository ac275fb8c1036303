"""Which sink file each source file goes to."""

import uuid
from collections.abc import Sequence
from pathlib import PurePosixPath

from runner.copy.datasets.base import Files, Table, as_table_store
from runner.copy.job import Job
from runner.copy.selection import SourceFile, has_wildcard
from runner.errors import Failure


def sink_paths(job: Job, sink: Files, chosen: Sequence[SourceFile]) -> dict[str, list[SourceFile]]:
    """Several files under one path are to be merged."""
    behavior = _behavior(job)
    paths: dict[str, list[SourceFile]] = {}
    for each in chosen:
        extension = PurePosixPath(each.relative_path).suffix if job.plan.copies_bytes else None
        if sink.name:
            name = sink.name
        elif behavior == "MergeFiles":
            name = _made_up(job, sink, None, extension)
        elif behavior == "FlattenHierarchy":
            name = _made_up(job, sink, each.entry.path, extension)
        else:
            name = each.relative_path
        paths.setdefault(sink.path(name), []).append(each)
    return paths


def table_path(job: Job, sink: Files, table: Table) -> str:
    if sink.name:
        return sink.path(sink.name)
    if sink.is_legacy or job.plan.settings.source.runs_sql:
        return sink.path(_made_up(job, sink, None, None))
    name = str(table.name(as_table_store(job.source_store, table)))
    return sink.path(name.replace("/", "_").replace("\\", "_") + _extension(job))


def has_made_up_names(job: Job, sink: Files) -> bool:
    return not sink.name and _behavior(job) == "FlattenHierarchy"


def refuse_wildcards(sink: Files) -> None:
    if has_wildcard(path := sink.path(sink.name)):
        raise Failure(
            "WildcardPathSinkNotSupported",
            f"{sink.label}: a sink's path cannot hold a wildcard, and this one is '{path}'.",
        )


def _behavior(job: Job) -> str | None:
    sink = job.plan.settings.sink
    return sink.store.copy_behavior or sink.copy_behavior


def _extension(job: Job) -> str:
    stated = job.plan.settings.sink.format.extension
    return stated if stated[:1] in ("", ".") else f".{stated}"


def _made_up(job: Job, sink: Files, source_path: str | None, extension: str | None) -> str:
    """It is the same when a lost attempt starts again, so that leaves no second file."""
    attempt = job.context.attempt_id
    extension = _extension(job) if extension is None else extension
    own = uuid.uuid5(uuid.NAMESPACE_URL, f"{attempt}/{source_path}")
    if not sink.is_legacy:
        return f"data_{attempt}_{own}{extension}"
    return f"Data.{attempt}.{own}{extension}" if source_path else f"Data.{attempt}{extension}"
