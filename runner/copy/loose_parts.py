"""Parts whose columns take their types from their values, and so may differ from the next part."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any

import pyarrow as pa

from runner.copy.job import Job
from runner.copy.mapping import Names
from runner.copy.sources import Part, Parts
from runner.copy.translator import ColumnHints
from runner.errors import no_room
from runner.formats.base import Chunk
from runner.formats.loose_values import text_column, type_of, typed_column, widest
from runner.rows.arrays import groups, longest
from runner.rows.columns import Column, LogicalType

BATCH_VALUES = 200_000


def loose_parts(
    job: Job,
    label: str,
    names: Sequence[str],
    columns: Sequence[Sequence[Any]],
    locate: Callable[[int], str],
    *,
    as_text: bool = False,
) -> Iterator[Part]:
    """One batch of values. `locate` must be picklable."""
    stated = job.plan.source.structure
    declared = Names(each.name for each in stated)
    is_listed = all(declared.fitting(name) for name in names)
    structure = [stated[declared.fitting(name)[0]] for name in names] if is_listed else []
    make = text_column if as_text else typed_column
    for start, end in _runs(job, columns) if not as_text else [(0, len(columns[0]))]:
        made = [make(name, values[start:end]) for name, values in zip(names, columns, strict=True)]
        batch = pa.record_batch([array for _, array in made], names=list(names))
        chunks = iter([Chunk(batch, partial(_shifted, locate, start))])
        found = tuple(column for column, _ in made)
        yield Part(label, found, chunks, structure=structure, is_loose=True)


def _shifted(locate: Callable[[int], str], start: int, index: int) -> str:
    return locate(start + index)


def stated_hints(job: Job) -> list[ColumnHints]:
    mappings = job.plan.settings.translator.pairs
    sides = [side for mapping in mappings for side in (mapping.source, mapping.sink)]
    return [*sides, *job.plan.source.structure, *job.plan.sink.structure]


def _runs(job: Job, columns: Sequence[Sequence[Any]]) -> Iterator[tuple[int, int]]:
    """A culture or a format is for text, so numbers and dates must not be spelled among it."""
    conversion = job.plan.settings.translator.conversion
    has_notation = (
        job.context.culture
        or conversion.culture
        or any(map(conversion.format_of, LogicalType))
        or any(each.culture or each.format for each in stated_hints(job))
    )
    mixed = [values for values in columns if has_notation and _is_mixed(values)]
    if not mixed:
        yield 0, len(columns[0])
        return
    start = 0
    for _, run in groupby(zip(*(map(type_of, values) for values in mixed), strict=True)):
        end = start + sum(1 for _ in run)
        yield start, end
        start = end


def _is_mixed(values: Sequence[Any]) -> bool:
    kinds = {kind for kind in map(type_of, values) if kind}
    plain = {LogicalType.STRING, LogicalType.INT64, LogicalType.BOOLEAN}
    return widest(kinds) is LogicalType.STRING and bool(kinds - plain)


def _digits(texts: pa.Array, whole: int, fraction: int) -> tuple[int, int]:
    """The most digits so far, before the point and after it."""
    parts = groups(texts, r"-?0*(?P<whole>\d*)\.?(?P<fraction>\d*)")
    return max(whole, longest(parts["whole"])), max(fraction, longest(parts["fraction"]))


def _settled_column(name: str, kinds: set[LogicalType], whole: int, fraction: int) -> Column:
    """Decimals are (38,18) wherever they fit, so that one day's file is like the next."""
    column = Column(name, widest(kinds))
    if column.type is not LogicalType.DECIMAL:
        return column
    if whole + fraction > 38:
        return Column(name)
    return replace(column, precision=38, scale=max(fraction, min(18, 38 - whole)))


def settled(parts: Parts) -> Parts:
    """For a sink whose types are fixed by its first part.

    Loose parts are all set aside, and an empty one goes first that has each column's widest type.
    """
    with closing(parts):
        first = next(parts, None)
        if first is None or not first.is_loose:
            yield from chain([first] if first else [], parts)
            return
        kinds: dict[str, set[LogicalType]] = {}
        digits: dict[str, tuple[int, int]] = {}

        def note(part: Part, chunk: Chunk) -> None:
            for column, values in zip(part.columns, chunk.batch.columns, strict=True):
                if values.null_count < len(values):
                    kinds.setdefault(column.name, set()).add(column.type)
                if column.type is LogicalType.DECIMAL:
                    digits[column.name] = _digits(values, *digits.get(column.name, (0, 0)))

        with _set_aside(chain([first], parts), note) as again:
            columns = (
                _settled_column(name, kinds.get(name, set()), *digits.get(name, (0, 0)))
                for name in first.names
            )
            yield replace(first, columns=tuple(columns), chunks=iter(()))
            yield from again


def united(parts: Parts) -> Parts:
    """Loose parts, each with the columns of them all. One that a part lacks holds nulls."""
    origins: dict[str, str] = {}

    def note(part: Part, chunk: Chunk) -> None:
        known = Names(origins)
        origins.update({name: part.label for name in part.names if not known.fitting(name)})

    with closing(parts), _set_aside(parts, note) as again:
        for part in again:
            [chunk] = part.chunks
            own = Names(part.names)
            absent = {name: at for name, at in origins.items() if not own.fitting(name)}
            batch = chunk.batch
            for name in absent:
                batch = batch.append_column(name, pa.nulls(len(batch), pa.string()))
            columns = (*part.columns, *map(Column, absent))
            chunks = iter([replace(chunk, batch=batch)])
            yield replace(part, columns=columns, chunks=chunks, borrowed=absent)


@contextmanager
def _set_aside(
    parts: Iterator[Part], note: Callable[[Part, Chunk], None]
) -> Iterator[Iterator[Part]]:
    """Reads loose parts to their end, and gives them again with one chunk in each."""
    with tempfile.TemporaryFile(prefix="headrace-") as file:
        count = 0
        for part in parts:
            for chunk in part.chunks:
                note(part, chunk)
                try:
                    pickle.dump((replace(part, chunks=iter(())), chunk), file)
                except OSError as error:
                    raise no_room("The rows", error) from None
                count += 1
        file.seek(0)
        stored = (pickle.load(file) for _ in range(count))
        yield (replace(part, chunks=iter([chunk])) for part, chunk in stored)
