"""Lines a source's parts up under one set of columns, in the types that the script declares."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from runner.copy.mapping import fold, listing
from runner.dataflows import types
from runner.dataflows.casts import convert
from runner.dataflows.ends.documents import merged
from runner.dataflows.ends.fitting import Fitter
from runner.dataflows.ends.parts import Part
from runner.dataflows.ends.values import stored_as
from runner.dataflows.sql import Value, call, fill
from runner.dataflows.streams import Field, Key, Stream
from runner.dataflows.types import ANY, STRING, Type
from runner.dataflows.usage import handles_errors
from runner.dataflows.work import Work
from runner.formats.base import Chunk
from runner.rows.arrays import first_refused
from runner.rows.repeats import first_repeat

_LONGEST_VALUE_SHOWN = 80
_WHOLE = r"0|-?[1-9]\d*"
_GUESSES = {
    # Only what reads back as it was written: 007 stays text.
    types.INTEGER: _WHOLE,
    types.LONG: _WHOLE,
    types.DOUBLE: r"-?(0|[1-9]\d*)(\.\d+)?",
    types.BOOLEAN: "(?i)true|false",
    types.DATE: r"\d{4}-\d\d-\d\d",
    types.TIMESTAMP: r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,3})?",
}


@dataclass(frozen=True)
class _Slot:
    name: str
    type: Type
    is_drifted: bool


class Feed:
    """DuckDB reads it through Arrow's stream interface, as often as it asks."""

    def __init__(self, work: Work, parts: list[Part], limit: int | None) -> None:
        self._work, self._limit, self._fitter = work, limit, Fitter(work)
        self._parts = [self._named(each) for each in parts]
        self._marks_errors = handles_errors(work)
        self._slots = self._all_slots()
        columns = [(f"s{at}", stored_as(each.type)) for at, each in enumerate(self._slots)]
        self._schema = pa.schema([*columns, ("place", pa.int64()), ("misfit", pa.bool_())])
        self.rows_read = self.bytes_read = 0
        self._is_read = False
        self._scans: list[Generator[pa.RecordBatch, None, None]] = []
        work.database.cleanup.callback(self._close)

    def _named(self, part: Part) -> Part:
        """With no header, the declared columns are the first ones."""
        if not part.is_positional:
            return part
        added = set(map(fold, part.added))
        names = [each.name for each in self._work.declared() if fold(each.name) not in added]
        names += [f"Column_{at + 1}" for at in range(len(names), len(part.columns))]
        return replace(
            part, columns=[(n, t) for n, (_, t) in zip(names, part.columns, strict=False)]
        )

    def _all_slots(self) -> list[_Slot]:
        work = self._work
        declared = {fold(c.name): _Slot(c.name, c.type, False) for c in work.declared()}
        found: dict[str, _Slot] = {}
        for part in self._parts:
            keys = [fold(name) for name, _ in part.columns]
            if twice := first_repeat(keys):
                raise work.at.failure(f"{part.label}: several columns are named '{keys[twice]}'.")
            had = {*keys, *map(fold, part.added)}
            if missing := [each.name for key, each in declared.items() if key not in had]:
                present = listing([name for name, _ in part.columns])
                message = f"{part.label} has no {listing(missing)}, but {present}."
                if work.flag("validateSchema") or len(missing) == len(declared) > 1:
                    raise work.at.failure(message, "DF-Executor-ColumnNotFound")
                work.shared.warn(work.at, f"{message} What it lacks is null.")
            for name, kind in [*part.columns, *((name, STRING) for name in part.added)]:
                old = found.get(fold(name), _Slot(name, ANY, True))
                found[fold(name)] = replace(old, type=merged(old.type, kind, is_unread=True))
        for key, slot in declared.items():
            if slot.type == ANY:
                declared[key] = replace(slot, type=found[key].type if key in found else STRING)
        drifts = work.takes_drift
        own = fold(work.text("rowUrlColumn"))
        others = [s for key, s in found.items() if key not in declared and (drifts or key == own)]
        return [*declared.values(), *others]

    def stream(self) -> Stream:
        work = self._work
        fields = tuple(
            Field.new(
                s.name,
                Value(exp.column(f"s{at}"), s.type.plain()),
                work.step.name,
                is_drifted=s.is_drifted,
            )
            for at, s in enumerate(self._slots)
        )
        weight = sum(each.size for each in self._parts)
        table = work.database.register(self)
        stream = Stream(table, fields, (Key(exp.column("place")),), is_in_order=True, weight=weight)
        if self._marks_errors:
            stream = stream.with_errors([(exp.column("misfit"), work.step.name)])
        stream = stream.saved(work.database, work.at)
        return self._inferred(stream) if work.flag("inferDriftedColumnTypes") else stream

    def _inferred(self, stream: Stream) -> Stream:
        work, changed = self._work, []
        stream = stream.kept(work.database, work.at)
        for field in stream.fields:
            if not (field.is_drifted and field.value.type == STRING):
                continue
            template = """regexp_full_match($1, $2) AND $3 IS NOT NULL
                AND (typeof($3) <> 'DOUBLE' OR length($1) <= 15 OR CAST($3 AS TEXT) = $1)"""
            tries = [convert(field.value, kind, work.at) for kind in _GUESSES]
            tests = [fill(template, field.value, _GUESSES[each.type], each) for each in tries]
            present = fill("$1 IS NOT NULL", field.value)
            [fits] = work.database.rows(
                stream.select(*(call("bool_and", each) for each in tests)).where(present), work.at
            )
            if True in fits:
                changed.append(replace(field, value=tries[fits.index(True)]))
        return stream.with_fields(changed).saved(work.database, work.at)

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        self._scans.append(self._guarded())
        return pa.RecordBatchReader.from_batches(self._schema, self._scans[-1]).__arrow_c_stream__()

    def finish(self) -> None:
        """Read what DuckDB had no need of, so that every row is counted and checked."""
        self._close()
        if not self._is_read:
            for _ in self._batches():
                pass

    def _close(self) -> None:
        while self._scans:
            self._scans.pop().close()

    def _guarded(self) -> Generator[pa.RecordBatch, None, None]:
        try:
            yield from self._batches()
        except Exception as error:
            self._work.database.fault = error
            raise

    def _batches(self) -> Iterator[pa.RecordBatch]:
        count = self._fitter.cut = 0
        for part in self._parts:
            if count == self._limit:
                break
            with closing(part.read()) as chunks:
                for chunk in chunks:
                    self._work.database.cancel.check()
                    if self._limit is not None:
                        chunk = replace(chunk, batch=chunk.batch.slice(0, self._limit - count))
                    if size := len(chunk.batch):
                        batch = self._batch(part, chunk, count)
                        count += size
                        self.rows_read = max(self.rows_read, count)
                        self.bytes_read += batch.nbytes
                        yield batch
                    if count == self._limit:
                        break
        self._work.database.cancel.check()
        if (cut := self._fitter.cut) and not self._is_read:
            message = f"A timestamp keeps microseconds, so {cut:,} values lost digits."
            self._work.shared.warn(self._work.at, message)
        self._is_read = True

    def _batch(self, part: Part, chunk: Chunk, before: int) -> pa.RecordBatch:
        size = len(chunk.batch)
        given = {
            fold(name): pa.repeat(pa.scalar(v, pa.string()), size) for name, v in part.added.items()
        }
        given |= {fold(name): chunk.batch.column(at) for at, (name, _) in enumerate(part.columns)}
        arrays, failed = [], pa.repeat(False, size)
        for slot in self._slots:
            values = given.get(fold(slot.name), pa.nulls(size))
            fit = partial(self._fitter.fit, kind=slot.type)
            try:
                fitted, misfits = fit(values)
            except ValueError:
                index, error = first_refused(fit, values)
                place = f"{chunk.locate(index)}, column '{slot.name}'"
                message = f"{place} is declared {slot.type}, but {error}."
                raise self._work.at.failure(message) from None
            if misfits is not None:
                if not self._marks_errors:
                    raise self._misfit(slot, chunk, values, pc.index(misfits, True).as_py())
                failed = pc.or_(failed, misfits)
            arrays.append(fitted)
        return pa.record_batch(
            [*arrays, pa.arange(before, before + size), failed], schema=self._schema
        )

    def _misfit(self, slot: _Slot, chunk: Chunk, values: pa.Array, index: int) -> Exception:
        shown = str(values[index].as_py())[:_LONGEST_VALUE_SHOWN]
        spelled = f" '{slot.type.format}'" if slot.type.format else ""
        return self._work.at.failure(
            f"{chunk.locate(index)}, column '{slot.name}': '{shown}' does not fit "
            f"{slot.type}{spelled}. Declare another type or format, or route "
            "such rows with isError()."
        )
