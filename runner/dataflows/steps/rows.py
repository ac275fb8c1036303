"""Steps that take one stream, a row at a time."""

from dataclasses import replace

from runner.dataflows import sql
from runner.dataflows.casts import convert
from runner.dataflows.sql import Value, fill
from runner.dataflows.streams import POLICY, Field, Stream, over
from runner.dataflows.syntax import Term
from runner.dataflows.types import LONG, STRING
from runner.dataflows.work import Work

_RULES = "insertIf updateIf upsertIf deleteIf"


def the_condition(work: Work, known: str) -> Term:
    if len(found := work.allow(known, is_free=True)) != 1:
        raise work.at.error(f"A {work.step.operation} step has one condition.")
    return found[0]


def select(work: Work) -> Stream:
    work.allow("mapColumn skipDuplicateMapInputs skipDuplicateMapOutputs")
    stream = work.mapped(work.scope())
    fields = tuple(replace(each, stream=work.step.name) for each in stream.fields)
    return replace(stream, fields=fields).saved(work.database, work.at)


def derive(work: Work) -> Stream:
    terms = work.allow("", is_free=True)
    stream = work.stream.with_fields(work.fields(terms, work.scope()))
    is_open = stream.is_open or work.may_hide_columns(terms)
    return replace(stream, is_open=is_open).saved(work.database, work.at)


def filter_(work: Work) -> Stream:
    test = work.scope().condition(the_condition(work, ""))
    return work.stream.saved(work.database, work.at, work.stream.select().where(sql.tree(test)))


def split(work: Work) -> dict[str, Stream]:
    terms, names = work.allow("disjoint", is_free=True), work.step.branches
    if len(names) - len(terms) not in (0, 1):
        raise work.at.error("A split names one branch for each condition, and may name one more.")
    stream = work.stream.kept(work.database, work.at) if len(names) > 1 else work.stream
    scope = work.scope(stream)
    tests = [sql.call("ifnull", scope.condition(each), False) for each in terms]
    branches = {}
    for at, name in enumerate(names):
        # In ADF, `disjoint: true` is the one that sends a row to every branch that it matches.
        earlier = [] if work.flag("disjoint") and at < len(tests) else tests[:at]
        test = sql.all_of([*(fill("NOT $1", each) for each in earlier), *tests[at : at + 1]])
        branches[name] = stream.saved(work.database, work.at, stream.select().where(test))
    return branches


def sort(work: Work) -> Stream:
    work.allow("asc desc caseInsensitive partitionLevel")
    order = (*work.keys(work.scope()), *work.stream.order)
    return replace(work.stream, order=order, is_in_order=False).saved(work.database, work.at)


def alter_row(work: Work) -> Stream:
    work.allow(_RULES)
    scope, rules = work.scope(), []
    for rule in work.step.clauses(*_RULES.split()):
        if len(rule.parts) != 1:
            raise rule.at.error(f"{rule.name}() has one condition.")
        rules.append((scope.condition(rule.parts[0]), rule.name[:-2].lower()))
    policy = Value(sql.case(rules, work.stream.policy), STRING)
    return work.stream.marked(POLICY, policy).saved(work.database, work.at)


def key_generate(work: Work) -> Stream:
    work.allow("output startAt stepValue")
    [column], stream = work.declared(count=1), work.stream
    number = over(sql.call("row_number"), (), () if stream.is_in_order else stream.order)
    start, step = (work.option(name, LONG, 1) for name in ("startAt", "stepValue"))
    key = convert(
        Value(fill("$1 + ($2 - 1) * $3", start, number, step), LONG), column.type, work.at
    )
    stream = stream.with_fields([Field.new(column.name, key, work.step.name)])
    return stream.saved(work.database, work.at)


def cast(work: Work) -> Stream:
    work.allow("output errors")
    scope, fields, failures = work.scope(), [], []
    for column in work.declared():
        old = scope.field(replace(column, kind="column"))
        new = convert(old.value, column.type, column.at)
        fields.append(replace(old, value=new, stream=work.step.name, is_drifted=False))
        failures.append((fill("$1 IS NOT NULL AND $2 IS NULL", old.value, new), work.step.name))
    stream = work.stream.with_errors(failures) if work.flag("errors") else work.stream
    return stream.with_fields(fields).saved(work.database, work.at)
