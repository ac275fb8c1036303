"""One step while it is compiled: its inputs, its options and its column patterns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import regex

from factories.definitions.errors import did_you_mean
from runner.dataflows import sql
from runner.dataflows.casts import convert
from runner.dataflows.database import Database
from runner.dataflows.errors import NotKnownYet, Position
from runner.dataflows.flow import Flow
from runner.dataflows.scope import NO_ROWS, Scope, Shared, member
from runner.dataflows.sql import Value
from runner.dataflows.streams import Field, Key, Stream
from runner.dataflows.syntax import Step, Term
from runner.dataflows.types import ANY, BOOLEAN, INTEGER, STRING, Type, array

PATTERNS = ("each", "every")
MATCH_SECONDS = 2
"""Python's own matcher has no timeout, and stops every other thread while it backtracks."""
_HINTS = ("broadcast", "partitionby")


def _text(value: str) -> Value:
    return Value(sql.literal(value), STRING)


@dataclass(frozen=True)
class Work:
    flow: Flow
    step: Step
    inputs: tuple[Stream, ...]
    shared: Shared

    @property
    def at(self) -> Position:
        return self.step.at

    @property
    def database(self) -> Database:
        return self.shared.database

    @property
    def stream(self) -> Stream:
        return self.inputs[0]

    def scope(self, stream: Stream | None = None) -> Scope:
        """With the step's local variables."""
        scope = Scope(self.shared, stream or (self.stream if self.inputs else NO_ROWS))
        for local in (each for each in self.step.arguments if each.kind == "local"):
            scope = scope.binding({f":{local.name.casefold()}": scope.value(local.parts[0])})
        return scope

    def allow(self, known: str, *, is_free: bool = False) -> list[Term]:
        """Refuse any option or clause but those. With `is_free`, give the other arguments."""
        names = {each.casefold() for each in known.split()} | set(_HINTS)
        free = []
        for argument in self.step.arguments:
            is_named = argument.kind in ("option", "call")
            if (is_named and argument.name.casefold() in names) or argument.kind == "local":
                continue
            if argument.kind == "option" or (is_named and not is_free):
                feature = f"'{argument.name}' in a data flow's {self.step.operation} step"
                raise argument.at.lacks(feature, did_you_mean(argument.name, known.split()).strip())
            if not is_free:
                raise argument.at.error(f"A {self.step.operation} step does not take this.")
            free.append(argument)
        return free

    def option(self, name: str, kind: Type, default: Any = None) -> Any:
        if (term := self.step.option(name)) is None:
            return default
        if term.kind == "literal" and term.type == kind:
            return term.value
        scope = Scope(self.shared)
        try:
            found = scope.evaluated(convert(scope.value(term), kind, term.at), term.at)
        except NotKnownYet:
            return default
        return default if found is None else found

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.option(name, BOOLEAN, default))

    def text(self, name: str, default: str = "") -> str:
        return str(self.option(name, STRING, default))

    def texts(self, name: str) -> list[str]:
        return [each for each in self.option(name, array(STRING), []) if each]

    def choice(self, name: str, *choices: str) -> str:
        """The first is the default."""
        stated = self.text(name, choices[0])
        for choice in choices:
            if choice.casefold() == stated.casefold():
                return choice
        raise self.place_of(name).lacks(f"{name}: '{stated}' in a data flow")

    def refuse(self, names: str) -> None:
        """Options that are known, but can only be off."""
        for name in names.split():
            if self.option(name, ANY):
                raise self.place_of(name).lacks(f"'{name}' in a data flow")

    def place_of(self, option: str) -> Position:
        return (self.step.option(option) or self.step).at

    def declared(self, clause: str = "output", count: int | None = None) -> list[Term]:
        found = self.step.inside(clause)
        if any(each.kind != "declaration" for each in found) or count not in (None, len(found)):
            some = f"{count} column{'s' * (count != 1)}" if count else "columns"
            raise self.at.error(f"{clause}() lists {some}, as in {clause}(a as string).")
        return found

    @property
    def takes_drift(self) -> bool:
        """For a source: whether it gives the columns that it does not declare."""
        return self.flag("allowSchemaDrift", True) or not self.declared()

    def keys(self, scope: Scope) -> tuple[Key, ...]:
        """The step's `asc` and `desc` clauses."""
        keys = []
        for clause in self.step.clauses("asc", "desc"):
            if not clause.parts:
                raise clause.at.error(f"{clause.name}() needs a value to sort by.")
            value = scope.value(clause.parts[0])
            is_folded = value.type == STRING and self.flag("caseInsensitive")
            nulls_first = (
                scope.constant(clause.parts[1]) if clause.parts[1:] else clause.calls("asc")
            )
            node = sql.call("lower", value) if is_folded else sql.cast(value, value.type).sql
            if value.type != ANY:
                keys.append(Key(node, clause.calls("desc"), bool(nulls_first)))
        return tuple(keys)

    def fields(
        self, terms: Iterable[Term], scope: Scope, skip: Iterable[Field] = ()
    ) -> list[Field]:
        """From `a`, `b = value` and patterns. Patterns pass over the fields in `skip`."""
        found, skipped = list[Field](), {id(each) for each in skip}
        for term in terms:
            if term.calls(*PATTERNS):
                found += self._expanded(term, scope, skipped)
            elif term.kind == "assignment":
                name, value = term.parts
                own = self._own_name(name) if name.kind == "column" else self._name(name, scope)
                origin = scope.field(value).origin if value.kind == "column" else self.step.name
                found.append(Field(own, scope.value(value), self.step.name, origin))
            elif term.kind == "column":
                old = scope.field(term)
                found.append(replace(old, stream=self.step.name, is_drifted=False))
            elif term.kind == "member":
                found.append(Field.new(term.name, scope.value(term), self.step.name))
            else:
                raise term.at.error("Expected a column, `name = value` or each(...).")
        return [each for each in found if each.name]

    def _own_name(self, term: Term) -> str:
        if not term.name:
            raise term.at.error("A column needs a name.")
        return term.name

    def _name(self, term: Term, scope: Scope) -> str:
        if term.kind == "member" and not any(each.kind == "cached" for each in term.walk()):
            raise term.at.lacks("setting one member of a structure", "Build it with @(...).")
        try:
            name = scope.evaluated(convert(scope.value(term), STRING, term.at), term.at)
        except NotKnownYet:
            return ""
        if not name and not self.shared.is_check:
            raise term.at.error("This gives a column an empty name.")
        return str(name)

    def _expanded(self, term: Term, scope: Scope, skipped: set[int]) -> Iterator[Field]:
        parts, candidates = list(term.parts), list(scope.stream.fields)
        if parts and not parts[0].calls("match", "patternMatch"):
            holder = scope.value(parts.pop(0))
            inner = holder.type.item if holder.type.kind == "array" else holder.type
            candidates = [
                Field.new(n, member(holder, n, term.at), self.step.name) for n in inner.names
            ]
        sizes = (1, 2) if parts and parts[0].calls("patternMatch") else (1,)
        if not (parts and parts[0].calls("match", "patternMatch") and len(parts[0].parts) in sizes):
            raise term.at.error("A pattern starts with match(condition) or patternMatch(regex).")
        test, *rules = parts
        if any(each.kind != "assignment" for each in rules):
            raise term.at.error("After its match(), a pattern has `name = value`.")
        # With no column in sight, one of no type still shows which functions the pattern needs.
        trial = Field.new("", sql.null(), "")
        for position, old in enumerate(candidates + [trial] * self.shared.is_check, 1):
            naming = self._pattern_scope(scope, old, position)
            is_match = id(old) not in skipped and self._matches(test, naming, old.name)
            if is_match and not rules:
                yield replace(old, stream=self.step.name)
            for rule in rules if is_match or old is trial else ():
                valued = replace(naming, may_aggregate=scope.may_aggregate, window=scope.window)
                value = valued.binding({"$$": old.value, "$1": old.value}).value(rule.parts[1])
                target = rule.parts[0]
                is_fixed = target.kind == "column" and target.name.casefold() not in naming.words
                name = target.name if is_fixed else self._name(target, naming)
                if old is not trial:
                    yield Field(name, value, self.step.name, old.origin, is_drifted=old.is_drifted)

    def _pattern_scope(self, scope: Scope, old: Field, position: int) -> Scope:
        name, number = _text(old.name), Value(sql.literal(position), INTEGER)
        words = {
            "name": name,
            "type": _text(str(old.value.type)),
            "stream": _text(old.stream),
            "origin": _text(old.origin),
            "position": number,
        }
        variables = {"$$": name, "$0": name, "$1": name, "$#": number}
        return replace(scope, words=words, may_aggregate=False, window=None).binding(variables)

    def _matches(self, test: Term, scope: Scope, name: str) -> bool:
        try:
            conditions = test.parts
            if test.calls("patternMatch"):
                # It matches anywhere in the name, and a condition may follow it.
                if not regex.search(scope.constant(test.parts[0]), name, timeout=MATCH_SECONDS):
                    return False
                conditions = test.parts[1:]
            return all(scope.evaluated(scope.condition(each), test.at) for each in conditions)
        except NotKnownYet:
            return False
        except TimeoutError:
            raise test.at.error(f"This pattern takes too long on the name '{name}'.") from None
        except (regex.error, TypeError) as error:
            raise test.at.error(f"This is not a regular expression: {error}.") from None

    def mapped(self, scope: Scope, clause: Term | None = None) -> Stream:
        """The stream after `mapColumn`. With none, all columns stay."""
        terms = list(clause.parts) if clause else self.step.inside("mapColumn")
        fields = self.fields(terms, scope) if terms else list(scope.stream.fields)
        if self.flag("skipDuplicateMapInputs") or self.flag("skipDuplicateMapOutputs"):
            named = {each.name.casefold(): each for each in reversed(fields)}
            fields = [each for each in fields if named[each.name.casefold()] is each]
        is_open = self.may_hide_columns(terms) or (scope.stream.is_open and not terms)
        return replace(scope.stream, fields=tuple(fields), is_open=is_open)

    def may_hide_columns(self, terms: Iterable[Term]) -> bool:
        """Whether a check, with neither data nor parameters, could miss some that they make."""
        is_unsure = self.stream.is_open or bool(self.shared.parameters)
        is_computed = any(
            each.calls(*PATTERNS) or (each.kind == "assignment" and each.parts[0].kind != "column")
            for each in terms
        )
        return self.shared.is_check and is_unsure and is_computed
