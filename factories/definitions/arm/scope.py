"""Working out a template's values. What only Azure knows becomes a gap, or a mask if secret."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from factories.definitions.arm.functions import (
    FUNCTIONS,
    LONGEST_VALUE,
    MISUSE,
    as_text,
    check_length,
)
from factories.definitions.arm.syntax import Call, Member, TemplateError, Term, parse
from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError
from factories.definitions.gaps import GAP, gap
from factories.definitions.masking import strike
from factories.definitions.node import Json, Node

MOST_COPIES = 800
MOST_EXPANSION = 32 * LONGEST_VALUE
"""All that is worked out on the way. A character counts 1, and a value counts _VALUE_COST."""
_VALUE_COST = 100

# An unknown part stays in its place in these. In any other, it makes the whole unknown.
_KEEP_THEIR_PARTS = ("concat", "format", "createarray", "createobject")


@dataclass
class Ledger:
    """Shared by a template and those that it links to."""

    characters_left: int = MOST_EXPANSION
    secure_values: set[str] = field(default_factory=set)
    computed: set[str] = field(default_factory=set)
    """The texts that expressions gave. Only these can hold a secure value, other than by chance."""

    def secure_texts(self) -> dict[str, str]:
        """Each computed text that holds a secure value, and how it reads without."""
        values = self.secure_values
        hidden = {text: MASK if text in values else strike(text, values) for text in self.computed}
        return {text: shown for text, shown in hidden.items() if shown != text}

    def spend(self, characters: int) -> None:
        """A few lines of variables that double each other would otherwise fill the memory."""
        self.characters_left -= characters + _VALUE_COST
        if self.characters_left < 0:
            raise TemplateError("The template expands to more than can be read.")


def is_unknown(value: Json) -> bool:
    return isinstance(value, str) and (value == MASK or bool(GAP.search(value)))


class Scope:
    def __init__(
        self, template: Node, given: Mapping[str, Callable[[], Json]], ledger: Ledger
    ) -> None:
        """`given` has the parameters' values, by lower-case name."""
        self._template, self._given, self.ledger = template, given, ledger
        self._known: dict[tuple[str, str], Json] = {}
        self._pending: set[tuple[str, str]] = set()
        self.loops: list[tuple[str, int]] = []
        """The copy loops that are under way, outermost first, each with its index."""

    def resolve(self, node: Node) -> Json:
        """The node's value, with each expression in it worked out."""
        try:
            self.ledger.spend(len(node.value) if isinstance(node.value, str) else 0)
        except TemplateError as error:
            raise node.error(str(error)) from None
        if isinstance(node.value, list):
            return [self.resolve(item) for item in node.items()]
        if isinstance(node.value, dict):
            members: dict[str, Json] = {}
            for key, member in node.members().items():
                if _is_a_list_of_loops(key, member):
                    members |= {
                        each.get("name").text(): self._copies(each) for each in member.items()
                    }
                else:
                    members[as_text(self.resolve(Node(key, member.place)))] = self.resolve(member)
            return members
        if not isinstance(node.value, str):
            return node.value
        try:
            term = parse(node.value)
            if isinstance(term, str):
                return term
            value = self._evaluate(term)
            for each in Node(value, node.place).walk():
                self.ledger.spend(0)
                if isinstance(each.value, str):
                    self.ledger.computed.add(each.value)
            return value
        except TemplateError as error:
            raise node.error(str(error)) from None
        except RecursionError:
            raise node.error("This expression nests too deeply.") from None

    def count_of(self, loop: Node) -> int:
        count = self.resolve(loop.get("count"))
        if not isinstance(count, int) or not 0 <= count <= MOST_COPIES:
            raise loop.error(f"The loop's count is not known, or not from 0 to {MOST_COPIES}.")
        return count

    def _copies(self, loop: Node) -> Json:
        items = []
        for index in range(self.count_of(loop)):
            self.loops.append((loop.get("name").text().lower(), index))
            try:
                items.append(self.resolve(loop.get("input")))
            finally:
                self.loops.pop()
        return items

    def _evaluate(self, term: Term) -> Json:
        value: Json
        if isinstance(term, Call):
            value = self._call(term)
        elif isinstance(term, Member):
            value = _member(self._evaluate(term.owner), self._evaluate(term.key))
        else:
            value = term
        length = len(as_text(value))
        self.ledger.spend(length)
        check_length(length)
        return value

    def _call(self, call: Call) -> Json:
        name = call.name.lower()
        if name == "if" and len(call.arguments) == 3:
            condition = self._evaluate(call.arguments[0])
            if is_unknown(condition):
                return _unknown_of(condition)
            return self._evaluate(call.arguments[1 if condition else 2])
        if name.startswith("list"):
            return MASK
        if name not in (*FUNCTIONS, "parameters", "variables", "copyindex"):
            return gap(f"{call.name}()")
        arguments: list[Any] = [self._evaluate(each) for each in call.arguments]
        if name not in _KEEP_THEIR_PARTS and (unknown := list(filter(is_unknown, arguments))):
            return _unknown_of(unknown[0])
        try:
            if name in ("parameters", "variables"):
                return self._look_up(name, *arguments)
            if name == "copyindex":
                return self._index(*arguments)
            value: Json = FUNCTIONS[name](*arguments)
        except MISUSE:
            raise TemplateError(f"{call.name}() cannot take these arguments.") from None
        # What is made of a secret is one too, unless the secret can still be seen in it.
        if isinstance(value, str) and any(
            secret not in value
            and any(secret in each for each in arguments if isinstance(each, str))
            for secret in self.ledger.secure_values
        ):
            self.ledger.secure_values.add(value)
        return value

    def _index(self, loop: str | int = 0, offset: int = 0) -> int:
        if isinstance(loop, int):
            return self.loops[0][1] + loop
        return dict(self.loops)[loop.lower()] + offset

    def _look_up(self, section: str, name: str) -> Json:
        key = (section, name.lower())
        if key not in self._known:
            if key in self._pending:
                raise TemplateError(f"The value of '{name}' depends on itself.")
            self._pending.add(key)
            try:
                self._known[key] = (self._parameter if section == "parameters" else self._variable)(
                    name
                )
            except DefinitionError as error:
                raise TemplateError(f"In {error.place.json_path}: {error.message}") from None
            finally:
                self._pending.remove(key)
        return self._known[key]

    def _variable(self, name: str) -> Json:
        variables = self._template.get("variables")
        if variables.get(name).present or name in variables.members():
            return self.resolve(variables.get(name))
        for loop in variables.get("copy").items():
            if loop.get("name").text().lower() == name.lower():
                return self._copies(loop)
        raise TemplateError(f"The template has no variable '{name}'.")

    def _parameter(self, name: str) -> Json:
        declared = self._template.get("parameters").get(name)
        if not declared.present:
            raise TemplateError(f"The template has no parameter '{name}'.")
        is_secure = str(declared.get("type").value).lower().startswith("secure")
        value = self._given[name.lower()]() if name.lower() in self._given else None
        # ADF's own parameters files give "" for each secret.
        if value is None or (is_secure and value == ""):
            value = self.resolve(declared.get("defaultValue"))
        if not is_secure:
            return gap(f"the parameter '{name}'") if value is None else value
        self.ledger.secure_values |= _texts_in(Node(value, declared.place)) - {"", MASK}
        return value or MASK


def _texts_in(node: Node) -> set[str]:
    return {each.value for each in node.walk() if isinstance(each.value, str)}


def _is_a_list_of_loops(key: str, node: Node) -> bool:
    return (
        key == "copy"
        and isinstance(node.value, list)
        and bool(node.value)
        and all(isinstance(each, dict) and {"count", "input"} <= each.keys() for each in node.value)
    )


def _unknown_of(value: Json) -> str:
    return found[0] if (found := GAP.search(str(value))) else MASK


def _member(owner: Json, key: Json) -> Json:
    if unknown := list(filter(is_unknown, (owner, key))):
        return _unknown_of(unknown[0])
    if isinstance(owner, list) and isinstance(key, int) and 0 <= key < len(owner):
        item: Json = owner[key]
        return item
    if isinstance(owner, dict) and isinstance(key, str):
        for name, value in owner.items():
            if name.lower() == key.lower():
                return value
    raise TemplateError("This expression reads a property or an item that is not there.")
