"""A parsed script."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from runner.dataflows.errors import Position
from runner.dataflows.types import ANY, Type

TermKind = Literal[
    "literal",  # value, type
    "column",  # [stream@]name
    "parameter",  # $name
    "variable",  # $$, #item, :local
    "call",  # name(parts); operators too
    "cached",  # stream#name(parts)
    "member",  # part.name
    "typed",  # part ? type
    "option",  # name: part
    "assignment",  # part = part
    "local",  # name := part
    "declaration",  # name as type [(part)]
]


@dataclass(frozen=True)
class Term:
    kind: TermKind
    at: Position
    name: str = ""
    parts: tuple["Term", ...] = ()
    type: Type = ANY
    value: Any = None
    stream: str = ""
    span: tuple[int, int] = (0, 0)
    """Of an argument or an expression: its offsets in the script, with any brackets around it."""

    def calls(self, *names: str) -> bool:
        return self.kind == "call" and self.name.casefold() in map(str.casefold, names)

    def walk(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True)
class Step:
    name: str
    operation: str
    inputs: tuple[str, ...]
    """Each is a step's name, or `step@branch`."""
    arguments: tuple[Term, ...]
    branches: tuple[str, ...]
    at: Position
    end: int
    """The offset in the script just past the statement."""

    def clauses(self, *names: str) -> list[Term]:
        return [each for each in self.arguments if each.calls(*names)]

    def inside(self, name: str) -> list[Term]:
        """The arguments of a clause, such as `groupBy(a, b)`."""
        return [part for clause in self.clauses(name) for part in clause.parts]

    def option(self, name: str) -> Term | None:
        options = (each for each in self.arguments if each.kind == "option")
        return next((o.parts[0] for o in options if o.name.casefold() == name.casefold()), None)

    def terms(self) -> Iterator[Term]:
        for argument in self.arguments:
            yield from argument.walk()

    @property
    def needs(self) -> list[str]:
        """The steps that come before it: its inputs, and the cache sinks that it reads."""
        caches = [each.stream for each in self.terms() if each.kind == "cached"]
        return [each.partition("@")[0] for each in self.inputs] + caches


def is_cache(step: Step) -> bool:
    store = step.option("store")
    return bool(store and store.value == "cache")


@dataclass(frozen=True)
class Script:
    parameters: tuple[Term, ...]
    steps: tuple[Step, ...]
