"""What all sinks share. A sink's rows are worked out and set aside before any sink is written."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
from sqlglot import exp

from factories.definitions.node import JsonObject
from runner.activities.base import WorkContext
from runner.dataflows import sql
from runner.dataflows.ends.options import POLICIES, allowed_policies
from runner.dataflows.scope import convert_any
from runner.dataflows.sql import Sql, fill
from runner.dataflows.streams import POLICY, Field, Key, Stream, over
from runner.dataflows.work import Work


@dataclass(frozen=True)
class Delivery:
    work: Work
    stream: Stream
    """Kept, and in order."""
    context: WorkContext
    about_to_commit: Callable[[JsonObject, int], None]
    """Takes the intent, and the count of rows that the commit will have written."""
    claimed: dict[str, str]
    """The files of its store that this run must keep as they are, each with the reason."""

    def batches(
        self, *columns: Sql, where: Sql | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        query = self.stream.in_order(*columns)
        return self.work.database.batches(query.where(where) if where else query, self.work.at)

    @cached_property
    def count(self) -> int:
        return _count(self.work, self.stream)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of the rows under each policy, in the order in which they come."""
        return _counts_by_policy(self.work, self.stream)


def _count(work: Work, stream: Stream, where: Sql | None = None) -> int:
    return int(work.database.rows(stream.select(sql.call("count", 1)).where(where), work.at)[0][0])


def _counts_by_policy(work: Work, stream: Stream) -> dict[str, int]:
    policy = stream.policy.sql
    query = stream.select(policy, sql.call("count", 1)).group_by(policy.copy())
    found = dict(work.database.rows(query, work.at))
    return {name: found[name] for name in POLICIES if name in found}


def named_fields(work: Work, stream: Stream, option: str, names: list[str]) -> list[Field]:
    found = [stream.named(name) for name in names]
    if [] in found:
        raise work.place_of(option).error(
            f"{option} names '{names[found.index([])]}', which is not written."
        )
    return [each[0] for each in found]


def set_aside(
    work: Work, stream: Stream, *, has_policies: bool, first: tuple[Key, ...] = ()
) -> Stream:
    """The rows as a table, in the order of writing. `first` sorts before all else."""
    database, at = work.database, work.at
    stream = replace(
        stream, fields=tuple(replace(f, value=convert_any(f.value)) for f in stream.fields)
    )
    if work.flag("ignoreAssertFailedRows"):
        stream = _without_errors(work, stream.kept(database, at))
    allowed = allowed_policies(work)
    if has_policies and (POLICY in stream.marks or allowed != ["insert"]):
        stream = _by_policy(work, stream.kept(database, at), allowed)
        first = (Key(sql.call("list_position", sql.call("list_value", *POLICIES), stream.policy)),)
    if first:
        stream = replace(stream, order=(*first, *stream.order), is_in_order=False)
    marks = {name: each for name, each in stream.marks.items() if name in (POLICY, "path")}
    result = replace(stream, order=(), marks=marks, is_in_order=True)
    return result.saved(database, at, stream.in_order(), keep=True)


def _without_errors(work: Work, stream: Stream) -> Stream:
    if count := _count(work, stream, fill("len($1) > 0", stream.errors)):
        work.shared.warn(work.at, f"{count:,} rows were left out, because they failed a check.")
    passed = stream.select().where(fill("len($1) = 0", stream.errors))
    return stream.saved(work.database, work.at, passed)


def _keyless_as_inserts(work: Work, stream: Stream) -> Stream:
    """A null key matches no row, so each such upsert is a new row, even beside an equal one."""
    keys = (each for name in work.texts("keys") for each in stream.named(name))
    has_key = sql.all_of(fill("$1 IS NOT NULL", each.value) for each in keys)
    template = "CASE WHEN $1 = 'upsert' AND NOT $2 THEN 'insert' ELSE $1 END"
    policy = replace(stream.policy, sql=fill(template, stream.policy, has_key))
    return stream.marked(POLICY, policy).saved(work.database, work.at)


def _by_policy(work: Work, stream: Stream, allowed: list[str]) -> Stream:
    is_allowed: Sql = sql.call("list_contains", sql.call("list_value", "", *allowed), stream.policy)
    for policy, count in _counts_by_policy(work, stream).items():
        if policy not in allowed:
            reason = f"because it is not {POLICIES[policy]}"
            work.shared.warn(work.at, f"{count:,} rows to {policy} were left out, {reason}.")
    if "upsert" in allowed:
        stream = stream.saved(work.database, work.at, stream.select().where(is_allowed))
        stream, is_allowed = _keyless_as_inserts(work, stream), exp.true()
    query = stream.select().where(is_allowed)
    if allowed != ["insert"]:
        # Two equal changes to one row are one change. Two that differ are refused later.
        same = [stream.policy.sql, *(each.value.sql for each in stream.fields)]
        place = over(sql.call("row_number"), same, stream.order)
        query = query.qualify(fill("$1 = 'insert' OR $2 = 1", stream.policy, place))
    return replace(stream, is_in_order=False).saved(work.database, work.at, query)
