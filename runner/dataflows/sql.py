"""SQL as sqlglot trees. Users' text enters only as a literal or a quoted name."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import sqlglot
from sqlglot import exp

from runner.dataflows.types import ANY, Type

Sql: TypeAlias = exp.Expr

_TYPE_NAMES = {
    "any": "VARCHAR",
    "string": "VARCHAR",
    "binary": "BLOB",
    "byte": "TINYINT",
    "short": "SMALLINT",
    "long": "BIGINT",
}
_OWN = "verbatim_"
_MOST_NODES_REPEATED = 12
_CHANCE = ("random", "uuid")
_ATOMS = (exp.Column, exp.Literal, exp.Null, exp.Boolean, exp.Anonymous, exp.Cast, exp.Paren)


@dataclass(frozen=True)
class Value:
    sql: Sql
    type: Type
    items: tuple["Value", ...] | None = None
    """For a list of columns: each with its own type, which an array would lose."""


Argument: TypeAlias = Value | Sql | str | int | float | None


def literal(value: str | int | float | None) -> Sql:
    if isinstance(value, str) and "\0" in value:
        return call("decode", call("unhex", value.encode().hex()))
    if isinstance(value, float):
        return exp.Cast(this=exp.Literal.string(repr(value)), to=exp.DataType.build("DOUBLE"))
    return exp.convert(value)


def tree(argument: Argument) -> Sql:
    """A copy, because a node has only one parent."""
    if isinstance(argument, Value):
        return argument.sql.copy()
    return argument.copy() if isinstance(argument, exp.Expr) else literal(argument)


def _enclosed(argument: Argument) -> Sql:
    node = tree(argument)
    return node if isinstance(node, (*_ATOMS, exp.Lambda)) else exp.Paren(this=node)


def call(name: str, *arguments: Argument) -> Sql:
    return exp.Anonymous(this=name, expressions=[tree(each) for each in arguments])


def lambda_(body: Argument, *names: str) -> Sql:
    return exp.Lambda(this=tree(body), expressions=list(map(exp.to_identifier, names)), colon=True)


def let(value: Argument, function: Sql) -> Sql:
    """The lambda's result for a value that is worked out once. SQL has no variables."""
    return call("list_extract", call("list_transform", call("list_value", value), function), 1)


def struct(members: dict[str, Argument]) -> Sql:
    pairs = (
        exp.Kwarg(this=exp.to_identifier(name, quoted=True), expression=_enclosed(value))
        for name, value in members.items()
    )
    return call("struct_pack", *pairs)


def all_of(conditions: Iterable[Argument]) -> Sql:
    return exp.and_(*[_enclosed(each) for each in conditions] or [exp.true()], copy=False)


def case(branches: Iterable[tuple[Argument, Argument]], otherwise: Argument = None) -> Sql:
    ifs = [exp.If(this=tree(test), true=tree(value)) for test, value in branches]
    return exp.Case(ifs=ifs, default=tree(otherwise)) if ifs else tree(otherwise)


@cache
def _parsed(template: str) -> tuple[Sql, Counter[str]]:
    # sqlglot would rewrite the functions that it knows. Those in lower case are to stay DuckDB's.
    node = sqlglot.parse_one(re.sub(r"\b([a-z][a-z_\d]*)\(", rf"{_OWN}\1(", template), "duckdb")
    for function in node.find_all(exp.Anonymous):
        function.set("this", function.name.removeprefix(_OWN))
    return node, Counter(each.name for each in node.find_all(exp.Placeholder))


def fill(template: str, *arguments: Argument) -> Sql:
    """A fixed piece of DuckDB's SQL, with trees in the places of `$1`, `$2` and so on."""
    node, uses = _parsed(template)
    given = {str(at): _enclosed(each) for at, each in enumerate(arguments, 1)}
    shared: dict[str, Argument] = {}
    # Repeating a large argument would make nested calls grow exponentially.
    if any(uses[at] > 1 and _is_large(each) for at, each in given.items()):
        shared = {f"v{at}": each for at, each in given.items() if not _is_literal(each)}
        given |= {key[1:]: call("struct_extract", exp.var("shared"), key) for key in shared}
    body = node.copy()
    for place in list(body.find_all(exp.Placeholder)):
        place.replace(given[place.name].copy())
    body = given[body.name] if isinstance(body, exp.Placeholder) else body
    if not shared:
        return body
    return let(struct(shared), lambda_(body, "shared"))


def _is_literal(node: Sql) -> bool:
    return isinstance(node, exp.Literal | exp.Lambda)


def _is_large(node: Sql) -> bool:
    """Or different each time."""
    return any(
        count > _MOST_NODES_REPEATED or (isinstance(each, exp.Anonymous) and each.name in _CHANCE)
        for count, each in enumerate(node.walk())
    )


@cache
def _data_type(kind: Type) -> exp.DataType:
    parts = [_data_type(part).copy() for part in kind.parts]
    if kind.kind == "structure":
        members = [
            exp.ColumnDef(this=exp.to_identifier(name, quoted=True), kind=part)
            for name, part in zip(kind.names, parts, strict=True)
        ]
        return exp.DataType(this=exp.DataType.Type.STRUCT, expressions=members, nested=True)
    if parts:
        return exp.DataType(
            this=exp.DataType.Type[kind.kind.upper()], expressions=parts, nested=True
        )
    return exp.DataType.build(_TYPE_NAMES.get(kind.kind, str(kind)), dialect="duckdb")


def cast(argument: Argument, kind: Type) -> Value:
    """DuckDB's own conversion, which fails where it cannot convert."""
    if kind == ANY:
        return Value(tree(argument), kind)
    return Value(exp.Cast(this=tree(argument), to=_data_type(kind).copy()), kind)


def try_cast(argument: Argument, kind: Type) -> Value:
    return Value(exp.TryCast(this=tree(argument), to=_data_type(kind).copy()), kind)


def null(kind: Type = ANY) -> Value:
    return cast(None, kind)


def text_of(statement: Sql) -> str:
    return statement.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE)
