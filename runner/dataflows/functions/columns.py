"""Columns that are found when the flow runs, and the marks on a row."""

import re
from dataclasses import replace

from runner.dataflows import sql
from runner.dataflows.casts import to_text
from runner.dataflows.errors import NotKnownYet, ScriptError
from runner.dataflows.functions.arrays import array_of
from runner.dataflows.functions.base import function, name_of
from runner.dataflows.parser import parse_expression
from runner.dataflows.scope import Call, Scope
from runner.dataflows.sql import Value, fill
from runner.dataflows.streams import MATCH, Field
from runner.dataflows.syntax import Term
from runner.dataflows.types import BOOLEAN, INTEGER, STRING, array

_INTEGRAL, _FRACTIONAL = ("short", "integer", "long"), ("float", "double", "decimal")
_FAMILIES = {
    "integral": _INTEGRAL,
    "fractional": _FRACTIONAL,
    "number": _INTEGRAL + _FRACTIONAL,
    "datetime": ("date", "timestamp"),
}


def _named(call: Call, name: str) -> Value | None:
    found = call.scope.stream.named(name, call.constant(1, STRING, ""))
    return found[0].value if found else None


def _fields(call: Call) -> list[Field]:
    stream = call.constant(0, STRING, "").casefold()
    return [each for each in call.scope.stream.fields if not stream or stream in each.passed]


def _listed(values: list[Value], call: Call) -> Value:
    is_mixed = len({each.type for each in values}) > 1
    texts = [to_text(each, call.at) for each in values] if is_mixed else values
    return replace(array_of(texts, call), items=tuple(values))


@function("byName", 1, 2)
def _by_name(call: Call) -> Value:
    return _named(call, call.constant(0, STRING)) or sql.null()


@function("byNames", 1, 2)
def _by_names(call: Call) -> Value:
    names = call.constant(0, array(STRING))
    found = [_named(call, name or "") for name in names]
    if None in found and not call.scope.shared.is_check:
        missing = names[found.index(None)]
        call.scope.shared.warn(call.at, f"There is no column '{missing}', so byNames() is null.")
    return sql.null() if None in found else _listed(list(filter(None, found)), call)


@function("byPosition", 1)
def _by_position(call: Call) -> Value:
    position, fields = call.constant(0, INTEGER), call.scope.stream.fields
    return fields[position - 1].value if 0 < position <= len(fields) else sql.null()


def _looked_up(term: Term, scope: Scope) -> Value | None:
    try:
        return scope.value(term)
    except ScriptError:
        return None


@function("byPath hasPath", 1, 2)
def _by_path(call: Call) -> Value:
    path, stream = call.constant(0, STRING), call.constant(1, STRING, "")
    first, rest = re.split(r"(?=[.\[]|$)", path, maxsplit=1)
    # A key that is no plain word, as in `a.unit price`, is braced for the parser.
    rest = re.sub(r"""(\[[^]]*\])|\.([^.\[{]+)""", lambda key: key[1] or f".{{{key[2]}}}", rest)
    term = parse_expression(f"#root{rest}", call.at.origin.place, call.at.step)
    roots = call.scope.stream.named(first.strip("{}"), stream)
    found = _looked_up(term, call.scope.binding({"#root": roots[0].value})) if roots else None
    if name_of(call) == "hasPath":
        return Value(sql.literal(found is not None), BOOLEAN)
    return found or sql.null()


@function("byItem", 2)
def _by_item(call: Call) -> Value:
    term = Term("member", call.at, call.constant(1, STRING), (Term("variable", call.at, "#root"),))
    return _looked_up(term, call.scope.binding({"#root": call.value(0)})) or sql.null()


@function("hasColumn", 1, 2)
def _has_column(call: Call) -> Value:
    return Value(sql.literal(_named(call, call.constant(0, STRING)) is not None), BOOLEAN)


@function("columns", 0, 1)
def _columns(call: Call) -> Value:
    return _listed([each.value for each in _fields(call)], call)


@function("columnNames", 0, 2)
def _column_names(call: Call) -> Value:
    only_drifted = call.constant(1, BOOLEAN, False)
    names = [each.name for each in _fields(call) if each.is_drifted or not only_drifted]
    return array_of([Value(sql.literal(name), STRING) for name in names], call)


@function("typeMatch", 2)
def _type_match(call: Call) -> Value:
    own, wanted = (call.constant(index, STRING) for index in range(2))
    own = re.sub(r"\(\d+,\d+\)$", "", own) if "(" not in wanted else own
    return Value(sql.literal(own in _FAMILIES.get(wanted, (wanted,))), BOOLEAN)


@function("expr", 1)
def _expression(call: Call) -> Value:
    text = call.constant(0, STRING)
    if call.scope.shared.is_check and not text:
        raise NotKnownYet
    term = parse_expression(text, call.at.origin.place, call.at.step)
    if any(each.calls("expr") for each in term.walk()):
        raise call.at.lacks("expr() within expr()")
    return call.scope.value(term)


def _check_first_stream(call: Call) -> None:
    if call.constant(0, INTEGER, 1) != 1:
        raise call.at.lacks(f"{name_of(call)}() of the second stream")


@function("isInsert isUpdate isUpsert isDelete", 0, 1)
def _has_policy(call: Call) -> Value:
    _check_first_stream(call)
    return Value(fill("$1 = $2", call.scope.stream.policy, name_of(call)[2:].lower()), BOOLEAN)


@function("isMatch", 0, 1)
def _is_match(call: Call) -> Value:
    _check_first_stream(call)
    if MATCH not in call.scope.stream.marks:
        raise call.at.error("isMatch() needs a lookup before it.")
    return Value(sql.call("ifnull", call.scope.stream.marks[MATCH], False), BOOLEAN)


@function("isError", 0, 1)
def _is_error(call: Call) -> Value:
    _check_first_stream(call)
    return Value(fill("len($1) > 0", call.scope.stream.errors), BOOLEAN)


@function("hasError", 1)
def _has_error(call: Call) -> Value:
    return Value(
        sql.call("list_contains", call.scope.stream.errors, call.value(0, STRING)), BOOLEAN
    )
