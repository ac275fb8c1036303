"""Comparing and choosing."""

from runner.dataflows import sql
from runner.dataflows.casts import unify
from runner.dataflows.functions.base import MANY, function, name_of, plain
from runner.dataflows.scope import Call
from runner.dataflows.sql import Value, fill
from runner.dataflows.types import ANY, BOOLEAN, INTEGER, STRING

_COMPARISONS = {
    "equals": "$1 = $2",
    "notEquals": "$1 <> $2",
    "greater": "$1 > $2",
    "lesser": "$1 < $2",
    "greaterOrEqual": "$1 >= $2",
    "lesserOrEqual": "$1 <= $2",
    "===": "$1 IS NOT DISTINCT FROM $2",
}

plain("and", "$1 AND $2", BOOLEAN, BOOLEAN, BOOLEAN)
plain("or", "$1 OR $2", BOOLEAN, BOOLEAN, BOOLEAN)
plain("xor", "$1 <> $2", BOOLEAN, BOOLEAN, BOOLEAN)
plain("not", "NOT $1", BOOLEAN, BOOLEAN)
plain("true", "TRUE", BOOLEAN)
plain("false", "FALSE", BOOLEAN)
plain("null", "NULL", ANY)
plain("isNull", "$1 IS NULL", BOOLEAN, ANY)
plain("equalsIgnoreCase", "lower($1) = lower($2)", BOOLEAN, STRING, STRING)


@function(" ".join(_COMPARISONS), 2)
def _compare(call: Call) -> Value:
    values = unify(call.values(), call.at, to_compare=True)
    return Value(fill(_COMPARISONS[name_of(call)], *values), BOOLEAN)


@function("compare", 2)
def _three_ways(call: Call) -> Value:
    template = "CASE WHEN $1 < $2 THEN -1 WHEN $1 > $2 THEN 1 WHEN $1 = $2 THEN 0 END"
    return Value(fill(template, *unify(call.values(), call.at, to_compare=True)), INTEGER)


@function("between", 3)
def _between(call: Call) -> Value:
    values = unify(call.values(), call.at, to_compare=True)
    return Value(fill("$1 BETWEEN $2 AND $3", *values), BOOLEAN)


@function("iif", 2, 3)
@function("case", 2, MANY)
def _choose(call: Call) -> Value:
    tests = [call.value(index, BOOLEAN) for index in range(0, len(call) - 1, 2)]
    results = [call.value(index) for index in range(1, len(call), 2)]
    otherwise = call.value(len(call) - 1) if len(call) % 2 else sql.null()
    *results, otherwise = unify([*results, otherwise], call.at)
    return Value(sql.case(zip(tests, results, strict=True), otherwise), otherwise.type)


@function("coalesce iifNull greatest least", 1, MANY)
def _pick(call: Call) -> Value:
    values = unify(call.values(), call.at)
    return Value(sql.call(name_of(call).replace("iifNull", "coalesce"), *values), values[0].type)
