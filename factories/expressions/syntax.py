"""The grammar of version 2's `@` expressions. Every `at` is an offset in the whole string."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from factories.expressions.errors import ExpressionError
from factories.expressions.limits import MAX_LENGTH, MAX_NESTING


@dataclass(frozen=True, slots=True)
class Literal:
    at: int
    value: str | int | float | bool | None


@dataclass(frozen=True, slots=True)
class Call:
    at: int
    name: str
    """As it was spelled."""
    arguments: "tuple[Expression, ...]"


@dataclass(frozen=True, slots=True)
class Step:
    """`.name` or `[key]`. An optional one has a `?` before it."""

    key: "Expression"
    is_optional: bool


@dataclass(frozen=True, slots=True)
class Access:
    at: int
    target: Literal | Call
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Interpolation:
    at: int
    parts: "tuple[Expression, ...]"


Expression: TypeAlias = Literal | Call | Access | Interpolation

_SPACE = re.compile(r"\s*")
_NAME = re.compile(r"[\w$#]+")
_PROPERTY = re.compile(r"[\w$#][\w$#-]*")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_TEXT = re.compile(r"'((?>[^']++|'')*+)'")
_OPENING = re.compile(r"@@\{|@\{")
_KEYWORDS = {"true": True, "false": False, "null": None}
_ADVICE = {
    character: advice
    for characters, advice in {
        '"“”‘’': "Text goes in plain single quotes, as in 'text'.",
        "'": "A quote inside text is written twice, as in 'it''s'.",
        "@": "Only the start of an expression has an @.",
        "[": "Make an array with createArray(...).",
        "(": "Brackets come only after a function's name.",
        "-+*/%=<>!&|": "There are no operators. Use a function, such as add, concat or equals.",
    }.items()
    for character in characters
}


def has_expression(text: str) -> bool:
    """Whether there is anything to evaluate, as opposed to plain text and escapes."""
    if text.startswith("@"):
        return text != "@" and not text.startswith("@@")
    return "@{" in text and any(found[0] == "@{" for found in _OPENING.finditer(text))


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    """Parse a whole JSON string value, which may be plain text. Raises ExpressionError."""
    if text.startswith("@@"):
        return Literal(0, text[1:])
    if text.startswith("@") and text != "@" and not text.startswith("@{"):
        return _Parser(text, 1).until("")
    parts: list[Expression] = []
    position = 0
    while opening := _OPENING.search(text, position):
        parts.append(Literal(position, text[position : opening.start()]))
        if opening[0] == "@@{":
            parts.append(Literal(opening.start(), "@{"))
            position = opening.end()
        else:
            parser = _Parser(text, opening.end())
            parts.append(parser.until("}"))
            position = parser.position + 1
    rest = Literal(position, text[position:])
    return Interpolation(0, (*parts, rest)) if parts else rest


class _Parser:
    def __init__(self, text: str, start: int) -> None:
        self._text = text
        self._start = start
        self.position = start

    def until(self, closer: str) -> Expression:
        expression = self._expression(0)
        if self._peek() != closer:
            raise self._error("a } is missing" if closer else "it should have ended")
        return expression

    def _expression(self, depth: int) -> Expression:
        self._peek()
        at = self.position
        if depth > MAX_NESTING:
            raise ExpressionError(f"it nests more than {MAX_NESTING} levels deep", position=at)
        target = self._literal() or self._call(depth)
        steps = []
        while self._peek() in (".", "[", "?"):
            is_optional = self._take("?")
            # ADF's own documentation writes `pipeline()?Name`, with no dot.
            self._take(".")
            if self._take("["):
                key = self._expression(depth + 1)
                if not self._take("]"):
                    raise self._error("a ] is missing")
            elif name := self._match(_PROPERTY):
                key = Literal(name.start(), name[0])
            else:
                raise self._error("a property's name is missing")
            steps.append(Step(key, is_optional))
        return Access(at, target, tuple(steps)) if steps else target

    def _literal(self) -> Literal | None:
        at = self.position
        if self._peek() == "'":
            text = self._match(_TEXT)
            if not text:
                raise ExpressionError("this quote is not closed", _ADVICE["'"], position=at)
            return Literal(at, text[1].replace("''", "'"))
        number = self._match(_NUMBER)
        if not number:
            return None
        if math.isfinite(float(number[0])):
            if number[1] or number[2]:
                return Literal(at, float(number[0]))
            if len(number[0]) < 100 and -(2**63) <= int(number[0]) < 2**63:
                return Literal(at, int(number[0]))
        raise ExpressionError("this number does not fit in 64 bits", position=at)

    def _call(self, depth: int) -> Literal | Call:
        name = self._match(_NAME)
        if not name:
            raise self._error("a value is missing")
        if not self._take("("):
            if name[0].lower() in _KEYWORDS:
                return Literal(name.start(), _KEYWORDS[name[0].lower()])
            advice = "Text goes in single quotes, and a function needs ( and )."
            if name.start() == 1:
                advice += " For text that starts with @, write @@."
            raise ExpressionError("this word is not a value", advice, position=name.start())
        arguments: list[Expression] = []
        while not self._take(")"):
            if arguments and not self._take(","):
                raise self._error("a comma or ) is missing")
            arguments.append(self._expression(depth + 1))
        return Call(name.start(), name[0], tuple(arguments))

    def _peek(self) -> str:
        """The next character that is not a space. It is empty at the end."""
        if self.position - self._start > MAX_LENGTH:
            raise ExpressionError(
                f"it passes the limit of {MAX_LENGTH:,} characters",
                position=self._start + MAX_LENGTH,
            )
        self._match(_SPACE)
        return self._text[self.position : self.position + 1]

    def _take(self, character: str) -> bool:
        is_next = self._peek() == character
        self.position += is_next
        return is_next

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self.position)
        if match:
            self.position = match.end()
        return match

    def _error(self, cause: str) -> ExpressionError:
        advice = _ADVICE.get(self._peek(), "")
        return ExpressionError(cause, advice, position=self.position)
