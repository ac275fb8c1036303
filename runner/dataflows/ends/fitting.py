"""Gives a source's values their declared types, and finds those that do not fit."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from runner.dataflows import sql
from runner.dataflows.casts import convert
from runner.dataflows.database import Database
from runner.dataflows.ends.values import stored_as, type_of_arrow
from runner.dataflows.sql import Value
from runner.dataflows.types import MOST_DIGITS, Type
from runner.dataflows.work import Work
from runner.rows.arrays import joined_bytes


class Fitter:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._formats = {kind: work.texts(f"{kind}Formats") for kind in ("date", "timestamp")}
        self.cut = 0
        """How many timestamps in text had digits beyond microseconds."""

    @cached_property
    def _database(self) -> Database:
        """Of its own, because the flow's is in the middle of the query that reads this source."""
        main = self._work.database
        return main.cleanup.enter_context(Database(main.cancel))

    def conversion(self, value: Value, kind: Type) -> Value:
        """Null where the value does not fit. The source's own formats are tried in turn."""
        formats = [kind.format] if kind.format else [*self._formats.get(kind.kind, ()), ""]
        if kind.format and (kind.is_time or kind.is_number) and value.type.kind != "string":
            formats = [""]
        tries = (
            convert(value, replace(kind, format=f), self._work.at, exact=True) for f in formats
        )
        return Value(sql.call("coalesce", *tries), kind.plain())

    def fit(self, values: pa.Array, kind: Type) -> tuple[pa.Array, pa.Array | None]:
        """The values with null for each misfit, and which those are. A nested one raises."""
        target = stored_as(kind)
        if values.type == target or kind.kind == "any":
            return values.cast(target), None
        if values.null_count == len(values):
            return pa.nulls(len(values), target), None
        if kind.parts:
            return self._nested(values, kind), None
        is_text = pa.types.is_string(values.type)
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            if (quick := self._quickly(values, kind, is_text)) is not None:
                return quick, None
        if is_text and kind.kind == "timestamp":
            self.cut += pc.match_substring_regex(values, r":\d\d\.\d{6}0*[1-9]").true_count
        own = self.conversion(Value(exp.column("given"), type_of_arrow(values.type)), kind)
        table = self._database.register(pa.table({"given": values}), "fitted")
        batches = self._database.batches(exp.select(own.sql).from_(table), self._work.at)
        fitted = pa.concat_arrays([each.column(0) for each in batches]).cast(target)
        present = (
            pc.not_equal(pc.utf8_trim_whitespace(values), "") if is_text else values.is_valid()
        )
        misfits = pc.and_(present.fill_null(False), fitted.is_null())
        return fitted, misfits if misfits.true_count else None

    def _quickly(self, values: pa.Array, kind: Type, is_text: bool) -> pa.Array | None:
        """By Arrow's cast, unless that might accept what the flow's own would not."""
        target = stored_as(kind)
        if not is_text:
            is_exact = kind.is_whole and pa.types.is_integer(values.type)
            return values.cast(target) if is_exact else None
        if kind.format or self._formats.get(kind.kind):
            return None
        # Arrow reads 0x10 as a whole number, and lets a decimal wrap around or vanish.
        letters = b"xX" if kind.is_whole else b"eE" if kind.kind == "decimal" else b""
        if letters and any(map(joined_bytes(values).__contains__, letters)):
            return None
        if kind.kind == "decimal":
            longest = pc.max(pc.binary_length(values)).as_py()
            if longest > MOST_DIGITS:
                return None
            if longest + kind.scale > MOST_DIGITS:
                values = values.cast(pa.decimal256(2 * MOST_DIGITS, kind.scale))
        fitted = values.cast(target)
        return None if kind.is_floating and pc.is_inf(fitted).true_count else fitted

    def _whole(self, values: pa.Array, kind: Type) -> pa.Array:
        fitted, misfits = self.fit(values, kind)
        if misfits is not None:
            raise ValueError(f"it holds '{values.filter(misfits)[0].as_py()}', which is not {kind}")
        return fitted

    def _nested(self, values: pa.Array, kind: Type) -> pa.Array:
        own, nulls = type_of_arrow(values.type), values.is_null()
        if own.kind != kind.kind:
            raise ValueError(f"it is {own}")
        if kind.kind == "structure":
            members = dict(zip(map(str.casefold, own.names), values.flatten(), strict=True))
            parts = [
                self._whole(members.get(name.casefold(), pa.nulls(len(values))), part)
                for name, part in kind.members.items()
            ]
            return pa.StructArray.from_arrays(parts, names=kind.names, mask=nulls)
        # A slice keeps the offsets and items of the whole, until it is copied.
        values = pa.concat_arrays([values])
        if kind.kind == "array":
            return pa.ListArray.from_arrays(
                values.offsets, self._whole(values.values, kind.item), mask=nulls
            )
        keys, items = self._whole(values.keys, kind.parts[0]), self._whole(values.items, kind.item)
        return pa.MapArray.from_arrays(values.offsets, keys, items, mask=nulls)
