"""Rows for a sink that has no columns yet, and that keeps types: JSON, Parquet, Avro or ORC."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from runner.copy.conversion.convert import MOMENTS
from runner.copy.conversion.rules import Truncation
from runner.copy.job import Job
from runner.copy.mapping import Pair
from runner.copy.sources import Part, Parts
from runner.copy.transform import hints_for, pair_for_file, route, transform
from runner.formats.json_writer import JSON_TEXT
from runner.rows import ticks
from runner.rows.columns import Column, LogicalType


@dataclass(frozen=True)
class TypedBatch:
    pairs: Sequence[Pair]
    columns: Sequence[Column]
    arrays: Sequence[pa.Array]
    """Empty in the batch that only announces a part's columns."""


def typed_rows(
    job: Job,
    parts: Parts,
    *,
    finish: Callable[[pa.Array, Column], pa.Array],
    hold: Callable[[Column], Column] = lambda column: column,
    is_fixed: bool,
    keeps_offsets: bool = True,
) -> Generator[TypedBatch, None, None]:
    """`hold` says what the sink makes of a column, and `finish` gives values their last form.

    With `is_fixed`, later parts are lined up with the first one and converted to its types.
    """
    fixed: list[Column] = []
    with closing(parts):
        for part in parts:
            pairs = pair_for_file(
                job, part, [each.name for each in fixed or job.plan.sink.structure]
            )
            columns = fixed or [hold(_target(job, part, pair)) for pair in pairs]
            fixed = columns if is_fixed else []
            routes = []
            for pair, column in zip(pairs, columns, strict=True):
                way = route(job, part, pair, column)
                steps = list(way.steps)
                if column.type is LogicalType.DATE_TIME_OFFSET and not keeps_offsets:
                    steps.append(partial(_without_offsets, way.truncation))
                routes.append(replace(way, steps=[*steps, partial(_last, finish, column)]))
            yield TypedBatch(pairs, columns, ())
            for arrays in transform(job, part, routes):
                if len(arrays[0]):
                    yield TypedBatch(pairs, columns, arrays)


def _without_offsets(truncation: Truncation, values: pa.Array) -> pa.Array:
    truncation.drop(pc.not_equal(ticks.local_and_offsets(values)[1], 0), "its offset from UTC")
    return values


def _last(
    finish: Callable[[pa.Array, Column], pa.Array], column: Column, values: pa.Array
) -> pa.Array:
    return finish(values, column)


def _target(job: Job, part: Part, pair: Pair) -> Column:
    source = part.columns[pair.source]
    if source.native_type == JSON_TEXT:
        return replace(source, name=pair.sink)
    reading, writing = hints_for(job, part, pair)
    is_spelled = job.plan.sink.holds_documents and any(each.format for each in writing)
    hints = writing + reading if part.text or part.is_loose else writing
    kind = next((each.type for each in hints if each.type), source.type)
    if is_spelled and kind in MOMENTS and source.type in MOMENTS:
        return Column(pair.sink)
    sized = next((each for each in hints if each.is_sized), None)
    if kind is LogicalType.DECIMAL and sized:
        return Column(pair.sink, kind, precision=sized.precision, scale=sized.scale or 0)
    if kind in MOMENTS and (scales := [each.scale for each in hints if each.scale is not None]):
        return Column(pair.sink, kind, scale=scales[0])
    if kind is source.type:
        return Column(pair.sink, kind, precision=source.precision, scale=source.scale)
    return Column(pair.sink, kind)
