"""The columns of a table that `autoCreate` makes."""

from collections.abc import Sequence
from dataclasses import replace

from runner.copy.conversion.convert import FAMILIES
from runner.copy.job import Job
from runner.copy.mapping import Pair
from runner.copy.sources import Part
from runner.copy.transform import hints_for, pair_part
from runner.copy.translator import ColumnHints
from runner.errors import Failure
from runner.rows.columns import Column, LogicalType
from runner.stores.tables import TableStore


def new_columns(job: Job, part: Part, store: TableStore) -> list[Column]:
    names = [column.name for column in job.plan.sink.structure] or None
    pairs = pair_part(job, part, names, [names] if names else [])
    if unnamed := [pair for pair in pairs if not pair.sink]:
        raise Failure(
            "UserErrorInvalidColumnName",
            f"{part.label}: column {unnamed[0].source + 1} has no name, so no table can be made "
            "for it. Give it one with AS.",
        )
    source = job.source_store
    is_alike = isinstance(source, TableStore) and source.family == store.family
    found = {pair.sink: _column(job, part, pair, is_alike) for pair in pairs}
    listed = {
        each.name: _declared(each.name, [each]) or Column(each.name)
        for each in job.plan.sink.structure
    }
    return list((listed | found).values())


def _column(job: Job, part: Part, pair: Pair, is_alike: bool) -> Column:
    source = part.columns[pair.source]
    reading, writing = hints_for(job, part, pair)
    is_untyped = bool(part.text) or part.is_loose
    declared = _declared(pair.sink, writing + reading if is_untyped else writing)
    # Within a family, the source's own type says more than ADF's name for it.
    if declared and (is_untyped or not _are_akin(declared.type, source.type)):
        return declared
    return replace(source, name=pair.sink, native_type=source.native_type if is_alike else "")


def _declared(name: str, hints: Sequence[ColumnHints]) -> Column | None:
    for each in hints:
        if each.type is LogicalType.DECIMAL and each.is_sized:
            return Column(name, each.type, precision=each.precision, scale=each.scale or 0)
        if each.type:
            return Column(name, each.type)
    return None


def _are_akin(one: LogicalType, other: LogicalType) -> bool:
    return one is other or any(one in family and other in family for family in FAMILIES)
