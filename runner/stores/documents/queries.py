"""The common forms of SQL-like queries and of OData filters. Any other is refused by name."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from runner.formats.json_values import Moment

Path = tuple[str, ...]
Condition = tuple[Any, ...]
"""("and" | "or", a, b), ("not", a), or (comparison, path, literal)."""

_WORDS = {"eq": "=", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_SIGNS = {"<>": "!=", **{sign: sign for sign in _WORDS.values()}}
_CONSTANTS = {"true": True, "false": False, "null": None}
_CLAUSES = ("where", "order", "limit", "offset", "allow", "join", "group", "in", "with")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "'": "'", '"': '"', "\\": "\\", "/": "/"}
_DOUBLING = r"""(?:\w*'(?:[^']|'')*'|"(?:[^"]|"")*")"""
_ESCAPING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_MOMENT = r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[-+]\d\d:?\d\d)?)?"
_GUID = r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?[LlMmDd]?"


class NotUnderstood(Exception):
    """Its text names the part."""


@dataclass
class Select:
    source: Path = ()
    alias: str = ""
    columns: list[tuple[Path, str]] = field(default_factory=list)
    """Each with its alias, if it has one. None means all."""
    where: Condition | None = None
    order: list[tuple[Path, bool]] = field(default_factory=list)
    """The flag is for descending."""
    skip: int = 0
    limit: int | None = None


class Parser:
    def __init__(self, text: str, *, has_escapes: bool = False, folds_names: bool = False) -> None:
        """With `has_escapes`, a backslash escapes, and both kinds of quote make text."""
        texts = _ESCAPING if has_escapes else _DOUBLING
        token = rf"{texts}|{_GUID}|{_MOMENT}|{_NUMBER}\b|[\w$]+|[<>!]=|<>|\S"
        self._tokens = re.findall(token, text.strip().removesuffix(";"), re.DOTALL)[::-1]
        self._has_escapes, self._folds_names = has_escapes, folds_names

    def select(self) -> Select:
        found = Select()
        self._expect("select")
        if self._take("top"):
            found.limit = self._count()
        if not self._take("*"):
            while not found.columns or self._take(","):
                path = self.path()
                found.columns.append((path, self._name() if self._take("as") else ""))
        self._expect("from")
        found.source = self.path()
        if self._take("as") or self._next not in ("", *_CLAUSES):
            found.alias = self._name()
        if self._take("where"):
            found.where = self.condition()
        if self._take("order"):
            self._expect("by")
            found.order = self.order()
        while self._next in ("limit", "offset"):
            if self._pop().lower() == "limit":
                found.limit = self._count()
            else:
                found.skip = self._count()
        if self._take("allow"):
            self._expect("filtering")
        self.end()
        return found

    def order(self) -> list[tuple[Path, bool]]:
        found: list[tuple[Path, bool]] = []
        while not found or self._take(","):
            found.append((self.path(), not self._take("asc") and self._take("desc")))
        return found

    def condition(self) -> Condition:
        found = self._conjunction()
        while self._take("or"):
            found = ("or", found, self._conjunction())
        return found

    def path(self) -> Path:
        if self._next in ("distinct", "value") and self._tokens[-2:-1] not in (["."], [","]):
            following = "".join(self._tokens[-2:-1]).lower()
            if following not in ("", "from", "as", "asc", "desc", *_WORDS, *_SIGNS):
                raise self._refusal()
        steps = [self._name()]
        while self._next in (".", "/", "["):
            if self._pop() != "[":
                steps.append(self._name())
            elif self._has_escapes and self._next[:1] in ("'", '"'):
                steps.append(self._literal())
                self._expect("]")
            else:
                raise NotUnderstood("an index in [ ]")
        if self._next == "(":
            raise NotUnderstood(f"the function {steps[-1]}")
        return tuple(steps)

    def end(self) -> None:
        if self._tokens:
            raise self._refusal()

    def _conjunction(self) -> Condition:
        found = self._comparison()
        while self._take("and"):
            found = ("and", found, self._comparison())
        return found

    def _comparison(self) -> Condition:
        if self._take("not"):
            return ("not", self._comparison())
        if self._take("("):
            found = self.condition()
            self._expect(")")
            return found
        path = self.path()
        if self._take("in"):
            self._expect("(")
            found = ("=", path, self._literal())
            while self._take(","):
                found = ("or", found, ("=", path, self._literal()))
            self._expect(")")
            return found
        if not (sign := _WORDS.get(self._next) or _SIGNS.get(self._next)):
            raise self._refusal()
        self._pop()
        return (sign, path, self._literal())

    def _literal(self) -> Any:
        token = self._pop()
        if token.lower() in _CONSTANTS:
            return _CONSTANTS[token.lower()]
        if re.fullmatch(_GUID, token):
            return token.lower()
        if re.fullmatch(_MOMENT, token):
            return Moment(token)
        if re.fullmatch(_NUMBER, token):
            return Decimal(token.rstrip("LlMmDd"))
        if self._has_escapes and len(token) > 1 and token[0] in "'\"":
            return re.sub(r"\\(.)", _unescaped, token[1:-1])
        kind, _, rest = token.partition("'")
        text = rest[:-1].replace("''", "'")
        if rest and kind.lower() in ("datetime", "datetimeoffset"):
            return Moment(text)
        if rest and kind.lower() in ("", "guid"):
            return text.lower() if kind else text
        raise NotUnderstood(f"'{token}' as a value")

    def _name(self) -> str:
        if len(self._next) > 1 and self._next[0] == '"' and not self._has_escapes:
            return self._pop()[1:-1].replace('""', '"')
        if not re.fullmatch(r"[^\W\d]\w*", self._next):
            raise self._refusal()
        return self._pop().lower() if self._folds_names else self._pop()

    def _count(self) -> int:
        if not self._next.isdecimal():
            raise self._refusal()
        return int(self._pop())

    @property
    def _next(self) -> str:
        return self._tokens[-1].lower() if self._tokens else ""

    def _pop(self) -> str:
        if not self._tokens:
            raise self._refusal()
        return str(self._tokens.pop())

    def _take(self, word: str) -> bool:
        return self._next == word and bool(self._pop())

    def _expect(self, word: str) -> None:
        if not self._take(word):
            raise self._refusal()

    def _refusal(self) -> NotUnderstood:
        return NotUnderstood(f"'{self._tokens[-1]}'" if self._tokens else "a query that ends there")


def _unescaped(found: re.Match[str]) -> str:
    if found[1] not in _ESCAPES:
        raise NotUnderstood(f"the escape {found[0]}")
    return _ESCAPES[found[1]]


def source_of(query: str) -> str:
    """What the outermost FROM names, in a query of any form. Empty if there is none."""
    bare = re.sub(r"'(?:[^'\\]|\\.)*'", "''", query)
    while (outer := re.sub(r"\([^()]*\)", " ", bare)) != bare:
        bare = outer
    found = re.search(r"(?i)\bfrom\s+([^\s;,]+)", bare)
    return found[1] if found else ""
