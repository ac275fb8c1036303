"""Writes a table: its scripts and all its changes take effect together, or not at all."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from runner.copy.conversion.convert import MOMENTS, can_convert, check_fits, convert
from runner.copy.conversion.rules import Notation, Truncation
from runner.copy.datasets.base import Table
from runner.copy.mapping import MappingFault, Names
from runner.dataflows.casts import to_text
from runner.dataflows.ends.sinks import Delivery, named_fields
from runner.dataflows.ends.values import column_for, to_logical
from runner.dataflows.sql import fill
from runner.dataflows.streams import Field
from runner.dataflows.work import Work
from runner.errors import Failure
from runner.rows.arrays import first_refused
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column, Rows
from runner.rows.columns import LogicalType as T
from runner.stores.table_names import quoted_name
from runner.stores.tables import Load, NoSuchTable, TableName, TableStore, UniqueKey

_FRACTIONS = (T.DECIMAL, T.SINGLE, T.DOUBLE)


def _script(work: Work, store: TableStore, name: TableName) -> str | None:
    statements = work.texts("preSQLs")
    if work.flag("recreate") or work.flag("truncate"):
        try:
            store.describe(name)
        except NoSuchTable:
            return "\n;\n".join(statements) or None
        # Elsewhere, TRUNCATE and DROP commit by themselves.
        can_roll_back = store.family in ("tsql", "postgres")
        if work.flag("recreate") and not can_roll_back:
            raise work.at.lacks(f"'recreate' on a {store.family} table", "Use 'truncate'.")
        verb, table = (
            "TRUNCATE TABLE" if can_roll_back else "DELETE FROM",
            quoted_name(name, store.family),
        )
        statements.append(f"{'DROP TABLE' if work.flag('recreate') else verb} {table}")
    return "\n;\n".join(statements) or None


def write_table(delivery: Delivery, table: Table, store: TableStore) -> int:
    work, fields = delivery.work, delivery.stream.fields
    name, counts = table.name(store), delivery.counts
    label = f"{table.label}, table '{name}'"
    keys = named_fields(
        work, delivery.stream, "keys", work.texts("keys") if set(counts) - {"insert"} else []
    )
    if set(counts) - {"insert"} and not keys:
        raise work.at.error("To update, upsert or delete, a sink needs keys.")

    def new_columns() -> list[Column]:
        return [column_for(each.name, each.value.type) for each in fields]

    with store.load(name, _script(work, store, name), new_columns) as load:
        written, rounded = 0, Counter[str]()
        if counts:
            chosen = keys if list(counts) == ["delete"] else list(fields)
            if work.flag("skipKeyWrites") and not keys:
                skipped = set(map(str.casefold, work.texts("keys")))
                chosen = [each for each in chosen if each.name.casefold() not in skipped]
            pairs = _paired(work, label, load, chosen)
            with closing(_values(delivery, [each for each, _ in pairs], keys)) as batches:
                rows = Rows(
                    tuple(c for _, c in pairs), _converted(work, label, pairs, batches, rounded)
                )
                if keys:
                    key = UniqueKey(
                        tuple(c.name for f, c in pairs if any(f.name == k.name for k in keys))
                    )
                    written = _change(work, label, load, rows, key, counts)
                elif (written := load.write(rows)) != counts["insert"]:
                    raise _dropped(work, label, written, counts["insert"])
        is_emptied = work.flag("truncate") or work.flag("recreate")
        has_scripts = work.texts("preSQLs") or work.texts("postSQLs")
        is_repeatable = not has_scripts and (is_emptied or "insert" not in counts)
        delivery.about_to_commit({"receipt": load.receipt(), "repeatable": is_repeatable}, written)
        load.commit()
    for column, count in (+rounded).items():
        work.shared.warn(work.at, f"{count:,} values were rounded to fit '{column}'.")
    return written


def _paired(
    work: Work, label: str, load: Load, fields: Sequence[Field]
) -> list[tuple[Field, Column]]:
    names, pairs = Names(each.name for each in load.columns), {}
    for field in fields:
        try:
            at = names.find(field.name, "sink")
        except MappingFault as fault:
            raise work.at.failure(
                f"{label}: {fault.message}", "DF-Executor-ColumnNotFound"
            ) from None
        column = load.columns[at]
        if column.type is T.STRING:
            field = replace(field, value=to_text(field.value, work.at))
        if not can_convert(column_for("", field.value.type).type, column.type):
            raise work.at.failure(
                f"{label}: '{column.name}' is {column.native_type}, and cannot take "
                f"{field.value.type}."
            )
        pairs[at] = (field, column)
    return [pairs[at] for at in sorted(pairs)]


def _values(
    delivery: Delivery, fields: list[Field], keys: list[Field]
) -> Generator[pa.RecordBatch, None, None]:
    """A value that is never written, such as a deleted row's, need not fit its column.

    All rows are checked and held together, so it gives way to the value of a row that is written.
    """
    counts, policy, names = delivery.counts, delivery.stream.policy, [each.name for each in keys]
    of_keys = "insert" if delivery.work.flag("skipKeyWrites") else None
    unused = [of_keys if each.name in names else "delete" for each in fields]
    columns, spares = [each.value.sql for each in fields], {}
    for own in counts.keys() & unused if len(counts) > 1 else ():
        with closing(delivery.batches(*columns, where=fill("$1 <> $2", policy, own))) as others:
            spares[own] = next(others)
    with closing(delivery.batches(*columns, *[policy.sql] * bool(spares))) as batches:
        for batch in batches:
            arrays = batch.columns[: len(fields)]
            for at, unwritten in enumerate(unused):
                if unwritten in spares:
                    is_unused = pc.equal(batch.columns[-1], unwritten)
                    arrays[at] = pc.if_else(is_unused, spares[unwritten].column(at)[0], arrays[at])
            yield pa.record_batch(arrays, names=[each.name for each in fields])


def _fit(source: Column, target: Column, rounded: Counter[str], values: pa.Array) -> pa.Array:
    """Arithmetic and `currentUTC()` give more digits than a column keeps, so those are rounded."""
    values, is_fraction = to_logical(source, values), source.type in _FRACTIONS
    if is_fraction and target.type is T.DECIMAL and target.scale is not None:
        if source.type is T.DECIMAL:
            values = values.cast(pa.decimal256(76, source.scale or 0))
        nearest = pc.round(values, target.scale, "half_towards_infinity")
        rounded[target.name] += pc.not_equal(nearest, values).true_count
        values = nearest
        if source.type is T.DECIMAL:
            source = replace(source, precision=38, scale=min(source.scale or 0, target.scale))
            values = values.cast(pa.decimal128(38, source.scale))
    may_round = (is_fraction and target.type in _FRACTIONS) or (
        source.type is T.DATE_TIME and target.type in MOMENTS[1:]
    )
    truncation = Truncation(may_round)
    values = convert(values, source, target, Notation(), truncation)
    rounded[target.name] += truncation.take_count()
    return check_fits(values, replace(target, nullable=target.nullable or target.generated))


def _converted(
    work: Work,
    label: str,
    pairs: list[tuple[Field, Column]],
    batches: Iterator[pa.RecordBatch],
    rounded: Counter[str],
) -> Iterator[pa.RecordBatch]:
    schema, before = arrow_schema(column for _, column in pairs), 0
    for batch in batches:
        arrays = []
        for (field, column), values in zip(pairs, batch.columns, strict=True):
            fit = partial(_fit, column_for(field.name, field.value.type), column, rounded)
            try:
                arrays.append(fit(values))
            except ValueError:
                index, error = first_refused(fit, values)
                # Copy's advice names settings that a flow does not have.
                reason = str(error).partition(". ")[0]
                shown = (
                    "null" if (value := values[index].as_py()) is None else f"'{str(value)[:80]}'"
                )
                raise work.at.failure(
                    f"{label}, row {before + index + 1}: {shown} cannot go into '{column.name}' "
                    f"({column.native_type}), because {reason}."
                ) from None
        yield pa.record_batch(arrays, schema=schema)
        before += len(batch)


def _change(
    work: Work, label: str, load: Load, rows: Rows, key: UniqueKey, counts: dict[str, int]
) -> int:
    held, start, written = load.hold(rows), 0, 0
    names = [each.name for each in rows.columns]
    unwritten = key.columns if work.flag("skipKeyWrites") else ()
    for policy, count in counts.items():
        held.take_only(range(start, start + count))
        start += count
        if policy in ("update", "upsert"):
            with closing(held.drop_duplicates([key], against_table=False)) as duplicates:
                for each in duplicates:
                    own = ", ".join(f"{n} = '{each.values[names.index(n)]}'" for n in key.columns)
                    raise _ambiguous(work, label, policy, own)
        if policy == "delete":
            written += held.delete(key)
            continue
        taken = held.update(key) if policy != "insert" else 0
        if policy != "update":
            taken += held.insert_new(key if policy == "upsert" else None, unwritten)
        if taken < count and policy != "update":
            raise _dropped(work, label, taken, count)
        if taken < count:
            work.shared.warn(work.at, f"{count - taken:,} rows to update matched no row.")
        written += taken
    return written


def _dropped(work: Work, label: str, taken: int, count: int) -> Failure:
    return work.at.failure(
        f"{label}: it took {taken:,} of {count:,} rows, so nothing was kept. Look for a trigger "
        "or an index that drops rows."
    )


def _ambiguous(work: Work, label: str, policy: str, key: str) -> Failure:
    return work.at.failure(
        f"{label}: several different rows {policy} the key ({key}). Only one could be kept, so "
        "nothing was written."
    )
