"""Writing parts as one delimited file."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial

from runner.copy.datasets.base import Files
from runner.copy.job import Job
from runner.copy.mapping import listing
from runner.copy.sources import Parts
from runner.copy.transform import Route, pair_for_file, route, transform
from runner.errors import Failure
from runner.formats.delimited.writer import DelimitedWriter


def text_blocks(job: Job, sink: Files, parts: Parts) -> Generator[bytes, None, None]:
    """The file's columns are those of its structure or, failing that, of the first part."""
    writer = DelimitedWriter(job.plan.write_dialect(sink))
    names = [column.name for column in sink.structure] or None
    is_started = False
    with closing(parts):
        for part in parts:
            pairs = pair_for_file(job, part, names)
            names = [pair.sink for pair in pairs]
            if not is_started:
                yield _header(sink, writer, names)
                is_started = True
            routes = [route(job, part, pair, None) for pair in pairs]
            if all(each.is_text for each in routes) and writer.can_quote_all(len(routes)):
                write = writer.quoted_rows
            else:
                write, routes = writer.rows, [_to_fields(writer, each) for each in routes]
            for fields in transform(job, part, routes):
                yield write(fields)
                job.progress.add(rowsCopied=len(fields[0]))
    if not is_started:
        yield _header(sink, writer, names or [])
    try:
        yield writer.end()
    except ValueError as error:
        raise Failure("DelimitedTextInvalidSettings", f"{sink.label}: {error}.") from None


def _to_fields(writer: DelimitedWriter, way: Route) -> Route:
    return replace(way, steps=[*way.steps, partial(writer.fields, is_text=way.is_text)])


def _header(sink: Files, writer: DelimitedWriter, names: list[str]) -> bytes:
    try:
        return writer.start(names)
    except ValueError as error:
        raise Failure(
            "DelimitedTextInvalidColumnName",
            f"{sink.label}: one of {listing(names)} cannot go into the header, because {error}.",
        ) from None
