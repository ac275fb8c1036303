"""ARM's expressions: `[concat(parameters('a'), '/b').c[0]]`."""

import re
from dataclasses import dataclass
from typing import TypeAlias

_TOKEN = re.compile(r"'(?>[^']|'')*+'|-?\d{1,18}|[\w$]+|\S")


class TemplateError(Exception):
    """Its message never quotes a value, which could be a secret."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: list["Term"]


@dataclass(frozen=True)
class Member:
    owner: "Term"
    key: "Term"


Term: TypeAlias = str | int | Call | Member


def is_bracketed(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def escaped(text: str) -> str:
    return f"[{text}" if is_bracketed(text) else text


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def parse(text: str) -> Term:
    """A text of a template, which is its own value unless it is an expression."""
    if not is_bracketed(text):
        return text
    if text.startswith("[["):
        return text[1:]
    # Reversed, so that the next one is popped.
    tokens = ["", *reversed(_TOKEN.findall(text[1:-1]))]
    term = _term(tokens)
    _expect(tokens, "")
    return term


def _term(tokens: list[str]) -> Term:
    token = tokens.pop()
    term: Term
    if len(token) > 1 and token[0] == "'":
        term = token[1:-1].replace("''", "'")
    elif re.fullmatch(r"-?\d+", token):
        term = int(token)
    elif token.isidentifier():
        while _takes(tokens, "."):
            token += "." + _name(tokens)
        _expect(tokens, "(")
        term = Call(token, [])
        while not _takes(tokens, ")"):
            if term.arguments:
                _expect(tokens, ",")
            term.arguments.append(_term(tokens))
    else:
        raise _malformed()
    while tokens[-1] in (".", "["):
        if tokens.pop() == ".":
            term = Member(term, _name(tokens))
        else:
            term = Member(term, _term(tokens))
            _expect(tokens, "]")
    return term


def _name(tokens: list[str]) -> str:
    if not re.match(r"[\w$]", tokens[-1]):
        raise _malformed()
    return tokens.pop()


def _takes(tokens: list[str], token: str) -> bool:
    return tokens[-1] == token and tokens.pop() == token


def _expect(tokens: list[str], token: str) -> None:
    if not _takes(tokens, token):
        raise _malformed()


def _malformed() -> TemplateError:
    return TemplateError("This is not an ARM expression. Text in [ and ] must start with [[.")
