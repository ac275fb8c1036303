"""The columns that follow a source's own: partition folders, then `additionalColumns`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

import pyarrow as pa

from factories.definitions.node import JsonObject
from runner.copy.datasets.base import join_path
from runner.copy.file_misfits import FILE_PATH
from runner.copy.mapping import Names, fold
from runner.copy.selection import SourceFile
from runner.copy.settings import Source
from runner.errors import Failure
from runner.formats.base import Chunk
from runner.rows.columns import Column

if TYPE_CHECKING:
    from runner.copy.sources import Part

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_CODE = "UserErrorInvalidAdditionalColumn"

Added = tuple[str, str | int | None]
"""A name, with its text or the index of the column that it repeats."""


def added_columns(
    source: Source, file: SourceFile | None, names: Sequence[str], label: str
) -> list[Added]:
    """`names` are the source's own columns."""
    added: list[Added] = []
    if file and source.store.has_partitions:
        added += _partitions(file, join_path(source.store.partition_root), label)
    for each in source.additional_columns:
        value: str | int | None = each.value
        if file and each.value == FILE_PATH:
            value = file.full_path[len(file.root) :].lstrip("/")
        elif each.repeats is not None:
            [value] = Names(names).find_all([each.repeats], "source", label, "'additionalColumns'")
        added.append((each.name, value))
    taken = {fold(name) for name in names}
    for name, _ in added:
        if fold(name) in taken:
            raise Failure(
                _CODE,
                f"{label}: there would be two columns named '{name}'. Check 'additionalColumns' "
                "and 'enablePartitionDiscovery'.",
            )
        taken.add(fold(name))
    return added


def with_added_columns(source: Source, part: "Part", file: SourceFile | None = None) -> "Part":
    added = added_columns(source, file, part.names, part.label)
    if not added:
        return part
    columns = [
        replace(part.columns[value], name=name) if isinstance(value, int) else Column(name)
        for name, value in added
    ]
    return replace(part, columns=(*part.columns, *columns), chunks=_widened(part.chunks, added))


def widened_objects(
    source: Source, file: SourceFile | None, rows: Iterable[JsonObject], label: str
) -> Iterator[JsonObject]:
    """For a Lookup's rows, whose members may differ from one to the next."""
    if not (source.additional_columns or source.store.has_partitions):
        yield from rows
        return
    added_to = cache(lambda names: added_columns(source, file, names, label))
    for row in rows:
        values = list(row.values())
        added = added_to(tuple(row))
        yield row | {name: values[each] if isinstance(each, int) else each for name, each in added}


def _widened(chunks: Iterator[Chunk], added: list[Added]) -> Iterator[Chunk]:
    for chunk in chunks:
        batch = chunk.batch
        for name, value in added:
            if isinstance(value, int):
                batch = batch.append_column(name, batch.column(value))
            else:
                batch = batch.append_column(
                    name, pa.repeat(pa.scalar(value, pa.string()), len(batch))
                )
        yield replace(chunk, batch=batch)


def _partitions(file: SourceFile, stated_root: str, label: str) -> Iterator[Added]:
    root = f"{stated_root or file.root}/".lstrip("/")
    if not file.entry.path.startswith(root):
        raise Failure(
            "UserErrorInvalidPartitionRootPath",
            f"{label}: it is not below the 'partitionRootPath', which is '{stated_root}'. That "
            "path starts with the container.",
        )
    for folder in file.full_path.removeprefix(root).split("/")[:-1]:
        key, equals, value = folder.partition("=")
        if key and equals:
            # Spark and Hive write `10:30` as `10%3A30`.
            yield unquote(key), None if value == _NULL_PARTITION else unquote(value)
