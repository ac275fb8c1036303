"""A copy that reads rows: from text or a table, to text or a table."""

from contextlib import closing

from runner.copy.datasets.base import Files, Table
from runner.copy.datasets.web import Records
from runner.copy.file_sink import text_blocks
from runner.copy.format_sink import format_blocks
from runner.copy.job import Job
from runner.copy.loose_parts import settled, united
from runner.copy.naming import sink_paths, table_path
from runner.copy.record_sink import send_records
from runner.copy.records import record_parts
from runner.copy.row_checks import verify_counts
from runner.copy.sources import Parts, file_parts, table_parts
from runner.copy.splitting import sink_files
from runner.copy.staging import Staging
from runner.copy.table_sink import load_table, may_pair_by_position, shares_database
from runner.formats.kinds import TypedFormat


def _all_parts(job: Job) -> Parts:
    source = job.plan.source
    if isinstance(source, Files):
        return file_parts(job, source, job.source_files())
    if isinstance(source, Records):
        return record_parts(job, source)
    return table_parts(job, spool=shares_database(job))


def _parts_for_table(job: Job) -> Parts:
    """One statement loads all the files, so their keys must be known before it begins."""
    source = job.plan.source
    is_listed = job.plan.settings.translator.pairs or source.structure or may_pair_by_position(job)
    if is_listed or not (isinstance(source, Files) and source.holds_documents):
        return _all_parts(job)
    files = job.source_files()
    parts = file_parts(job, source, files)
    return united(parts) if len(files) > 1 else parts


def copy_rows(job: Job) -> None:
    source, sink = job.plan.source, job.plan.sink
    if isinstance(sink, Records):
        send_records(job, sink, _all_parts(job))
        return
    if isinstance(sink, Table):
        may_create = job.plan.settings.sink.table_option == "autoCreate"
        parts = _parts_for_table(job)
        load_table(job, sink, settled(parts) if may_create else parts)
        return

    if isinstance(source, Files):
        paths = sink_paths(job, sink, job.source_files())
        outputs = {path: file_parts(job, source, merged) for path, merged in paths.items()}
    else:
        outputs = {table_path(job, sink, source): _all_parts(job)}
    if isinstance(sink.format, TypedFormat):
        outputs = {path: settled(parts) for path, parts in outputs.items()}
    with Staging(job, sink) as staging:
        for path, parts in sink_files(job, sink, outputs):
            if sink.format:
                blocks = format_blocks(job, sink, sink.format, parts)
            else:
                blocks = text_blocks(job, sink, parts)
            with closing(blocks):
                staging.write(path, blocks)
        verify_counts(job, job.progress["rowsCopied"])
        staging.commit()
