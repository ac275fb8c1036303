"""A value in a document that knows its place.

This is the one spot that deals with ADF's leniency: keys in any letter case, `"15"` for 15
and `"true"` for true.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeAlias, TypeVar

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.times import parse_time, parse_timespan

Json: TypeAlias = "bool | int | float | str | Sequence[Json] | JsonObject | None"
JsonObject: TypeAlias = dict[str, Json]
T = TypeVar("T")

_WHOLE_NUMBER = re.compile(r"\s*[-+]?\d{1,18}\s*")
_NUMBER = re.compile(r"\s*[-+]?\d{1,18}(\.\d+)?\s*")


# Never changed, but not `frozen`, which makes each one over twice as slow to create.
@dataclass(slots=True, unsafe_hash=True)
class Node:
    value: Json
    place: Place

    @property
    def present(self) -> bool:
        return self.value is not None

    def error(self, message: str) -> DefinitionError:
        return DefinitionError(self.place, message)

    def get(self, name: str, *older_names: str) -> "Node":
        """The member of that name. An absent one is a node too, with the value None."""
        members = self._object()
        for wanted in (name, *older_names):
            if wanted in members:
                return Node(members[wanted], self.place / wanted)
            folded = wanted.casefold()
            for key, value in members.items():
                if key.casefold() == folded:
                    return Node(value, self.place / key)
        return Node(None, self.place / name)

    def members(self) -> dict[str, "Node"]:
        return {key: Node(value, self.place / key) for key, value in self._object().items()}

    def as_dict(self) -> JsonObject:
        """The members' own values, in a new dictionary."""
        return dict(self._object())

    def items(self) -> list["Node"]:
        if self.value is None:
            return []
        if not isinstance(self.value, list):
            raise self._wrong("a list")
        return [Node(item, self.place / index) for index, item in enumerate(self.value)]

    def walk(self) -> Iterator["Node"]:
        """This node and all below it."""
        yield self
        if isinstance(self.value, dict | list):
            for child in self.items() if isinstance(self.value, list) else self.members().values():
                yield from child.walk()

    def text(self) -> str:
        if isinstance(self.value, str):
            return self.value
        if isinstance(self.value, int) and not isinstance(self.value, bool):
            return str(self.value)
        if self.is_a("SecureString"):
            return self.get("value").text()
        raise self._wrong("text")

    def integer(self) -> int:
        if isinstance(self.value, float) and self.value.is_integer():
            return int(self.value)
        if _WHOLE_NUMBER.fullmatch(str(self.value)):
            return int(str(self.value))
        raise self._wrong("a whole number")

    def number(self) -> float:
        if isinstance(self.value, float) or _NUMBER.fullmatch(str(self.value)):
            return float(str(self.value))
        raise self._wrong("a number")

    def flag(self) -> bool:
        spelled = str(self.value).strip().lower()
        if spelled not in ("true", "false"):
            raise self._wrong("true or false")
        return spelled == "true"

    def choice(self, choices: Sequence[str]) -> str:
        """One of `choices`, spelled as it is there."""
        for choice in choices:
            if choice.casefold() == str(self.value).casefold():
                return choice
        raise self._wrong("one of " + ", ".join(choices))

    def time(self) -> datetime:
        return self._parsed(parse_time)

    def timespan(self) -> timedelta:
        return self._parsed(parse_timespan)

    def is_a(self, type_name: str) -> bool:
        """Whether this is an object whose `type` is that name."""
        if not isinstance(self.value, dict):
            return False
        # Validate asks this more than anything else, so the usual spelling makes no node.
        found = self.value["type"] if "type" in self.value else self.get("type").value
        return str(found).casefold() == type_name.casefold()

    def _parsed(self, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.text())
        except ValueError as error:
            raise self.error(str(error)) from None

    def _object(self) -> JsonObject:
        if self.value is None:
            return {}
        if not isinstance(self.value, dict):
            raise self._wrong("an object")
        return self.value

    def _wrong(self, expected: str) -> DefinitionError:
        name = next((step for step in reversed(self.place.path) if isinstance(step, str)), "")
        subject = f"'{name}'" if name else "The document"
        if self.value is None:
            return self.error(f"{subject} is missing. It must be {expected}.")
        # Containers are not quoted, because they may hold a secret.
        if isinstance(self.value, dict | list):
            found = "an object" if isinstance(self.value, dict) else "a list"
        elif isinstance(self.value, str):
            # Whole and unescaped, or not at all, so that a secret can be recognised and masked.
            is_short = len(self.value) <= 80 and self.value.isprintable()
            found = f'"{self.value}"' if is_short else f"a text of {len(self.value):,} characters"
        else:
            found = json.dumps(self.value)[:80]
        return self.error(f"{subject} must be {expected}, not {found}.")
