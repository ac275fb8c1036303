"""Arrays, maps and structures. Arrays start at 1."""

from dataclasses import replace

from sqlglot import exp

from runner.dataflows import sql, types
from runner.dataflows.casts import convert, unify
from runner.dataflows.functions.base import MANY, function, name_of
from runner.dataflows.scope import Call, convert_any, member, structure
from runner.dataflows.sql import Sql, Value, cast, fill
from runner.dataflows.syntax import Term
from runner.dataflows.types import ANY, BOOLEAN, INTEGER, Type, array

DISTINCT = "list_filter($1, LAMBDA one, place: list_position($1, one) = place)"


def array_of(values: list[Value], call: Call) -> Value:
    same = [convert_any(each) for each in unify(values, call.at)]
    kind = array(same[0].type if same else types.STRING)
    return cast(sql.call("list_value", *same), kind)


@function("array", 0, MANY)
def _array(call: Call) -> Value:
    return array_of(call.values(), call)


@function("@", 1, MANY)
def _structure(call: Call) -> Value:
    members = {}
    for part in call.term.parts:
        name, value = part.parts if part.kind == "assignment" else (part, part)
        if name.kind not in ("column", "member"):
            raise part.at.lacks("a pattern or a computed name in a structure")
        members[name.name] = call.scope.value(value)
    return structure(members)


@function("associate", 0, MANY)
def _associate(call: Call) -> Value:
    if len(call) % 2:
        raise call.at.error("Each key of a map needs a value.")
    values = call.values()
    return _map(array_of(values[::2], call), array_of(values[1::2], call))


@function("keyValues", 2)
def _key_values(call: Call) -> Value:
    return _map(call.array(0), call.array(1))


def _map(keys: Value, values: Value) -> Value:
    return Value(sql.call("map", keys, values), types.mapping(keys.type.item, values.type.item))


@function("keys values", 1)
def _of_map(call: Call) -> Value:
    value, name = call.value(0), name_of(call)
    if value.type.kind != "map":
        if value.type == ANY:
            return value
        raise call.at.error(f"{name}() needs a map, not {value.type}.")
    return Value(sql.call(f"map_{name}", value), array(value.type.parts[name == "values"]))


@function("at", 2)
def _at(call: Call) -> Value:
    holder = call.value(0)
    if holder.type.kind == "structure":
        return member(holder, call.constant(1, types.STRING), call.at)
    if holder.type.kind == "map":
        key = call.value(1, holder.type.parts[0])
        return Value(sql.call("map_extract_value", holder, key), holder.type.item)
    holder = holder if holder.type.kind == "array" else call.array(0)
    template = "list_extract($1, CASE WHEN $2 > 0 THEN $2 END)"
    return Value(fill(template, holder, call.value(1, INTEGER)), holder.type.item)


@function("size", 1)
def _size(call: Call) -> Value:
    value = call.value(0)
    is_map = value.type.kind == "map"
    return cast(
        sql.call("cardinality", value) if is_map else sql.call("len", call.array(0)), INTEGER
    )


@function("slice", 2, 3)
def _slice(call: Call) -> Value:
    items = call.array(0)
    start = fill(
        "CASE WHEN $2 < 0 THEN len($1) + $2 + 1 ELSE $2 END", items, call.value(1, INTEGER)
    )
    size = call.value(2, INTEGER) if len(call) > 2 else 2**31
    template = """CASE WHEN $2 < 1 OR $3 < 1 THEN list_slice($1, 1, 0)
        ELSE list_slice($1, $2, $2 + $3 - 1) END"""
    return Value(fill(template, items, start, size), items.type)


@function("in", 2)
def _in(call: Call) -> Value:
    items, wanted = call.array(0), call.value(1)
    _, wanted = unify([sql.null(items.type.item), wanted], call.at, to_compare=True)
    items = convert(items, array(wanted.type), call.at)
    return Value(sql.call("list_contains", items, wanted), BOOLEAN)


@function("distinct", 1)
def _distinct(call: Call) -> Value:
    items = call.array(0)
    return Value(fill(DISTINCT, items), items.type)


@function("union intersect except", 2)
def _of_sets(call: Call) -> Value:
    left, right = unify([call.array(0), call.array(1)], call.at)
    template = {
        "union": "$1 || $2",
        "intersect": "list_filter($1, LAMBDA own: list_position($2, own) IS NOT NULL)",
        "except": "list_filter($1, LAMBDA own: list_position($2, own) IS NULL)",
    }[name_of(call)]
    return Value(fill(DISTINCT, fill(template, left, right)), left.type)


@function("flatten", 1, 2)
def _flatten(call: Call) -> Value:
    items, is_deep = call.array(0), call.constant(1, BOOLEAN, False)
    while items.type.item.kind == "array":
        items = Value(sql.call("flatten", items), items.type.item)
        if not is_deep:
            break
    return items


def _body(call: Call, index: int, kind: Type = ANY, /, **variables: Type) -> tuple[Sql, Type]:
    """An argument as a lambda over those variables, and the type that it gives."""
    names = {key: call.scope.shared.database.new_name("v") for key in variables}
    bound = {f"#{key}": Value(exp.var(names[key]), own) for key, own in variables.items()}
    if "index" in names:
        bound["#index"] = cast(bound["#index"], INTEGER)
    # A body inside another has both: #item_1 is the outer one, and #item_2 its own.
    depth = 1 + sum(each.startswith("#item_") for each in call.scope.variables)
    bound |= {f"{key}_{depth}": value for key, value in bound.items()}
    result = Call(call.scope.binding(bound), call.term).value(index, kind)
    if result.sql.find(exp.Subquery):
        raise call.at.lacks(f"a cache sink within {name_of(call)}()", "Derive a column first.")
    result = convert_any(result)
    return sql.lambda_(result, *names.values()), result.type


def _kept(call: Call) -> Value:
    items = call.array(0)
    test, _ = _body(call, 1, BOOLEAN, item=items.type.item, index=INTEGER)
    return Value(sql.call("list_filter", items, test), items.type)


function("filter", 2)(_kept)


@function("find", 2)
def _find(call: Call) -> Value:
    kept = _kept(call)
    return Value(sql.call("list_extract", kept, 1), kept.type.item)


@function("contains", 2)
def _contains(call: Call) -> Value:
    return Value(fill("len($1) > 0", _kept(call)), BOOLEAN)


@function("map mapIndex", 2)
def _transform(call: Call) -> Value:
    items = call.array(0)
    body, kind = _body(call, 1, item=items.type.item, index=INTEGER)
    return Value(sql.call("list_transform", items, body), array(kind))


@function("mapIf", 3)
def _transform_some(call: Call) -> Value:
    """Each item gives a list of one or none, so that `#index` stays its place in the input."""
    items, (_, test, value) = call.array(0), call.term.parts
    chosen = Term("call", call.at, "iif", (test, Term("call", call.at, "array", (value,))))
    own = Call(call.scope, replace(call.term, parts=(chosen,)))
    body, kind = _body(own, 0, item=items.type.item, index=INTEGER)
    return Value(sql.call("flatten", sql.call("list_transform", items, body)), kind)


@function("mapAssociation reassociate", 2)
def _transform_map(call: Call) -> Value:
    holder = call.value(0)
    if holder.type.kind != "map":
        if holder.type == ANY:
            return holder
        raise call.at.error(f"{name_of(call)}() needs a map, not {holder.type}.")
    entry = call.scope.shared.database.new_name("v")
    bound = {
        f"#{name}": Value(sql.call("struct_extract", exp.var(entry), name), kind)
        for name, kind in zip(("key", "value"), holder.type.parts, strict=True)
    }
    new = convert_any(Call(call.scope.binding(bound), call.term).value(1))
    each = sql.call("list_transform", sql.call("map_entries", holder), sql.lambda_(new, entry))
    values = Value(each, array(new.type))
    if name_of(call) == "mapAssociation":
        return values
    return _map(Value(sql.call("map_keys", holder), array(holder.type.parts[0])), values)


@function("mapLoop", 2)
def _loop(call: Call) -> Value:
    body, kind = _body(call, 1, index=INTEGER)
    numbers = sql.call("generate_series", 1, call.value(0, INTEGER))
    return Value(sql.call("list_transform", numbers, body), array(kind))


@function("reduce", 4)
def _reduce(call: Call) -> Value:
    items, start = call.array(0), call.value(1)
    _, kind = _body(call, 2, acc=start.type, item=items.type.item)
    start = convert(start, kind, call.at)
    step, _ = _body(call, 2, kind, acc=kind, item=items.type.item)
    finish, result = _body(call, 3, result=kind)
    return Value(sql.let(sql.call("list_reduce", items, step, start), finish), result)


@function("sort", 1, 2)
def _sort(call: Call) -> Value:
    items = call.array(0)
    if len(call) == 1 or _is_plain_comparison(call.term.parts[1]):
        return Value(sql.call("list_sort", items, "ASC", "NULLS LAST"), items.type)
    # Each item's place is the count of those that come before it.
    names = [call.scope.shared.database.new_name("v") for _ in range(2)]
    one, other = (Value(exp.var(name), items.type.item) for name in names)
    scope = call.scope.binding({"#item1": one, "#item2": other})
    is_after = sql.lambda_(fill("$1 > 0", Call(scope, call.term).number(1)), names[1])
    place = sql.call("len", sql.call("list_filter", items, is_after))
    placed = sql.lambda_(
        sql.struct({"place": place, "at": exp.var("at_"), "item": one}), names[0], "at_"
    )
    template = (
        "list_transform(list_sort(list_transform($1, $2)), LAMBDA own: struct_extract(own, 'item'))"
    )
    return Value(fill(template, items, placed), items.type)


def _is_plain_comparison(term: Term) -> bool:
    return term.calls("compare") and [each.name for each in term.parts] == ["#item1", "#item2"]
