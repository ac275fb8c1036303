"""Typed views of ADF JSON, which are also its declaration.

    class Policy(Settings):
        retry = integer("retry", "Extra attempts.").default(0)

`Policy(node).retry` reads the value. `Policy.fields()` describes it to validation, masking
and the reference.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Any, Generic, Literal, Self, TypeVar, cast, overload

from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.node import Json, Node

T = TypeVar("T")
S = TypeVar("S", bound="Settings")

Support = Literal["honoured", "no effect", "refused"]


@dataclass(frozen=True)
class Field(Generic[T]):
    """One key. It is required, unless made `optional()` or given a `default()`."""

    name: str
    help: str
    kind: str
    convert: Callable[[Node], T]
    required: bool = True
    fallback: object = None
    older_names: tuple[str, ...] = ()
    is_secret: bool = False
    choices: tuple[str, ...] = ()
    inner: "type[Settings] | None" = None
    support: Support = "honoured"

    def default(self, value: T) -> "Field[T]":
        return replace(self, required=False, fallback=value)

    def optional(self) -> "Field[T | None]":
        return cast("Field[T | None]", replace(self, required=False))

    def also(self, *older_names: str) -> "Field[T]":
        return replace(self, older_names=older_names)

    def secret(self) -> "Field[T]":
        return replace(self, is_secret=True)

    @cached_property
    def spellings(self) -> tuple[str, ...]:
        return tuple(name.casefold() for name in (self.name, *self.older_names))

    def find(self, parent: Node) -> Node:
        return parent.get(self.name, *self.older_names)

    def read(self, parent: Node) -> T:
        node = self.find(parent)
        return self.convert(node) if node.present or self.required else cast(T, self.fallback)

    @overload
    def __get__(self, settings: None, owner: type) -> Self: ...
    @overload
    def __get__(self, settings: "Settings", owner: type) -> T: ...
    def __get__(self, settings: "Settings | None", owner: type) -> "Self | T":
        return self if settings is None else self.read(settings.node)


class Settings:
    """A view of one JSON object. Keys that it does not declare are kept, and Validate warns."""

    def __init__(self, node: Node) -> None:
        self.node = node

    @classmethod
    @cache
    def fields(cls) -> tuple[Field[Any], ...]:
        found = {
            attribute: value
            for base in reversed(cls.__mro__)
            for attribute, value in vars(base).items()
            if isinstance(value, Field)
        }
        return tuple(found.values())

    @classmethod
    def key_names(cls) -> list[str]:
        """The older ones too."""
        return [name for field in cls.fields() for name in (field.name, *field.older_names)]

    def _fields_to_read(self) -> Iterable[Field[Any]]:
        """Most are optional and absent, and reading those was most of Validate's work."""
        members = {} if self.node.value is None else self.node.value
        if not isinstance(members, dict):
            return self.fields()
        keys = {key.casefold() for key in members}
        return (f for f in self.fields() if f.required or not keys.isdisjoint(f.spellings))

    def problems(self) -> Iterator[DefinitionError]:
        """Every fault, at any depth. Extend it with rules that span fields."""
        for field in self._fields_to_read():
            try:
                value = field.read(self.node)
            except DefinitionError as error:
                yield error
                continue
            for inner in _views(value):
                yield from inner.problems()

    def verified(self) -> Self:
        """Raise the first fault, so that nothing runs on settings that it would ignore."""
        for problem in self.problems():
            raise problem
        return self

    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        """Each undeclared member at any depth, with the names that are declared beside it."""
        known = self.key_names()
        folded = {name.casefold() for name in known} | {"type"}
        for key, member in self.node.members().items():
            if key.casefold() not in folded:
                yield member, known
        for field in self._fields_to_read():
            if field.inner:
                for inner in _views(field.read(self.node)):
                    yield from inner.unknown_keys()


def _views(value: object) -> list[Settings]:
    candidates = value if isinstance(value, list) else [value]
    return [candidate for candidate in candidates if isinstance(candidate, Settings)]


def text(name: str, help: str) -> Field[str]:
    return Field(name, help, "text", Node.text)


def integer(name: str, help: str, *, least: int = 0, most: int | None = None) -> Field[int]:
    def convert(node: Node) -> int:
        value = node.integer()
        if value < least or (most is not None and value > most):
            bounds = f"at least {least}" if most is None else f"from {least} to {most:,}"
            raise node.error(f"'{name}' must be {bounds}, not {value}.")
        return value

    return Field(name, help, "integer", convert)


def number(name: str, help: str) -> Field[float]:
    return Field(name, help, "number", Node.number)


def flag(name: str, help: str) -> Field[bool]:
    return Field(name, help, "boolean", Node.flag)


def choice(name: str, help: str, *choices: str) -> Field[str]:
    return Field(name, help, "choice", lambda node: node.choice(choices), choices=choices)


def time(name: str, help: str) -> Field[datetime]:
    return Field(name, help, "time", Node.time)


def timespan(name: str, help: str) -> Field[timedelta]:
    return Field(name, help, "time span", Node.timespan)


def connection_string(name: str, help: str) -> Field[str]:
    """`Key=value;` text. Its passwords and keys are secret, and the rest is not."""
    return Field(name, help, "connection string", Node.text)


def raw(name: str, help: str) -> Field[Node]:
    """A value of more than one shape, which its reader takes apart. It may be absent."""
    return Field(name, help, "any", lambda node: node)


def section(name: str, help: str, view: type[S]) -> Field[S]:
    """A nested object. If absent it reads as empty, unless it is `optional()`."""

    def convert(node: Node) -> S:
        node.members()
        return view(node)

    return Field(name, help, "object", convert, inner=view)


def sections(name: str, help: str, view: type[S]) -> Field[list[S]]:
    """A list of nested objects. If absent it reads as empty."""
    return Field(name, help, "list", lambda node: [view(i) for i in node.items()], inner=view)


def listed(item: Field[T]) -> Field[tuple[T, ...]]:
    """A list of such values. If absent it reads as empty."""

    def convert(node: Node) -> tuple[T, ...]:
        return tuple(map(item.convert, node.items()))

    return Field(item.name, item.help, "list", convert, False, (), choices=item.choices)


def no_effect(name: str, why: str) -> Field[None]:
    """A key that cannot change the result here, such as a hint about speed."""
    return Field(name, why, "any", lambda node: None, required=False, support="no effect")


def refused(name: str, advice: str = "", *, unless: tuple[Json, ...] = ()) -> Field[None]:
    """A key that would change the result and is not implemented.

    It passes when it is empty, or holds one of the values in `unless`.
    """
    harmless = {str(value).casefold() for value in (*unless, "", [], {})}

    def convert(node: Node) -> None:
        if str(node.value).casefold() not in harmless:
            raise Unsupported(node.place, f"the setting '{name}'", advice)

    return Field(name, advice, "any", convert, required=False, support="refused")
