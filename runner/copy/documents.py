"""Documents as rows, and rows as documents, wherever they come from or go to.

To read, give `document_parts` the documents of one file or of all pages. It applies the
translator, counts `rowsRead`, and gives parts that any sink takes. Read JSON with `exact`, so
that no number passes through a float:

    documents = JsonReader(stream, encoding, label, exact=True).objects()
    load_table(job, table, document_parts(job, label, documents))

To write, `document_texts` gives batches of JSON objects as text, one for each row. The caller
counts `rowsCopied` once they have arrived:

    for texts in document_texts(job, parts):
        post("[" + ",".join(texts.to_pylist()) + "]")

A dataset of documents must say `holds_documents`. As a sink it then gets a hierarchical source's
documents whole, and mapped values with the JSON types that they had.
"""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from runner.copy.datasets.base import Files
from runner.copy.flattening import FLATTENING_FAULT, Flattener
from runner.copy.job import Job
from runner.copy.loose_parts import BATCH_VALUES, loose_parts
from runner.copy.mapping import Names, Pair, listing
from runner.copy.sources import Part, Parts
from runner.copy.typed_rows import typed_rows
from runner.errors import Failure
from runner.formats.json_paths import JsonPath
from runner.formats.json_values import Document, json_text
from runner.formats.json_writer import JSON_TEXT, Layout, json_texts
from runner.rows.columns import Column

_WHOLE = JsonPath()
_BATCH_CHARACTERS = 8 << 20


def document_parts(
    job: Job,
    label: str,
    documents: Iterable[Document],
    *,
    paths: Mapping[str, JsonPath] | None = None,
    collection: JsonPath | None = None,
    separator: str | None = None,
    added: Sequence[str] = (),
) -> Parts:
    """`paths`, `collection` and `separator` are what an older dataset says.

    `added` names columns, besides `additionalColumns`, that the caller adds to the parts.
    """
    translator = job.plan.settings.translator
    flattener = Flattener(
        _paths(job, paths or {}, separator, added),
        translator.collection or collection,
        separator or translator.flatten.delimiter,
        translator.complex_as_text or translator.flatten.objects_as_text,
    )
    is_listed = flattener.paths or translator.pairs or job.plan.sink.structure
    if job.plan.sink.holds_documents and not (is_listed or flattener.collection):
        flattener = replace(flattener, paths={str(_WHOLE): _WHOLE})
    for rows, numbers in _batches(job, label, documents, flattener, added):
        columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
        as_json = _kept_as_json(job, flattener.names)
        place = partial(_place, label, numbers)
        for index, name in enumerate(flattener.names):
            if name in as_json:
                columns[index] = [json_text(value) for value in columns[index]]
            elif any(issubclass(each, dict | list) for each in set(map(type, columns[index]))):
                _require_text_allowed(job, name, columns[index], label, numbers)
                columns[index] = [
                    json_text(value) if isinstance(value, dict | list) else value
                    for value in columns[index]
                ]
        for part in loose_parts(job, label, flattener.names, columns, place):
            yield replace(part, columns=_marked(job, part.columns))
    if flattener.names and not flattener.has_rows and isinstance(job.plan.sink, Files):
        # A file with no rows still gets its columns.
        yield Part(label, _marked(job, map(Column, flattener.names)), iter(()), is_loose=True)
    _warn(job, label, flattener)


def _marked(job: Job, columns: Iterable[Column]) -> tuple[Column, ...]:
    found = list(columns)
    as_json = _kept_as_json(job, [each.name for each in found])
    return tuple(
        replace(each, native_type=JSON_TEXT) if each.name in as_json else each for each in found
    )


def _paths(
    job: Job, defined: Mapping[str, JsonPath], separator: str | None, added: Sequence[str]
) -> dict[str, JsonPath]:
    translator = job.plan.settings.translator
    sources = [mapping.source for mapping in translator.pairs]
    listed = [column.name for column in job.plan.source.structure]
    stated = Names([each.key for each in sources] or listed)
    known = Names(defined)

    def named(name: str) -> JsonPath:
        if found := known.fitting(name):
            return defined[known[found[0]]]
        if translator.schema_mapping and not translator.mappings:
            return JsonPath(tuple(name.split(".")), from_root=False)
        # Two names that differ only in case mean two keys.
        is_alone = all(stated[at] == name for at in stated.alike(name))
        return JsonPath(tuple(name.split(separator)) if separator else (name,), is_name=is_alone)

    if sources and all(each.key for each in sources):
        extra = job.plan.settings.source.additional_columns
        others = Names([*added, *(each.name for each in extra)])
        found = {name: named(name) for name in job.plan.settings.source.repeated_columns}
        found |= {s.key: s.path or named(s.key) for s in sources if not others.fitting(s.key)}
        if found:
            return found
    return {name: named(name) for name in listed or defined}


def _most_rows(width: int) -> int:
    """Each column costs something in each batch, so wide rows get up to five times the values."""
    return BATCH_VALUES // max(10, min(width, 200), width // 5)


def _batches(
    job: Job, label: str, documents: Iterable[Document], flattener: Flattener, added: Sequence[str]
) -> Iterator[tuple[list[list[Any]], list[int]]]:
    """Rows, and the number of the document that each came from."""
    rows: list[list[Any]] = []
    numbers: list[int] = []
    counted = number = size = 0
    extra = {*added, *(each.name for each in job.plan.settings.source.additional_columns)}
    joined = extra if _WHOLE in flattener.paths.values() else set()

    def count() -> None:
        job.context.cancel.check()
        job.progress.add(rowsRead=number - counted)
        job.progress.unrolled += len(rows) - (number - counted)

    for number, document in enumerate(documents, 1):
        if twice := sorted(joined.intersection(document)):
            raise Failure(
                "UserErrorInvalidAdditionalColumn",
                f"{label}, record {number}: it has {listing(twice)} already. Check "
                "'additionalColumns' and 'enablePartitionDiscovery'.",
            )
        found = flattener.rows_of(document, label, number)
        rows += found
        numbers += [number] * len(found)
        size += len(repr(document))
        if size > _BATCH_CHARACTERS or len(rows) >= _most_rows(len(flattener.names)):
            count()
            if rows:
                yield rows, numbers
            rows, numbers, counted, size = [], [], number, 0
    count()
    if rows:
        yield rows, numbers


def _place(label: str, numbers: Sequence[int], index: int) -> str:
    return f"{label}, record {numbers[index]}"


def _kept_as_json(job: Job, names: Sequence[str]) -> set[str]:
    if not job.plan.sink.holds_documents:
        return set()
    typed = {each.source.key for each in job.plan.settings.translator.pairs if each.sink.type}
    typed |= {column.name for column in job.plan.sink.structure if column.type}
    return set(names) - typed


def _require_text_allowed(
    job: Job, name: str, values: Sequence[Any], label: str, numbers: Sequence[int]
) -> None:
    """With no mapping ADF drops arrays. Here they are kept, as text."""
    translator = job.plan.settings.translator
    if translator.complex_as_text or not translator.pairs or job.plan.sink.holds_documents:
        return
    for index, value in enumerate(values):
        if (isinstance(value, dict) and not translator.flatten.objects_as_text) or (
            isinstance(value, list) and not translator.flatten.arrays_as_text
        ):
            raise Failure(
                FLATTENING_FAULT,
                f"{_place(label, numbers, index)}: {name} is an "
                f"{'object' if isinstance(value, dict) else 'array'}. Map the values inside it, "
                "or set 'mapComplexValuesToString' to true to copy it as JSON text.",
            )


def _warn(job: Job, label: str, flattener: Flattener) -> None:
    if count := flattener.without_items:
        job.context.warn(
            f"{label}: {count:,} record{'s' * (count != 1)} gave no row, because "
            f"{flattener.collection} is empty or absent there."
        )
    unmatched = [name for name in flattener.names if name in flattener.unmatched]
    if unmatched and flattener.has_rows:
        job.context.warn(
            f"{label}: no record has {listing(unmatched)}, so null was copied. "
            "Paths are case-sensitive."
        )


def document_texts(job: Job, parts: Parts) -> Generator[pa.Array, None, None]:
    with closing(typed_rows(job, parts, finish=json_texts, is_fixed=False)) as batches:
        for batch in batches:
            if batch.arrays:
                yield layout(job, batch.pairs, batch.columns).objects(batch.arrays)


def layout(
    job: Job, pairs: Sequence[Pair], columns: Sequence[Column], separator: str | None = None
) -> Layout:
    try:
        return Layout(key_paths(pairs, columns, separator))
    except ValueError as error:
        raise Failure("UserErrorInvalidColumnMapping", f"{job.plan.sink.label}: {error}.") from None


def key_paths(
    pairs: Sequence[Pair], columns: Sequence[Column], separator: str | None
) -> list[list[str]]:
    """A mapping's `path` nests a value, and so does an older dataset's separator in its name."""
    paths = []
    for pair, column in zip(pairs, columns, strict=True):
        if pair.mapping and (path := pair.mapping.sink.path):
            if not path.steps and column.native_type != JSON_TEXT:
                raise pair.mapping.sink.node.error("A sink's path must name a key, as $['a'] does.")
            paths.append([str(step) for step in path.steps])
        elif pair.sink == str(_WHOLE) and column.native_type == JSON_TEXT:
            paths.append([])
        else:
            paths.append(pair.sink.split(separator) if separator else [pair.sink])
    return paths
