"""Steps that look at many rows at once."""

import re
from dataclasses import replace

from sqlglot import exp

from runner.dataflows import sql
from runner.dataflows.casts import convert, to_text
from runner.dataflows.functions.aggregates import ONLY_ROWS
from runner.dataflows.scope import Scope, Window
from runner.dataflows.sql import Sql, Value, fill
from runner.dataflows.streams import Field, Key, Stream, over
from runner.dataflows.syntax import Term
from runner.dataflows.types import ANY, BOOLEAN, LONG, STRING, array
from runner.dataflows.work import Work
from runner.rows.repeats import first_repeat

_MOST_PIVOT_VALUES = 10_000
_NO_NAME = "\0"


def _group_keys(work: Work, scope: Scope) -> tuple[list[Field], list[Field]]:
    """The keys, and the input's own fields among them."""
    keys = work.fields(work.step.inside("groupBy"), scope)
    names = {each.name.casefold() for each in keys}
    return keys, [each for each in scope.stream.fields if each.name.casefold() in names]


def _grouped(
    work: Work, stream: Stream, keys: list[Field], totals: list[Field], is_open: bool
) -> Stream:
    grouping = [each.value.sql for each in keys if each.value.sql.find(exp.Column)]
    for total in totals:
        outside = total.value.sql.walk(
            prune=lambda node: (
                node.meta.get("is_aggregate") or node in grouping or isinstance(node, exp.Subquery)
            )
        )
        if any(isinstance(each, exp.Column) and each not in grouping for each in outside):
            raise work.at.error(
                f"'{total.name}' uses a column that is neither grouped by nor inside an aggregate "
                "such as first()."
            )
    query = stream.select()
    if work.step.inside("groupBy"):
        # A bare number would mean a column's position.
        query = query.group_by(*(each.copy() for each in grouping or [sql.cast(0, LONG).sql]))
    result = Stream(
        stream.table,
        tuple(keys),
        tuple(Key(each, nulls_first=True) for each in grouping),
        is_open=is_open,
        weight=stream.weight // 10,
    ).with_fields(totals)
    if not any(
        each.meta.get("is_aggregate") for total in totals for each in total.value.sql.walk()
    ):
        result = replace(result, order=(*result.order, Key(sql.call("count", 1))))
    return result.saved(work.database, work.at, query)


def aggregate(work: Work) -> Stream:
    terms, scope = work.allow("groupBy", is_free=True), work.scope()
    keys, own = _group_keys(work, scope)
    totals = work.fields(terms, replace(scope, may_aggregate=True), skip=own)
    is_open = work.may_hide_columns([*terms, *work.step.inside("groupBy")])
    return _grouped(work, work.stream, keys, totals, is_open)


def _pivot_values(work: Work, stream: Stream, key: Value, listed: Term | None) -> list[str | None]:
    if listed and (
        stated := work.scope().evaluated(
            convert(work.scope().value(listed), array(STRING), listed.at), listed.at
        )
    ):
        return list(stated)
    query = stream.select(to_text(key, work.at).sql).group_by(sql.tree(key)).order_by(sql.tree(key))
    found = [text for (text,) in work.database.rows(query.limit(_MOST_PIVOT_VALUES + 1), work.at)]
    if len(found) > _MOST_PIVOT_VALUES:
        raise work.at.failure(f"The pivot key has over {_MOST_PIVOT_VALUES:,} values.")
    return found


def _with_a_name(term: Term) -> Term:
    """ADF's studio writes `{} = sum(x)` for an aggregate that adds nothing to a column's name."""
    if term.kind == "assignment" and term.parts[0].kind == "column" and not term.parts[0].name:
        return replace(term, parts=(replace(term.parts[0], name=_NO_NAME), term.parts[1]))
    return term


def pivot(work: Work) -> Stream:
    terms = work.allow("groupBy pivotBy columnNaming lateral", is_free=True)
    terms = list(map(_with_a_name, terms))
    if not (by := work.step.inside("pivotBy")):
        raise work.at.error("A pivot needs pivotBy(column).")
    stream = work.stream if by[1:] else work.stream.kept(work.database, work.at)
    scope = work.scope(stream)
    (keys, own), key = _group_keys(work, scope), scope.value(by[0])
    key = key if key.type != ANY else sql.null(STRING)
    naming, table = work.text("columnNaming", "$N$V"), []
    values = _pivot_values(work, stream, key, by[1] if by[1:] else None)
    for text in values or [None] * work.shared.is_check:
        wanted = convert(sql.cast(text, STRING), key.type, work.at, exact=True)
        only = Value(fill("$1 IS NOT DISTINCT FROM $2", key, wanted), BOOLEAN)
        if text is not None:
            # A listed value that the key cannot hold is not its null.
            only = Value(fill("$1 = $2", key, wanted), BOOLEAN)
        inner = replace(scope, may_aggregate=True).binding({ONLY_ROWS: only})
        has_rows, row = sql.call("bool_or", only), []
        has_rows.meta["is_aggregate"] = True
        for each in work.fields(terms, inner, skip=own):
            if each.value.type.is_number:
                # As in Spark, a cell with no rows is null, even for count().
                cell = Value(sql.case([(has_rows, each.value)]), each.value.type)
                each = replace(each, value=cell)
            pieces = {"$N": each.name.replace(_NO_NAME, ""), "$V": "null" if text is None else text}
            name = "".join(pieces.get(piece, piece) for piece in re.split(r"(\$[NV])", naming))
            row.append(replace(each, name=name, is_drifted=not by[1:]))
        table.append(row * bool(values))
    rows = zip(*table, strict=True) if work.flag("lateral") else table
    totals = [each for row in rows for each in row]
    names = [each.name for each in (*keys, *totals)]
    if twice := first_repeat(map(str.casefold, names)):
        raise work.at.failure(f"The pivot would make several columns named '{names[twice]}'.")
    is_open = work.shared.is_check and (not by[1:] or work.may_hide_columns(terms))
    return _grouped(work, stream, keys, totals, is_open)


def unpivot(work: Work) -> Stream:
    work.allow("output ungroupBy lateral ignoreNullPivots pivotValues")
    if len(declared := work.declared()) != 2:
        raise work.at.lacks("an unpivot into other than one key and one value")
    stream, scope, (key, value) = work.stream, work.scope(), declared
    kept = work.fields(work.step.inside("ungroupBy"), scope)
    names = {each.name.casefold() for each in kept}
    turned = [each for each in stream.fields if each.name.casefold() not in names]
    if stated := work.texts("pivotValues"):
        turned = [
            scope.field(Term("column", work.place_of("pivotValues"), each)) for each in stated
        ]

    def unnested(items: list[Value], like: Term) -> Value:
        converted = [_fitted(each, like) for each in items]
        listed = sql.cast(sql.call("list_value", *converted), array(like.type.plain()))
        return Value(sql.call("unnest", listed), like.type.plain())

    fields = (
        *kept,
        Field.new(
            key.name, unnested([sql.cast(f.name, STRING) for f in turned], key), work.step.name
        ),
        Field.new(value.name, unnested([each.value for each in turned], value), work.step.name),
    )
    order = (*stream.order, Key(fill("unnest(range($1))", len(turned))))
    result = replace(stream, fields=fields, order=order, is_open=False).saved(
        work.database, work.at
    )
    if work.flag("ignoreNullPivots"):
        has_value = fill("$1 IS NOT NULL", result.fields[-1].value)
        result = result.saved(work.database, work.at, result.select().where(has_value))
    return result


def _fitted(value: Value, like: Term) -> Sql:
    """No function asked for this conversion, so one that fails may not pass as null."""
    converted = convert(value, like.type, like.at, exact=True)
    if value.type in (ANY, like.type):
        return converted.sql
    template = (
        "CASE WHEN $1 IS NOT NULL AND $2 IS NULL THEN error($3 || CAST($1 AS TEXT)) ELSE $2 END"
    )
    return fill(
        template,
        value,
        converted,
        f"In '{like.at.step}', '{like.name}' is {like.type} and cannot hold ",
    )


def _frame(work: Work) -> Sql | None:
    offsets = [work.option(name, LONG) for name in ("startRowOffset", "endRowOffset")]
    if offsets == [None, None]:
        return None
    edges: dict[str, object] = {}
    for edge, offset, open_side in zip(
        ("start", "end"), offsets, ("PRECEDING", "FOLLOWING"), strict=True
    ):
        is_open = offset is None or abs(offset) >= 2**31 - 1
        edges[edge] = "UNBOUNDED" if is_open else sql.literal(abs(offset))
        edges[f"{edge}_side"] = open_side if is_open else "PRECEDING" if offset < 0 else "FOLLOWING"
    return exp.WindowSpec(kind="ROWS", **edges)


def window(work: Work) -> Stream:
    known = "over asc desc caseInsensitive startRowOffset endRowOffset"
    terms, scope = work.allow(known, is_free=True), work.scope()
    groups = [
        each.parts[1] if each.kind == "assignment" else each for each in work.step.inside("over")
    ]
    partition, keys = tuple(scope.value(each).sql for each in groups), work.keys(scope)
    made = work.fields(terms, replace(scope, window=Window(partition, keys, _frame(work))))
    # Spark leaves the rows in the window's order, and a later first() relies on it.
    order = (*(Key(each, nulls_first=True) for each in partition), *keys, *work.stream.order)
    stream = replace(work.stream.with_fields(made), order=order, is_in_order=False)
    return stream.saved(work.database, work.at)


def rank(work: Work) -> Stream:
    work.allow("asc desc output dense caseInsensitive")
    [column], keys = work.declared(count=1), work.keys(work.scope())
    place = Value(over(sql.call("dense_rank" if work.flag("dense") else "rank"), (), keys), LONG)
    field = Field.new(column.name, convert(place, column.type, work.at), work.step.name)
    order = (*keys, *work.stream.order)
    stream = replace(work.stream.with_fields([field]), order=order, is_in_order=False)
    return stream.saved(work.database, work.at)
