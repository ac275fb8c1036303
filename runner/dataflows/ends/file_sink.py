"""Writes a sink's files. They get their names only when all are whole."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from runner.copy.datasets.base import Files, join_path
from runner.dataflows import sql
from runner.dataflows.casts import to_text
from runner.dataflows.ends.choosing import NULL_FOLDER
from runner.dataflows.ends.encoding import encoder_for
from runner.dataflows.ends.sinks import Delivery, named_fields, set_aside
from runner.dataflows.sql import Value, fill
from runner.dataflows.streams import Key, Stream
from runner.dataflows.types import STRING
from runner.dataflows.work import Work
from runner.errors import Failure
from runner.formats.compression.packing import packed
from runner.stores.files import FileStore, StagedFile


def partition_columns(work: Work) -> list[str]:
    terms = work.step.inside("partitionBy")
    if not terms or terms[0].value != "key":
        return []
    if any(each.kind != "column" for each in terms[2:]):
        raise terms[0].at.lacks("partitioning by a computed key", "Derive a column first.")
    return [each.name for each in terms[2:]]


def _part_name(run: str, step: str) -> str:
    """The same attempt gives the same name, so one that starts again replaces its own file."""
    return f"part-00000-{uuid.uuid5(uuid.NAMESPACE_URL, f'{run}/{step}')}-c000"


def _file_name(work: Work, files: Files, run: str) -> str:
    if len(names := work.texts("partitionFileNames")) > 1:
        raise work.place_of("partitionFileNames").lacks(
            "a file name for each of several partitions"
        )
    if stated := names[0] if names else work.text("filePattern").replace("[n]", "1"):
        return stated
    extension = files.format.extension if files.format else ".csv"
    extension += files.compression.extension if files.compression else ""
    return f"{_part_name(run, work.step.name)}{extension}"


def with_paths(work: Work, stream: Stream, files: Files, run: str) -> Stream:
    """Marks each row with its file's path, unless all go to one."""
    name = _file_name(work, files, run)
    keys = named_fields(
        work, stream, "partitionBy", [] if stream.is_open else partition_columns(work)
    )
    path: sql.Argument = f"{files.folder}/"
    for key in keys:
        template = "$1 || $2 || ifnull(replace(url_encode(nullif($3, '')), '%20', ' '), $4) || '/'"
        path = fill(template, path, f"{key.name}=", to_text(key.value, work.at), NULL_FOLDER)
    path = fill("$1 || $2", path, name)
    for option, end in (("rowUrlColumn", ""), ("rowFolderUrlColumn", f"/{name}")):
        if (column := work.text(option)) and not stream.is_open:
            [own] = named_fields(work, stream, option, [column])
            path, keys = fill("$1 || $2", to_text(own.value, work.at), end), [*keys, own]
    if not keys:
        return stream
    fields = tuple(each for each in stream.fields if not any(each is key for key in keys))
    return replace(stream, fields=fields).marked("path", Value(sql.tree(path), STRING))


def files_set_aside(work: Work, stream: Stream, files: Files, run: str) -> Stream:
    stream = with_paths(work, stream, files, run)
    if "path" in stream.marks:
        stream = stream.saved(work.database, work.at)
        first = (Key(stream.marks["path"].sql),)
        return set_aside(work, stream, has_policies=False, first=first)
    return set_aside(work, stream, has_policies=False)


def _runs(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[str | None, pa.RecordBatch]]:
    """Cut where the path, which is the last column, changes."""
    for batch in batches:
        encoded, start = pc.run_end_encode(batch.column(batch.num_columns - 1)), 0
        for path, end in zip(encoded.values.to_pylist(), encoded.run_ends.to_pylist(), strict=True):
            yield path, batch.slice(start, end - start).remove_column(batch.num_columns - 1)
            start = end


def _checked(work: Work, files: Files, path: str | None) -> str:
    steps = join_path(path or "").split("/")
    if not steps[0] or {".", ".."} & set(steps):
        raise work.at.failure(
            f"A file cannot be written at {'null' if path is None else repr(path)}."
        )
    return join_path(files.container, *steps)


def write_files(delivery: Delivery, files: Files, store: FileStore) -> int:
    work, stream, context = delivery.work, delivery.stream, delivery.context
    if work.flag("truncate") and not files.path():
        raise work.at.error("To clear its folder, the sink must name one.")
    columns, encode = encoder_for(work, stream, files)
    path = stream.marks.get("path")
    with closing(delivery.batches(*columns, *([path.sql] if path else []))) as batches:
        groups: Iterable[tuple[str | None, Iterator[pa.RecordBatch]]]
        if path:
            groups = (
                (p, (b for _, b in run)) for p, run in groupby(_runs(batches), lambda r: r[0])
            )
        else:
            groups = [(f"{files.folder}/{_file_name(work, files, context.attempt_id)}", batches)]
        contents = (
            (_checked(work, files, name), packed([("", encode(own))], files.compression))
            for name, own in groups
        )
        publish(delivery, files, store, contents, is_repeatable=True)
    _clear(delivery, files, store)
    return delivery.count


def _clear(delivery: Delivery, files: Files, store: FileStore) -> None:
    """Only now that the new files are there do the old ones go."""
    work = delivery.work
    if work.flag("truncate"):
        old = list(store.list(files.path(), recursive=True))
    elif work.text("saveMode") == "overwrite":
        own = tuple(
            _part_name(delivery.context.attempt_id, s.name) for s in work.flow.doing("sink")
        )
        old = [
            each
            for each in store.list(files.path(), recursive=False)
            if each.name.startswith("part-") and not (each.is_folder or each.name.startswith(own))
        ]
    else:
        return
    folded = set(map(str.casefold, delivery.claimed))
    for path in (each.path for each in old if each.path not in delivery.claimed):
        if not (path.casefold() in folded and store.ignores_case(path)):
            store.delete(path)


def publish(
    delivery: Delivery,
    files: Files,
    store: FileStore,
    contents: Iterable[tuple[str, Iterable[bytes]]],
    *,
    is_repeatable: bool,
    before_last: Callable[[], None] = lambda: None,
) -> None:
    """Stage all the files, and then name them in that order."""
    context, staged = delivery.context, dict[str, StagedFile]()
    with ExitStack() as stack:
        for path, blocks in contents:
            if path in staged:
                raise delivery.work.at.failure(f"Several spellings of a path name '{path}'.")
            if reason := delivery.claimed.get(path):
                raise delivery.work.at.failure(f"It would replace '{path}', which {reason}.")
            file = staged[path] = store.stage(
                path, context.about_to_stage(files.dataset.linked_service, path)
            )
            stack.callback(file.discard)
            for block in filter(None, blocks):
                context.cancel.check()
                file.write(block)
            file.finish()
        delivery.about_to_commit({"repeatable": is_repeatable}, delivery.count)
        for at, file in enumerate(staged.values()):
            try:
                if at == len(staged) - 1:
                    before_last()
                file.commit()
            except Failure as failure:
                done = f" These files were already written: {', '.join(list(staged)[:at])}." * bool(
                    at
                )
                raise Failure(failure.code, failure.message + done) from None
    delivery.claimed.update(dict.fromkeys(staged, f"the sink '{delivery.work.step.name}' wrote"))
