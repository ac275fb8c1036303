"""Functions over many rows, for the aggregate, pivot and window steps."""

from dataclasses import replace

from sqlglot import exp

from runner.dataflows import sql, types
from runner.dataflows.casts import convert, unify
from runner.dataflows.functions.arrays import DISTINCT
from runner.dataflows.functions.base import MANY, function, name_of
from runner.dataflows.functions.numbers import divided
from runner.dataflows.scope import Call, Window, convert_any, ordered
from runner.dataflows.sql import Argument, Sql, Value, cast, fill
from runner.dataflows.streams import over
from runner.dataflows.types import BOOLEAN, DOUBLE, INTEGER, LONG

ONLY_ROWS = " only"
"""A variable that a pivot binds: which of the group's rows count."""
_SPREADS = {
    "stddev": "stddev_samp",
    "stddevSample": "stddev_samp",
    "stddevPopulation": "stddev_pop",
    "variance": "var_samp",
    "varianceSample": "var_samp",
    "variancePopulation": "var_pop",
}
_OF_ONE = ("sum", "sumDistinct", "avg", "mean", "min", "max", *_SPREADS)


class _Rows:
    """The rows that one call takes. `inner` gives its arguments, less an `…If`'s condition."""

    def __init__(self, call: Call) -> None:
        if not (call.scope.may_aggregate or call.scope.window):
            raise call.at.error(
                f"{name_of(call)}() belongs in an aggregate, pivot or window step, and not "
                "inside another aggregate."
            )
        self._scope, self.name = call.scope, name_of(call).removesuffix("If")
        self.inner = Call(replace(call.scope, may_aggregate=False, window=None), call.term)
        self._tests: list[Argument] = list(filter(None, [call.scope.variables.get(ONLY_ROWS)]))
        if name_of(call).endswith("If"):
            self._tests.append(self.inner.value(0, BOOLEAN))
            self.inner = replace(self.inner, term=replace(call.term, parts=call.term.parts[1:]))

    def apply(self, name: str, argument: Sql, *tests: Sql, in_order: bool = False) -> Sql:
        if in_order and not self._scope.window:
            argument = ordered(argument, self._scope.stream.order)
        result = sql.call(name, argument)
        if conditions := [*self._tests, *tests]:
            result = exp.Filter(this=result, expression=exp.Where(this=sql.all_of(conditions)))
        return self.framed(result)

    def framed(self, result: Sql) -> Sql:
        if window := self._scope.window:
            ties = self._scope.stream.order if window.frame else ()
            result = over(result, window.partition, (*window.keys, *ties), window.frame)
        result.meta["is_aggregate"] = True
        return result


def _once(*values: Value) -> Sql:
    return exp.Distinct(
        expressions=[sql.call("row", *values) if values[1:] else sql.tree(values[0])]
    )


@function(" ".join(_OF_ONE), 1)
@function(" ".join(f"{name}If" for name in _OF_ONE), 2)
def _of_one(call: Call) -> Value:
    rows = _Rows(call)
    if rows.name in ("min", "max"):
        value = rows.inner.value(0)
        return Value(rows.apply(rows.name, value.sql), value.type)
    value = rows.inner.number(0)
    kind = value.type
    if rows.name in _SPREADS:
        return Value(rows.apply(_SPREADS[rows.name], convert(value, DOUBLE, call.at).sql), DOUBLE)
    is_sum = rows.name.startswith("sum")
    if kind.kind != "decimal" and not is_sum:
        return cast(rows.apply("avg", value.sql), DOUBLE)
    total = rows.apply("sum", _once(value) if rows.name == "sumDistinct" else value.sql)
    if kind.kind != "decimal":
        return cast(total, LONG if kind.is_whole else DOUBLE)
    exact = cast(total, types.decimal(min(kind.precision + 10, 38), kind.scale))
    if is_sum:
        return exact
    count = cast(rows.apply("count", value.sql), types.decimal(20, 0))
    return divided(
        exact, count, types.decimal(min(kind.precision + 4, 38), min(kind.scale + 4, 38))
    )


@function("count countAll", 0, MANY)
@function("countIf", 1, 2)
@function("countDistinct countAllDistinct", 1, MANY)
@function("approxDistinctCount", 1, 2)
def _count(call: Call) -> Value:
    rows = _Rows(call)
    values = rows.inner.values()[: 1 if rows.name.startswith("approx") else None]
    values = [item for each in values for item in each.items or [each]]
    tests = [] if "All" in rows.name else [fill("$1 IS NOT NULL", each) for each in values]
    counted = _once(*values, *values[:1]) if "Distinct" in rows.name else sql.literal(1)
    return Value(rows.apply("count", counted, *tests), LONG)


@function("first last", 1, 2)
def _end(call: Call) -> Value:
    rows = _Rows(call)
    value = rows.inner.value(0)
    skips_nulls = rows.inner.constant(1, BOOLEAN, False)
    if call.scope.window and skips_nulls:
        own = (exp.FirstValue if rows.name == "first" else exp.LastValue)(this=sql.tree(value))
        return Value(rows.framed(exp.IgnoreNulls(this=own)), value.type)
    tests = [fill("$1 IS NOT NULL", value)] * skips_nulls
    return Value(rows.apply(rows.name, value.sql, *tests, in_order=True), value.type)


@function("collect collectUnique", 1)
def _collect(call: Call) -> Value:
    rows = _Rows(call)
    value = convert_any(rows.inner.value(0))
    kind = types.array(value.type)
    items = fill(
        "ifnull($1, $2)",
        rows.apply("list", value.sql, in_order=True),
        cast(sql.call("list_value"), kind),
    )
    if rows.name == "collectUnique":
        items = fill(DISTINCT, items)
    return Value(items, kind)


def _window(call: Call) -> Window:
    if call.scope.window is None:
        raise call.at.error(f"{name_of(call)}() belongs in a window step.")
    return call.scope.window


@function("rank denseRank cumeDist", 0)
def _rank(call: Call) -> Value:
    window, name = _window(call), name_of(call)
    own = {"rank": "rank", "denseRank": "dense_rank", "cumeDist": "cume_dist"}[name]
    return cast(
        over(sql.call(own), window.partition, window.keys),
        DOUBLE if name == "cumeDist" else INTEGER,
    )


def _numbered(call: Call, result: Sql) -> Sql:
    """Rows that tie stay in the stream's order."""
    window = _window(call)
    return over(result, window.partition, (*window.keys, *call.scope.stream.order))


@function("rowNumber", 0)
def _row_number(call: Call) -> Value:
    return cast(_numbered(call, sql.call("row_number")), INTEGER)


@function("nTile", 0, 1)
def _tile(call: Call) -> Value:
    return cast(_numbered(call, sql.call("ntile", call.constant(0, INTEGER, 1))), INTEGER)


@function("lag lead", 1, 3)
def _neighbour(call: Call) -> Value:
    inner = Call(replace(call.scope, window=None), call.term)
    value, default = unify(
        [inner.value(0), inner.value(2) if len(call) > 2 else sql.null()], call.at
    )
    result = sql.call(name_of(call), value, inner.constant(1, INTEGER, 1), default)
    return Value(_numbered(call, result), value.type)
