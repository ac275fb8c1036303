"""Which sink file each source file goes to."""

import uuid
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store, join_path
from runner.copy.datasets.web import Records
from runner.copy.job import Job
from runner.copy.selection import SourceFile, has_wildcard
from runner.errors import Failure
from runner.stores.local.spelling import fold


def sink_paths(job: Job, sink: Files, chosen: Sequence[SourceFile]) -> dict[str, list[SourceFile]]:
    """Several files under one path are to be merged, or packed into one archive."""
    behavior = _behavior(job)
    paths: dict[str, list[SourceFile]] = {}
    for each in chosen:
        extension = PurePosixPath(each.relative_path).suffix if job.plan.copies_bytes else None
        if sink.name:
            name = sink.name
        elif behavior == "MergeFiles":
            name = _made_up(job, sink, None, extension)
        elif behavior == "FlattenHierarchy":
            name = _made_up(job, sink, each.full_path, extension)
        else:
            name = _in_format(job, sink, each.relative_path)
        paths.setdefault(_packed_path(sink, name), []).append(each)
    for path, sources in paths.items():
        _refuse_collision(job, sink, path, sources)
    _refuse_case_twins(job, sink, paths)
    return paths


def numbered_path(job: Job, sink: Files, path: str, number: int) -> str:
    """One of the files that `maxRowsPerFile` makes of what would have been `path`."""
    plain = sink.compression.without_extension(path) if sink.compression else path
    extension = PurePosixPath(plain).suffix
    stem = plain.removesuffix(extension)
    prefix = job.plan.settings.sink.format.name_prefix
    is_one_of_many = not sink.name and _behavior(job) != "MergeFiles"
    if prefix and isinstance(job.plan.source, Files) and is_one_of_many:
        job.context.warn("As in ADF, 'fileNamePrefix' is not used when each file is split apart.")
    elif prefix:
        stem = sink.path(prefix)
    return f"{stem}_{number:05}{extension}{path[len(plain) :]}"


def name_in_archive(job: Job, sink: Files, path: str) -> str:
    """Of the one file that a sink's archive holds, if it is written as rows."""
    name = path.rpartition("/")[2]
    name = sink.compression.without_extension(name) if sink.compression else name
    return name if "." in name else name + _extension(job)


def table_path(job: Job, sink: Files, table: Table) -> str:
    if sink.name:
        return sink.path(sink.name)
    if sink.is_legacy or job.plan.settings.source.runs_sql or isinstance(table, Records):
        return _packed_path(sink, _made_up(job, sink, None, None))
    name = str(table.name(as_table_store(job.source_store, table)))
    return _packed_path(sink, name.replace("/", "_").replace("\\", "_") + _extension(job))


def refuse_wildcards(sink: Files) -> None:
    if has_wildcard(path := sink.path(sink.name)):
        raise Failure(
            "WildcardPathSinkNotSupported",
            f"{sink.label}: a sink's path cannot hold a wildcard, and this one is '{path}'.",
        )


def _packed_path(sink: Files, name: str) -> str:
    return sink.path(
        name + (sink.compression.extension if sink.compression and not sink.name else "")
    )


def _refuse_collision(job: Job, sink: Files, path: str, sources: Sequence[SourceFile]) -> None:
    is_merged = _behavior(job) == "MergeFiles"
    if len(sources) == 1:
        return
    if job.plan.copies_bytes and sink.compression and sink.compression.is_archive:
        entries: dict[str, SourceFile] = {}
        for each in sources:
            if (first := entries.setdefault(entry_name(job, each), each)) is not each:
                raise _collision(sink, first, each, f"the entry '{entry_name(job, each)}'")
    elif job.plan.copies_bytes and sink.name and not is_merged:
        raise Failure(
            "UserErrorFormatRequiredWithCopyBehaviorMergeFiles",
            f"{sink.label}: {len(sources):,} files would all become '{path}'. Leave out the sink's "
            "'fileName' or, to join their bytes end to end, set 'copyBehavior' to 'MergeFiles'.",
        )
    elif not (sink.name or is_merged):
        # In version 1, the rows of one name in several slices' folders go into one file.
        are_slices = len({each.root for each in sources}) == len(sources)
        if job.plan.copies_bytes or not are_slices:
            raise _collision(sink, sources[0], sources[1], f"'{path}'")


def entry_name(job: Job, file: SourceFile) -> str:
    """In an archive that a copy of bytes writes."""
    name = join_path(file.relative_path)
    return name.rpartition("/")[2] if _behavior(job) == "FlattenHierarchy" else name


def _collision(sink: Files, first: SourceFile, second: SourceFile, place: str) -> Failure:
    advice = "Rename one, or change 'copyBehavior'."
    if first.packed:
        advice = "Keep each archive's name as a folder, or change 'copyBehavior'."
    return Failure(
        "UserErrorSinkPathConflict",
        f"{sink.label}: {first.described} and {second.described} would both become {place}. "
        + advice,
    )


def _refuse_case_twins(job: Job, sink: Files, paths: Iterable[str]) -> None:
    store, seen = as_file_store(job.sink_store, sink), dict[str, str]()
    for path in paths:
        if (first := seen.setdefault(fold(path), path)) != path and store.ignores_case(path):
            raise Failure(
                "UserErrorSinkPathConflict",
                f"{sink.label}: '{first}' and '{path}' would be one file, because the sink ignores "
                "letter case. Rename one, or set 'copyBehavior' to 'FlattenHierarchy'.",
            )


def _behavior(job: Job) -> str | None:
    sink = job.plan.settings.sink
    return sink.store.copy_behavior or sink.copy_behavior


def _in_format(job: Job, sink: Files, name: str) -> str:
    """A file that changes its format changes its extension."""
    source = job.plan.source
    if not isinstance(source, Files) or type(source.format) is type(sink.format):
        return name
    return name.removesuffix(PurePosixPath(name).suffix) + _extension(job)


def _extension(job: Job) -> str:
    if isinstance(job.plan.sink, Files) and job.plan.sink.format:
        return job.plan.sink.format.extension
    stated = job.plan.settings.sink.format.extension
    return stated if stated[:1] in ("", ".") else f".{stated}"


def _made_up(job: Job, sink: Files, source_path: str | None, extension: str | None) -> str:
    """It is the same when a lost attempt starts again, so that leaves no second file."""
    job.has_made_up_names = True
    attempt = job.context.attempt_id
    extension = _extension(job) if extension is None else extension
    own = uuid.uuid5(uuid.NAMESPACE_URL, f"{attempt}/{source_path}")
    if not sink.is_legacy:
        return f"data_{attempt}_{own}{extension}"
    return f"Data.{attempt}.{own}{extension}" if source_path else f"Data.{attempt}{extension}"
