"""Turning a part's batches into the sink's columns, and saying where that fails."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import cast

import pyarrow as pa

from runner.copy.conversion.convert import MOMENTS, DoesNotFit, can_convert, check_fits, convert
from runner.copy.conversion.cultures import CULTURES, Culture
from runner.copy.conversion.numbers import NUMBERS
from runner.copy.conversion.rules import Notation, Truncation
from runner.copy.datasets.base import Files
from runner.copy.job import Job
from runner.copy.mapping import MappingFault, Names, Pair, fold, listing, pair_columns
from runner.copy.skipping import all_refused
from runner.copy.sources import Part
from runner.copy.translator import ColumnHints
from runner.errors import Failure
from runner.formats.base import Chunk
from runner.rows.arrays import first_refused
from runner.rows.canonical import to_text
from runner.rows.columns import Column, LogicalType
from runner.stores.exactness import shown

Step = Callable[[pa.Array], pa.Array]

_OFTEN_NULL = ("", "-", "null", "none", "\\n", "na", "nan", "n/a", "#n/a")


@dataclass(frozen=True)
class Route:
    """One column's way to the sink. Each step raises ValueError for a value that it refuses."""

    index: int
    target: Column
    steps: list[Step]
    truncation: Truncation
    is_text: bool
    """Whether the value was a string before it was written as one."""

    def run(self, values: pa.Array) -> pa.Array:
        # A run that was refused has left the count of another batch.
        self.truncation.take_count()
        for step in self.steps:
            values = step(values)
        return values


def pair_for_file(job: Job, part: Part, names: list[str] | None) -> list[Pair]:
    """In the order of `names`, the columns that a structure or an earlier part gave the file."""
    is_stated = bool(job.plan.sink.structure)
    is_settled = names == part.names or job.plan.settings.translator.pairs
    if not names or (is_settled and not is_stated):
        return pair_part(job, part, None, [])
    by_name = {pair.sink: pair for pair in pair_part(job, part, names, [names] * is_stated)}
    if missing := [name for name in names if name not in by_name]:
        raise Failure(
            "UserErrorInvalidColumnMapping",
            f"{part.label}: it has {listing(part.names)}, which leaves nothing for the sink's "
            f"{listing(missing)}.",
        )
    return [by_name[name] for name in names]


def pair_part(
    job: Job, part: Part, sink: Sequence[str] | None, positions: Sequence[Sequence[str]]
) -> list[Pair]:
    mappings, declared = job.plan.settings.translator.pairs, job.plan.source.declared_names
    if part.text and len(declared or sink or ()) != 1:
        part.text.refuse_one_wide_column()
    try:
        return pair_columns(part.names, sink, mappings, positions=positions)
    except MappingFault as fault:
        expected = [each.source.name for each in mappings if each.source.name] or declared
        advice = _advice(part, expected or sink or ())
        taken = Names(sink or part.borrowed)
        lenders = (at for name, at in part.borrowed.items() if not taken.fitting(name))
        label = next(lenders, part.label)
        raise Failure(fault.code, f"{label}: {fault.message}{advice}") from None


def _advice(part: Part, expected: Sequence[str]) -> str:
    if not part.text:
        return ""
    if part.names[0] != "Prop_0":
        return part.text.advice(expected)
    if any(map(Names(expected).fitting, part.text.first_row)):
        return " The first row looks like a header: set 'firstRowAsHeader' to true."
    return part.text.advice(expected) or " With no header, map the columns by 'ordinal'."


def hints_for(job: Job, part: Part, pair: Pair) -> tuple[list[ColumnHints], list[ColumnHints]]:
    """What the mapping, and then a structure, says of a column: in the source, and in the sink."""
    reading: list[ColumnHints] = [pair.mapping.source] if pair.mapping else []
    reading += part.structure[pair.source : pair.source + 1]
    writing: list[ColumnHints] = [pair.mapping.sink] if pair.mapping else []
    writing += [each for each in job.plan.sink.structure if fold(each.name) == fold(pair.sink)]
    return reading, writing


def route(job: Job, part: Part, pair: Pair, table_column: Column | None) -> Route:
    """With no `table_column`, the sink is text."""
    source = part.columns[pair.source]
    target = table_column or Column(pair.sink)
    reading, writing = hints_for(job, part, pair)
    is_loose_text = part.is_loose and source.type is LogicalType.STRING and not source.native_type
    # A table knows its own types. Declared ones count only for text.
    declared = [
        _declared(reading) if part.text or is_loose_text else None,
        None if table_column else _declared(writing),
    ]
    stops = [source]
    for kind in declared:
        # A detour within one family could only lose digits, as a decimal would by way of Double.
        is_detour = any(kind in each and target.type in each for each in (NUMBERS, MOMENTS))
        if kind and kind not in (stops[-1].type, LogicalType.STRING) and not is_detour:
            stops.append(Column(source.name, kind))
    is_text = stops[-1].type is LogicalType.STRING
    if part.is_loose and not can_convert(source.type, (*stops, target)[1].type):
        # Its type is only that of this batch's values, so each is judged as it is spelled.
        stops.insert(1, Column(source.name))
    # With one conversion, a format on either side can only mean that one.
    both_ways = len(stops) > 1 and source.type is target.type is LogicalType.STRING

    truncation = Truncation(job.plan.settings.translator.conversion.allow_truncation)
    steps: list[Step] = []
    for start, end in pairwise([*stops, target]):
        if not can_convert(start.type, end.type):
            raise Failure(
                "TypeConversionNotSupported",
                f"{part.label}: the column '{source.name}' is {start.type}, which cannot become "
                f"{_type_name(end)} for the sink's column '{target.name}'.",
            )
        if start.type is LogicalType.STRING:
            shared = not both_ways or not _declared(reading)
            hints = reading + (writing if shared else [])
            spelled_as = declared[0] if declared[0] in MOMENTS and start is source else None
            notation = _reading(job, hints, spelled_as or end.type)
        else:
            notation = _writing(job, writing + ([] if both_ways else reading), start.type)
            is_cell = part.is_loose and start is source and start.type in MOMENTS
            if is_cell and end.type is LogicalType.STRING and not notation.format:
                steps.append(partial(to_text, source))
                continue
        steps.append(
            partial(convert, source=start, target=end, notation=notation, truncation=truncation)
        )
    steps.append(partial(check_fits, column=target))
    return Route(pair.source, target, steps, truncation, is_text)


def _declared(hints: list[ColumnHints]) -> LogicalType | None:
    return next((each.type for each in hints if each.type), None)


def _stated(
    job: Job, hints: list[ColumnHints], kind: LogicalType
) -> tuple[str | None, Culture | None]:
    conversion = job.plan.settings.translator.conversion
    return (
        next((each.format for each in hints if each.format), conversion.format_of(kind)),
        next((each.culture for each in hints if each.culture), conversion.culture),
    )


def _reading(job: Job, hints: list[ColumnHints], kind: LogicalType) -> Notation:
    pattern, culture = _stated(job, hints, kind)
    if not culture and (name := job.context.culture):
        if name.casefold() not in CULTURES:
            known = ", ".join(sorted(each.name for each in CULTURES.values()))
            raise Failure(
                "UserErrorInvalidCulture",
                f"The 'culture' in headrace.toml is '{name}', which is not one of {known}.",
            )
        culture = CULTURES[name.casefold()]
    source = job.plan.source
    is_delimited = isinstance(source, Files) and not source.format
    nulls = job.plan.read_dialect(cast(Files, source)).nulls if is_delimited else ()
    spans = job.plan.settings.translator.conversion.time_span_format
    return Notation(pattern, culture, nulls=nulls, span_format=spans)


def _writing(job: Job, hints: list[ColumnHints], kind: LogicalType) -> Notation:
    pattern, culture = _stated(job, hints, kind)
    if not pattern and kind in (LogicalType.DATE, LogicalType.DATE_TIME):
        pattern = job.plan.settings.sink.date_time_format
    stated = job.plan.settings.translator.conversion
    return Notation(
        pattern, culture, stated.booleans_as_numbers, span_format=stated.time_span_format
    )


def transform(job: Job, part: Part, routes: Sequence[Route]) -> Iterator[list[pa.Array]]:
    for chunk in part.chunks:
        arrays, refusing = [], []
        for each in routes:
            try:
                arrays.append(each.run(chunk.batch.column(each.index)))
            except ValueError:
                if not job.plan.settings.skip_rows:
                    raise _first_refusal(part, chunk, each) from None
                refusing.append(each)
        if refusing:
            kept = _without_refused(job, part, chunk, refusing)
            if not len(kept):
                continue
            arrays = [each.run(kept.column(each.index)) for each in routes]
        for each in routes:
            if count := each.truncation.take_count():
                job.progress.truncated[each.target.name] += count
        yield arrays


def _without_refused(job: Job, part: Part, chunk: Chunk, routes: list[Route]) -> pa.RecordBatch:
    """Each row that is left out is logged once, for the first column that refuses it."""
    refused: dict[int, tuple[Route, ValueError]] = {}
    for each in reversed(routes):
        found = all_refused(each.run, chunk.batch.column(each.index), job.context.cancel)
        refused |= {index: (each, error) for index, error in found.items()}
    indexes = sorted(refused)
    rows = chunk.batch.take(pa.array(indexes, pa.int64()))
    texts = [to_text(column, rows.column(at)).to_pylist() for at, column in enumerate(part.columns)]
    for index, *values in zip(indexes, *texts, strict=True):
        failed, error = refused[index]
        locate = chunk.locate if job.log.wants_reasons else chunk.locate_quickly or chunk.locate
        job.log.skip_row(values, _refusal(part, locate(index), failed, values[failed.index], error))
    return chunk.batch.filter(pa.array([at not in refused for at in range(len(chunk.batch))]))


def _first_refusal(part: Part, chunk: Chunk, failed: Route) -> Failure:
    values = chunk.batch.column(failed.index)
    index, error = first_refused(failed.run, values)
    text = to_text(part.columns[failed.index], values[index : index + 1])[0].as_py()
    return _refusal(part, chunk.locate(index), failed, text, error)


def _refusal(part: Part, place: str, failed: Route, text: str | None, error: ValueError) -> Failure:
    source, target = part.columns[failed.index], failed.target
    advice = ""
    if text and part.text and text in part.text.first_row and fold(text) == fold(target.name):
        advice = " If this row is a header, set 'firstRowAsHeader' to true and keep it first."
    elif text is not None and part.text and fold(text) in _OFTEN_NULL:
        advice = " If that means null, set the source dataset's 'nullValue' to it."
    sink = f"'{target.name}' ({_type_name(target)})" if target.native_type else f"'{target.name}'"
    return Failure(
        error.code if isinstance(error, DoesNotFit) else "TypeConversionFailure",
        f"{place}, column '{source.name}': {shown(text)} cannot go into the sink's column "
        f"{sink}, because {error}.{advice}",
    )


def _type_name(column: Column) -> str:
    return column.native_type or column.type
