"""Turns an expression into typed SQL."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from sqlglot import exp

from factories import clock
from factories.definitions.errors import did_you_mean
from runner.dataflows import sql, types
from runner.dataflows.casts import convert, unify
from runner.dataflows.database import Database
from runner.dataflows.errors import NotKnownYet, Position
from runner.dataflows.sql import Sql, Value, call, cast
from runner.dataflows.streams import Field, Key, Stream, order_by
from runner.dataflows.syntax import Term
from runner.dataflows.types import ANY, BOOLEAN, INTEGER, STRING, Type

T = TypeVar("T")

MOST_NODES_NAMED = 20_000
NO_ROWS = Stream("", ())


@dataclass(frozen=True)
class Cache:
    stream: Stream
    keys: tuple[Field, ...]


@dataclass(frozen=True)
class Parameter:
    """Its value is source text, which may name columns. So it is compiled where it is used."""

    type: Type
    term: Term | None
    outer: "Shared | None" = None
    """In a flowlet: the flow that gave the value."""


@dataclass(frozen=True)
class Shared:
    """What every expression of one flow can reach."""

    database: Database
    functions: Mapping[str, "Function"]
    warn: Callable[[Position, str], None]
    is_check: bool = False
    """No data is read, and parameters may lack values."""
    started: datetime = field(default_factory=clock.now)
    parameters: dict[str, Parameter] = field(default_factory=dict)
    caches: dict[str, Cache] = field(default_factory=dict)
    flowlets: list[str] = field(default_factory=list)
    """Each use of one so far, at any depth."""


@dataclass(frozen=True)
class Window:
    partition: tuple[Sql, ...]
    keys: tuple[Key, ...]
    frame: Sql | None


@dataclass(frozen=True)
class Scope:
    shared: Shared
    stream: Stream = NO_ROWS
    variables: Mapping[str, Value] = field(default_factory=dict)
    words: Mapping[str, Value] = field(default_factory=dict)
    """In a pattern: `name`, `type` and the like, which hide columns."""
    may_aggregate: bool = False
    window: Window | None = None

    def binding(self, variables: Mapping[str, Value]) -> "Scope":
        return replace(self, variables={**self.variables, **variables})

    def value(self, term: Term) -> Value:
        match term.kind:
            case "literal":
                is_plain = term.type in (STRING, INTEGER, types.DOUBLE)
                node = sql.literal(term.value)
                return Value(node, term.type) if is_plain else cast(node, term.type)
            case "column":
                word = None if term.stream else self.words.get(term.name.casefold())
                return word or self.field(term).value
            case "parameter":
                return _bounded(self._parameter(term), term)
            case "variable":
                return _bounded(_one_of(self.variables, term, "'{}' has no meaning here."), term)
            case "member":
                return member(self.value(term.parts[0]), term.name, term.at)
            case "typed":
                return convert(self.value(term.parts[0]), term.type, term.at)
            case "cached":
                return self._cached(term)
            case "call":
                return self._call(term)
        raise term.at.error("Expected a value here.")

    def condition(self, term: Term) -> Value:
        value = self.value(term)
        if value.type not in (BOOLEAN, ANY):
            raise term.at.error(f"A condition must be true or false, and this is {value.type}.")
        return convert(value, BOOLEAN, term.at)

    def field(self, term: Term) -> Field:
        found = self.stream.named(term.name, term.stream)
        if len(found) > 1 and "@" in term.stream:
            # After a split, ADF's studio writes this for each of a join's two columns.
            self.shared.warn(term.at, f"'{term.name}' is taken to be that of '{found[0].stream}'.")
        elif len(found) > 1:
            choices = " or ".join(f"{each.stream}@{each.name}" for each in found)
            raise term.at.error(f"Several columns are named '{term.name}'. Write {choices}.")
        if found:
            return found[0]
        name = f"{term.stream}@{term.name}".lstrip("@")
        near = did_you_mean(term.name, (each.name for each in self.stream.fields))
        if not self.stream.is_open:
            raise term.at.error(f"There is no column '{name}'.{near}")
        self.shared.warn(term.at, f"No step declares '{name}', so the data must bring it.{near}")
        return Field.new(term.name, sql.null(), term.stream)

    def constant(self, term: Term) -> Any:
        """The value of an expression that reads no row."""
        return term.value if term.kind == "literal" else self.evaluated(self.value(term), term.at)

    def evaluated(self, value: Value, at: Position) -> Any:
        if isinstance(value.sql, exp.Boolean) or value.sql.is_string:
            return value.sql.this
        if any(not each.find_ancestor(exp.Select) for each in value.sql.find_all(exp.Column)):
            raise at.lacks("a value from the row in this place", "Use a literal or a parameter.")
        [(result,)] = self.shared.database.rows(exp.select(sql.tree(value)), at)
        if result is None and self.shared.is_check:
            raise NotKnownYet
        return result

    def _parameter(self, term: Term) -> Value:
        parameter = _one_of(self.shared.parameters, term, "There is no parameter '${}'.")
        if parameter.term is None:
            if not self.shared.is_check:
                raise term.at.error(f"The parameter '{term.name}' has no value and no default.")
            return sql.null(parameter.type)
        others = {k: each for k, each in self.shared.parameters.items() if each is not parameter}
        shared = parameter.outer or replace(self.shared, parameters=others)
        return convert(replace(self, shared=shared).value(parameter.term), parameter.type, term.at)

    def _call(self, term: Term) -> Value:
        function = self.shared.functions.get(term.name.casefold())
        if term.calls("ERROR_FUNCTION"):
            raise term.at.error("This expression was left empty in ADF's studio.")
        if function is None:
            near = did_you_mean(term.name, (each.name for each in self.shared.functions.values()))
            raise term.at.lacks(f"the data flow function '{term.name}'", near.strip())
        if not function.least <= len(term.parts) <= function.most:
            raise term.at.error(f"{function.name}() takes {function.arity}, not {len(term.parts)}.")
        try:
            return function.compile(Call(self, term))
        except NotKnownYet:
            return sql.null()
        except RecursionError:
            raise term.at.too_long() from None

    def _cached(self, term: Term) -> Value:
        cache, name = self.shared.caches.get(term.stream.casefold()), term.name.casefold()
        if cache is None:
            raise term.at.error(f"'{term.stream}' is not a cache sink.")
        if name not in ("lookup", "mlookup", "output", "outputs"):
            raise term.at.error("A cache has lookup(), mlookup(), output() and outputs().")
        keys = cache.keys if name.endswith("lookup") else ()
        stream = cache.stream
        if (stream.is_open or not stream.fields) and self.shared.is_check:
            for part in term.parts:
                self.value(part)
            return sql.null()
        if len(term.parts) != len(keys):
            raise term.at.error(f"{term.stream}#{term.name}() takes {len(keys)} keys.")
        row = structure({each.name: each.value for each in stream.fields})
        pairs = (
            unify([key.value, self.value(part)], part.at, to_compare=True)
            for key, part in zip(keys, term.parts, strict=True)
        )
        is_one = name in ("lookup", "output")
        gathered = call("first" if is_one else "list", ordered(row.sql, stream.order))
        query = stream.select(gathered).where(sql.all_of(sql.fill("$1 = $2", *p) for p in pairs))
        return Value(exp.Subquery(this=query), row.type if is_one else types.array(row.type))


def _bounded(value: Value, term: Term) -> Value:
    """It is written out wherever it is used, so a few that each use the last twice would double."""
    if next(islice(value.sql.walk(), MOST_NODES_NAMED, None), None):
        raise term.at.lacks(f"a parameter or local that grows to over {MOST_NODES_NAMED:,} terms")
    return value


def _one_of(known: Mapping[str, T], term: Term, message: str) -> T:
    if found := known.get(term.name.casefold()):
        return found
    raise term.at.error(message.format(term.name) + did_you_mean(term.name, known))


def ordered(argument: Sql, keys: tuple[Key, ...]) -> Sql:
    """An aggregate's last argument, with the order in which it takes the rows."""
    if order := order_by(keys):
        order.set("this", argument.copy())
    return order or argument


def structure(members: Mapping[str, Value]) -> Value:
    typed = {n: convert_any(each) for n, each in members.items()}
    return Value(sql.struct({**typed}), types.structure({n: v.type for n, v in typed.items()}))


def convert_any(value: Value) -> Value:
    """Where a value is stored, it needs a type. A bare null is text."""
    return sql.null(STRING) if value.type == ANY else value


def member(value: Value, name: str, at: Position) -> Value:
    """Of a structure, or of each structure in an array."""
    kind = value.type
    if kind == ANY:
        return value
    if kind.kind == "array":
        inner = member(Value(exp.var("holder"), kind.item), name, at)
        each = call("list_transform", value, sql.lambda_(inner, "holder"))
        return Value(each, types.array(inner.type))
    for own, part in kind.members.items():
        if own.casefold() == name.casefold():
            return Value(call("struct_extract", value, own), part)
    raise at.error(f"A value of type {kind} has no '{name}'.{did_you_mean(name, kind.names)}")


@dataclass(frozen=True)
class Call:
    """A function's view of its arguments. Each is compiled when it is asked for."""

    scope: Scope
    term: Term

    @property
    def at(self) -> Position:
        return self.term.at

    def __len__(self) -> int:
        return len(self.term.parts)

    def value(self, index: int, kind: Type = ANY) -> Value:
        part = self.term.parts[index]
        if kind == BOOLEAN:
            return self.scope.condition(part)
        value = self.scope.value(part)
        if value.type.parts and kind != ANY and not kind.parts:
            raise part.at.error(f"{self.term.name}() needs {kind} here, not {value.type}.")
        return convert(value, kind, part.at)

    def values(self, start: int = 0, kind: Type = ANY) -> list[Value]:
        return [self.value(index, kind) for index in range(start, len(self))]

    def number(self, index: int) -> Value:
        value = self.value(index)
        if value.type == ANY:
            return sql.null(INTEGER)
        return value if value.type.is_number else convert(value, types.DOUBLE, self.at)

    def array(self, index: int) -> Value:
        value = self.value(index)
        if value.type == ANY:
            return sql.null(types.array(ANY))
        if value.type.kind != "array":
            at = self.term.parts[index].at
            raise at.error(f"{self.term.name}() needs an array here, not {value.type}.")
        return value

    def constant(self, index: int, kind: Type, default: Any = None) -> Any:
        if index >= len(self) or (default is not None and self.term.parts[index].calls("null")):
            return default
        at = self.term.parts[index].at
        if (result := self.scope.evaluated(self.value(index, kind), at)) is None:
            raise at.error(f"{self.term.name}() cannot take null here.")
        return result


@dataclass(frozen=True)
class Function:
    name: str
    least: int
    most: int
    compile: Callable[[Call], Value]

    @property
    def arity(self) -> str:
        if self.least == self.most:
            return f"{self.least} argument{'s' * (self.least != 1)}"
        return (
            f"{self.least} or more arguments"
            if self.most > 99
            else f"{self.least} to {self.most} arguments"
        )
