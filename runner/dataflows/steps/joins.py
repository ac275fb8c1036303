"""Steps that take several streams."""

from dataclasses import replace
from functools import reduce

from sqlglot import exp

from runner.dataflows import sql
from runner.dataflows.casts import convert, unify
from runner.dataflows.scope import Scope
from runner.dataflows.sql import Sql, Value, fill
from runner.dataflows.steps.rows import the_condition
from runner.dataflows.streams import ERRORS, MATCH, Field, Key, Stream, over
from runner.dataflows.syntax import Term
from runner.dataflows.types import ANY, BOOLEAN, LONG, STRING
from runner.dataflows.work import Work

_SIDES = {"left": "LEFT", "right": "RIGHT", "outer": "FULL", "full": "FULL"}
_MIRRORED = {"LEFT": "RIGHT", "RIGHT": "LEFT"}


def _both(left: Stream, right: Stream) -> Stream:
    marks = {**right.marks, **left.marks}
    if ERRORS in left.marks and ERRORS in right.marks:
        marks[ERRORS] = Value(fill("$1 || $2", left.errors, right.errors), left.errors.type)
    return Stream(
        left.table,
        (*left.fields, *right.fields),
        (*left.order, *right.order),
        marks,
        is_open=left.is_open or right.is_open,
        weight=left.weight + right.weight,
    )


def _sides(work: Work) -> tuple[Stream, Stream]:
    left, right = work.inputs
    return left, right.saved(work.database, work.at) if left.table == right.table else right


def _joined(left: Stream, right: Stream, test: Value, side: str = "", kind: str = "") -> exp.Select:
    # DuckDB builds its hash table from the right.
    if right.weight > left.weight and not kind:
        left, right, side = right, left, _MIRRORED.get(side, side)
    query = left.select()
    query.append(
        "joins", exp.Join(this=exp.to_table(right.table), on=sql.tree(test), side=side, kind=kind)
    )
    return query


def join(work: Work) -> Stream:
    work.choice("matchType", "exact")
    term = the_condition(work, "joinType matchType ignoreSpaces")
    work.refuse("ignoreSpaces")
    kind = work.choice(
        "joinType", "inner", "cross", *_SIDES, "left_outer", "right_outer", "full_outer"
    )
    left, right = _sides(work)
    both = _both(left, right)
    side = _SIDES.get(kind.removesuffix("_outer"), "")
    return both.saved(
        work.database, work.at, _joined(left, right, work.scope(both).condition(term), side)
    )


def lookup(work: Work) -> Stream:
    term = the_condition(work, "multiple pickup asc desc")
    left, right = _sides(work)
    takes_all = work.flag("multiple", True)
    if not takes_all:
        number = Value(over(sql.call("row_number"), (), ()), LONG)
        left = left.marked("row", number).saved(work.database, work.at)
    right = right.marked(MATCH, Value(exp.true(), BOOLEAN)).saved(work.database, work.at)
    both = _both(left, right).marked(MATCH, right.marks[MATCH])
    query = _joined(left, right, work.scope(both).condition(term), "LEFT")
    if not takes_all:
        # The sort is of the right side's rows, so its names come first.
        others = tuple(each for each in left.fields if not right.named(each.name))
        keys = (*work.keys(work.scope(replace(both, fields=right.fields + others))), *right.order)
        if work.choice("pickup", "any", "first", "last") == "last":
            keys = tuple(Key(k.sql, not k.descending, not k.nulls_first) for k in keys)
        place = over(sql.call("row_number"), [left.marks["row"].sql], keys)
        query = query.qualify(fill("$1 = 1", place))
        both = replace(
            both, order=left.order, marks={k: v for k, v in both.marks.items() if k != "row"}
        )
    return both.saved(work.database, work.at, query)


def exists(work: Work) -> Stream:
    term, (left, right) = the_condition(work, "negate"), _sides(work)
    test = work.scope(_both(left, right)).condition(term)
    query = _joined(left, right, test, kind="ANTI" if work.flag("negate") else "SEMI")
    return replace(left, is_in_order=False).saved(work.database, work.at, query)


def union(work: Work) -> Stream:
    work.allow("byName")
    by_name, streams = work.flag("byName", True), work.inputs
    slots: dict[object, list[Field | None]] = {}
    for at, stream in enumerate(streams):
        for position, field in enumerate(stream.fields):
            slot = slots.setdefault(
                field.name.casefold() if by_name else position, [None] * len(streams)
            )
            if slot[at]:
                raise work.at.error(
                    f"'{work.step.inputs[at]}' has several columns named '{field.name}'."
                )
            slot[at] = field
    queries = [each.select() for each in streams]

    def column(values: list[Value]) -> Value:
        name, same = work.database.new_name("c"), unify(values, work.at)
        for query, value in zip(queries, same, strict=True):
            query.append("expressions", exp.alias_(sql.tree(value), name))
        return sql.null() if same[0].type == ANY else Value(exp.column(name), same[0].type)

    fields = []
    for slot in slots.values():
        present = list(filter(None, slot))
        value = column([each.value if each else sql.null() for each in slot])
        passed = frozenset().union(*(each.passed for each in present))
        fields.append(replace(present[0], value=value, stream=work.step.name, passed=passed))
    marks = {
        name: column([each.marks.get(name, sql.null()) for each in streams])
        for name in dict.fromkeys(name for each in streams for name in each.marks)
    }
    places = [over(sql.call("row_number"), (), () if s.is_in_order else s.order) for s in streams]
    order = [
        Key(column([Value(each, LONG) for each in nodes]).sql)
        for nodes in ([sql.literal(at) for at in range(len(streams))], places)
    ]
    joined = reduce(
        lambda a, b: exp.Union(this=a, expression=b, distinct=False), list[Sql](queries)
    )
    return Stream(
        work.database.create(joined, work.at, keep=False),
        tuple(fields),
        tuple(order),
        marks,
        is_open=any(each.is_open for each in streams),
        weight=sum(each.weight for each in streams),
    )


def assert_(work: Work) -> Stream:
    work.allow("expectTrue expectUnique expectExists abort")
    stream = work.stream.kept(work.database, work.at)
    scope, failures = work.scope(stream), []
    for check in work.step.clauses("expectTrue", "expectUnique", "expectExists"):
        if not check.parts:
            raise check.at.error(f"{check.name}() needs something to check.")
        check = _with_one_subject(check)
        _, skips_nulls, name, only, message = (*check.parts, None, None, None, None)[:5]
        label = str((name and not name.calls("null") and scope.constant(name)) or work.step.name)
        applies = scope.condition(only).sql if only and not only.calls("null") else exp.true()
        passes = _passes(work, scope, check, applies)
        is_lenient = bool(skips_nulls and scope.constant(skips_nulls))
        failed = fill("ifnull($1, FALSE) AND NOT ifnull($2, $3)", applies, passes, is_lenient)
        failures.append((failed, label))
        said = convert(scope.value(message), STRING, message.at) if message else sql.null(STRING)
        marked = stream.marked("failed", Value(failed, BOOLEAN)).marked("said", said)
        if work.flag("abort") and not work.shared.is_check:
            _abort_on_failure(work, marked.saved(work.database, work.at), check, label)
    return replace(stream.with_errors(failures), is_in_order=False).saved(work.database, work.at)


def _with_one_subject(check: Term) -> Term:
    """`expectUnique(a, b, false, …)` lists its values before its flag."""
    parts = check.parts
    flag = next((at for at, each in enumerate(parts) if each.calls("true", "false")), 0)
    if not check.calls("expectUnique") or flag < 2:
        return check
    return replace(check, parts=(Term("call", check.at, "array", parts[:flag]), *parts[flag:]))


def _passes(work: Work, scope: Scope, check: Term, applies: Sql) -> Sql:
    subject = check.parts[0]
    if check.calls("expectTrue"):
        return scope.condition(subject).sql
    if check.calls("expectUnique"):
        values = [
            scope.value(each) for each in (subject.parts if subject.calls("array") else [subject])
        ]
        count = over(sql.call("count", 1), [applies, *(each.sql for each in values)], ())
        known = sql.all_of(fill("$1 IS NOT NULL", each) for each in values)
        return fill("CASE WHEN $1 = 1 THEN TRUE WHEN $2 THEN FALSE END", count, known)
    if len(work.inputs) != 2:
        raise check.at.error("expectExists() needs a second stream.")
    other = work.inputs[1].saved(work.database, work.at, keep=True)
    test = work.scope(_both(scope.stream, other)).condition(subject)
    own = {each.value.sql for each in scope.stream.fields}
    known = sql.all_of(fill("$1 IS NOT NULL", c) for c in test.sql.find_all(exp.Column) if c in own)
    found = exp.Exists(this=other.select(exp.true()).where(sql.tree(test)))
    return fill("CASE WHEN $1 THEN TRUE WHEN $2 THEN FALSE END", found, known)


def _abort_on_failure(work: Work, stream: Stream, check: Term, label: str) -> None:
    query = replace(stream, is_in_order=False).in_order(stream.marks["said"].sql)
    for (said,) in work.database.rows(
        query.where(sql.tree(stream.marks["failed"])).limit(1), work.at
    ):
        reason = f": {said}" if said else "."
        raise check.at.failure(f"A row failed the assertion '{label}'{reason}")
