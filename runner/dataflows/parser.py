"""Reads the script. It has no statement separator, so each statement ends at its `~> name`."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from factories.definitions.errors import Place
from runner.dataflows import types
from runner.dataflows.errors import Origin, Position, ScriptError
from runner.dataflows.syntax import Script, Step, Term
from runner.dataflows.types import Type

T = TypeVar("T")

_SPACE = re.compile(r"(?>\s|\ufeff|/\*.*?\*/)*+", re.DOTALL)
_WORD = r"[^\W\d]\w*"
_NAME = rf"{_WORD}|\{{(?:\\.|[^}}\\])*\}}"
_STREAM = r"\w+(?:@\w+)?"
_NUMBER = r"0[xX][\da-fA-F]+|(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?[lLfFdD]?"
_QUOTED = r"'(?:\\.|[^'\\])*'"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"} | {c: c for c in "\\'\""}
MOST_DEPTH = 60
LONGEST_CHAIN = 500
"""Of operators, members and indexes, each of which holds all that comes before it."""
_LEVELS = (
    {"||": "or"},
    {"&&": "and"},
    {"|": "bitwiseOr"},
    {"^": "bitwiseXor"},
    {"&": "bitwiseAnd"},
    {"===": "===", "==": "equals", "!=": "notEquals", "<=>": "equalsIgnoreCase"},
    {"<=": "lesserOrEqual", ">=": "greaterOrEqual", "<": "lesser", ">": "greater"},
    {"+": "add", "-": "minus"},
    {"*": "multiply", "/": "divide", "%": "mod"},
)
_OPERATORS = {sign: (at, name) for at, level in enumerate(_LEVELS) for sign, name in level.items()}
_OPERATOR = "(?!->)(?:" + "|".join(map(re.escape, sorted(_OPERATORS, key=len, reverse=True))) + ")"


def parse_script(text: str, place: Place) -> Script:
    return _Parser(Origin(place, text)).script()


def parse_expression(text: str, place: Place, step: str = "") -> Term:
    parser = _Parser(Origin(place, text, step))
    term = parser.expression()
    parser.expect(r"\Z", "the end of the expression")
    return term


def _unescaped(text: str) -> str:
    def meaning(found: re.Match[str]) -> str:
        escape = found[1]
        return chr(int(escape[1:], 16)) if len(escape) > 1 else _ESCAPES.get(escape, found[0])

    # Java spells a character outside the basic plane as two escapes.
    units = re.sub(r"\\(u[\da-fA-F]{4}|.)", meaning, text).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace")


class _Parser:
    def __init__(self, origin: Origin) -> None:
        self._origin, self._text = origin, origin.script
        self._offset = self._depth = 0
        self._rereading_left = 5 * len(self._text) + 10_000

    def _here(self) -> Position:
        if space := _SPACE.match(self._text, self._offset):
            self._offset = space.end()
        at = Position(self._origin, self._offset)
        if self._text.startswith("/*", self._offset):
            raise at.error("This comment is not closed.")
        return at

    def _peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.DOTALL).match(self._text, self._here().offset)

    def _take(self, pattern: str) -> str:
        found = self._peek(pattern)
        self._offset = found.end() if found else self._offset
        return found[0] if found else ""

    def expect(self, pattern: str, what: str) -> str:
        if not self._peek(pattern):
            raise self._unexpected(what)
        return self._take(pattern)

    def _unexpected(self, what: str) -> ScriptError:
        found = self._peek(r"\w{1,30}|~>|.")
        instead = f"'{found[0]}'" if found else "the end of the script"
        return self._here().error(f"Expected {what}, but found {instead}.")

    def _listed(self, item: Callable[[], T], end: str) -> tuple[T, ...]:
        items: list[T] = []
        while not self._take(re.escape(end)):
            if items:
                self.expect(",", f"',' or '{end}'")
            items.append(item())
        return tuple(items)

    def script(self) -> Script:
        has_parameters = self._take(r"parameters\s*\{")
        parameters = self._listed(self._parameter, "}") if has_parameters else ()
        steps = []
        while not self._peek(r"\Z"):
            steps.append(self._step())
        return Script(parameters, tuple(steps))

    def _parameter(self) -> Term:
        declared = self._declaration()
        if not self._take(r"\("):
            return declared
        default = self.expression()
        self.expect(r"\)", "')'")
        return replace(declared, parts=(default,))

    def _step(self) -> Step:
        # A guess, for the faults that come before the name is reached.
        ahead = self._peek(r".*?~>\s*(\w+)")
        self._origin = replace(self._origin, step=ahead[1] if ahead else "")
        at, inputs = self._here(), []
        if not self._peek(rf"{_WORD}\s*\("):
            inputs.append(self.expect(_STREAM, "a stream's name"))
            while self._take(","):
                inputs.append(self.expect(_STREAM, "a stream's name"))
        operation = self.expect(_WORD, "a transformation")
        self.expect(r"\(", "'('")
        arguments = self._listed(self._argument, ")")
        self.expect("~>", "'~>' and the step's name")
        name = self._origin.step = self.expect(r"\w+", "the step's name")
        end = self._offset
        branches: tuple[str, ...] = ()
        if self._take(r"@\s*\("):
            branches = self._listed(lambda: self.expect(r"\w+", "a branch's name"), ")")
            end = self._offset
        return Step(name, operation, tuple(inputs), arguments, branches, at, end)

    def _name(self) -> str:
        name = self.expect(_NAME, "a name")
        return re.sub(r"\\([{}\\])", r"\1", name[1:-1]) if name[0] == "{" else name

    def _since(self, start: int, term: Term) -> Term:
        end = self._offset
        while end > start and self._text[end - 1].isspace():
            end -= 1
        return replace(term, span=(start, end))

    def _argument(self) -> Term:
        return self._since(self._here().offset, self._bare_argument())

    def _bare_argument(self) -> Term:
        at = self._here()
        if self._peek(rf"(?:{_NAME})\s*:"):
            name = self._name()
            is_local = self._take(":=?") == ":="
            return Term("local" if is_local else "option", at, name, (self.expression(),))
        if self._peek(rf"(?:{_NAME})\s+as\b"):
            return self._declaration()
        term = self.expression()
        if self._take("=(?!=)"):
            return Term("assignment", at, parts=(term, self.expression()))
        return term

    def _declaration(self) -> Term:
        at, name = self._here(), self._name()
        self.expect(r"as\b", "'as' and a type")
        return Term("declaration", at, name, type=self._type())

    def _type(self) -> Type:
        at, depth = self._here(), self._depth
        self._descend("a type")
        if self._take(r"\("):
            members = self._listed(self._declaration, ")")
            if len({each.name.casefold() for each in members}) < len(members):
                raise at.error("Each member of a structure needs a name of its own.")
            # ADF's studio writes `({} as string)` for an object that it saw no keys in.
            named = {each.name: each.type for each in members if each.name}
            kind = types.structure(named) if named else types.STRING
        elif self._take(r"\["):
            if len(pair := self._listed(self._type, "]")) != 2:
                raise at.error("A map's type has a key and a value, as in [string,integer].")
            kind = types.mapping(*pair)
        elif (word := self.expect(_WORD, "a type").lower()) == "decimal":
            written = self._take(r"\(\s*\d+\s*,\s*\d+\s*\)")
            sizes = [int(each[:20]) for each in re.findall(r"\d+", written)]
            precision, scale = sizes or (10, 2)
            if not (0 < precision <= types.MOST_DIGITS and scale <= precision):
                raise at.error("A decimal has 1 to 38 digits, and no more after its point.")
            kind = types.decimal(precision, scale)
        elif word in types.SIMPLE:
            kind = types.SIMPLE[word]
        else:
            raise at.error(f"'{word}' is not a type.")
        while self._peek(rf"\[\s*\]|{_QUOTED}"):
            if spelling := self._take(_QUOTED):
                kind = replace(kind, format=_unescaped(spelling[1:-1]))
            else:
                self._take(r"\[\s*\]")
                self._descend("a type")
                kind = types.array(kind)
        self._depth = depth
        return kind

    def expression(self, level: int = 0) -> Term:
        self._descend("an expression")
        start = self._here().offset
        left = self._since(start, self._operand())
        while (sign := self._peek(_OPERATOR)) and _OPERATORS[sign[0]][0] >= level:
            at, (own, name) = self._here(), _OPERATORS[self._take(_OPERATOR)]
            left = self._since(start, Term("call", at, name, (left, self.expression(own + 1))))
        self._depth -= 1
        if not self._depth and self._offset - start > LONGEST_CHAIN:
            _check_chains(left)
        return left

    def _descend(self, what: str) -> None:
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise self._here().lacks(f"{what} nested over {MOST_DEPTH} deep")

    def _operand(self) -> Term:
        at = self._here()
        if sign := self._take(r"!|-(?![\d.])"):
            operand = self.expression(len(_LEVELS))
            return Term("call", at, "not" if sign == "!" else "negate", (operand,))
        term = self._primary()
        while True:
            at = self._here()
            if self._take(r"\."):
                term = Term("member", at, self._name(), (term,))
            elif self._take(r"\["):
                term = Term("call", at, "at", (term, self.expression()))
                self.expect(r"\]", "']'")
            elif self._take(r"\?"):
                term = Term("typed", at, parts=(term,), type=self._type())
            else:
                return term

    def _primary(self) -> Term:
        at = self._here()
        if number := self._take(f"-?(?:{_NUMBER})"):
            return _number(number, at)
        if quoted := self._take(_QUOTED):
            return _text(_unescaped(quoted[1:-1]), at)
        if raw := self._take("`[^`]*`"):
            return _text(raw[1:-1], at)
        if self._take('"'):
            return self._interpolated(at)
        if self._take(r"\("):
            term = self.expression()
            self.expect(r"\)", "')'")
            return term
        if self._take(r"\["):
            entries = self._listed(self._entry, "]")
            name = "associate" if any(len(each) == 2 for each in entries) else "array"
            return Term("call", at, name, tuple(term for each in entries for term in each))
        if self._take(r"@\("):
            return Term("call", at, "@", self._listed(self._argument, ")"))
        if variable := self._take(r"\$(?:\$|#|\d+)|#\w+"):
            return Term("variable", at, variable)
        if self._take(":"):
            return Term("variable", at, f":{self._name()}")
        if self._take(r"\$"):
            return Term("parameter", at, self._name())
        if self._peek("'"):
            raise at.error("This text has no closing quote.")
        return self._named(at)

    def _named(self, at: Position) -> Term:
        if cache := self._take(rf"\w+#{_WORD}\s*\("):
            stream, _, name = cache[:-1].strip().partition("#")
            return Term("cached", at, name, self._listed(self._argument, ")"), stream=stream)
        if call := self._take(rf"{_WORD}\s*\("):
            return Term("call", at, call[:-1].strip(), self._listed(self._argument, ")"))
        if word := self._take(r"(?:true|false|null)\b"):
            return Term("call", at, word)
        stream = self._take(r"(?:\w+@)+")[:-1]
        if not self._peek(_NAME):
            raise self._unexpected("a value")
        return Term("column", at, self._name(), stream=stream)

    def _entry(self) -> tuple[Term, ...]:
        key = self.expression()
        return (key, self.expression()) if self._take("->") else (key,)

    def _interpolated(self, at: Position) -> Term:
        pieces, text = list[Term](), ""
        piece = re.compile(r"\\u[\da-fA-F]{4}|\\.|\{\{|\}\}|[^\\]", re.DOTALL)
        while found := piece.match(self._text, self._offset):
            self._offset = found.end()
            if found[0] == '"':
                last = _text(_unescaped(text), at)
                return Term("call", at, "concat", (*pieces, last)) if pieces else last
            if found[0] == "{" and (inner := self._embedded()):
                pieces += [_text(_unescaped(text), at), Term("call", at, "toString", (inner,))]
                text = ""
            else:
                text += found[0][0] if found[0] in ("{{", "}}") else found[0]
        raise at.error("This text has no closing quote.")

    def _embedded(self) -> Term | None:
        """Braces that hold no expression, as in `"{}"` or a regex's `"a{2}"`, are text."""
        start, depth = self._offset, self._depth
        try:
            if not self._peek(r'"|\d+\s*\}'):
                term = self.expression()
                self.expect(r"\}", "'}'")
                return term
        except ScriptError:
            pass
        # An open quote, brace or comment was also searched to the end, though far more quickly.
        self._rereading_left -= self._offset - start + len(self._text) // 200
        if self._rereading_left < 0:
            at = Position(self._origin, start)
            raise at.lacks("so many braces in double quotes", "Use single quotes.")
        self._offset, self._depth = start, depth
        return None


def _check_chains(term: Term) -> None:
    level = [term]
    for _ in range(LONGEST_CHAIN + 1):
        if not (level := [part for each in level for part in each.parts]):
            return
    feature = f"a chain of over {LONGEST_CHAIN} operators"
    raise term.at.lacks(feature, "Spread it over several steps.")


def _text(value: str, at: Position) -> Term:
    return Term("literal", at, value=value, type=types.STRING)


def _number(spelled: str, at: Position) -> Term:
    spelled = spelled.lower()
    if len(spelled) > 1000:
        raise at.error("This number has too many digits.")
    if "x" in spelled or re.fullmatch(r"-?\d+l?", spelled):
        whole = int(spelled.removesuffix("l"), 16 if "x" in spelled else 10)
        if not -(2**63) <= whole < 2**63:
            raise at.error(f"{spelled} is too large for a long. Use toDecimal('{spelled}', 38, 0).")
        is_long = spelled.endswith("l") or not -(2**31) <= whole < 2**31
        return Term("literal", at, value=whole, type=types.LONG if is_long else types.INTEGER)
    kind = types.FLOAT if spelled.endswith("f") else types.DOUBLE
    return Term("literal", at, value=float(spelled.rstrip("lfd")), type=kind)
