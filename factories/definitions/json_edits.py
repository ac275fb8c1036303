"""Changing a JSON text so that what did not change keeps its layout, comments and spelling."""

import json
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from factories.definitions.json_text import TOKEN, parse_value, strict_text
from factories.definitions.node import Json

_COMMENTS = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)


@dataclass
class _Span:
    start: int
    end: int = 0
    key: re.Match[str] | None = None
    children: "list[_Span]" = field(default_factory=list)

    @property
    def first(self) -> int:
        return self.key.start() if self.key else self.start


def rewrite(text: str, value: Json) -> str:
    """A text that parses as `value`. The old one must parse too."""
    root = _spans(text)
    rewritten = _Rewriter(text).value(root, parse_value(text), value)
    return text[: root.start] + rewritten + text[root.end :]


def formatted(text: str) -> str:
    """One member to a line, four spaces deep. Comments and the spelling of values stay."""
    lines, depth, is_fresh, end = [""], 0, True, 0
    tokens = [*TOKEN.finditer(strict_text(text))]
    for place, token in enumerate(tokens):
        spelling, before = token[0], tokens[place - 1][0] if place else ""
        for comment in _COMMENTS.finditer(text, end, token.start()):
            is_trailing = lines[-1] and "\n" not in text[end : comment.start()]
            lines[-1:] = (
                [f"{lines[-1]} {comment[0]}"]
                if is_trailing
                else [lines[-1], "    " * depth + comment[0]]
            )
            is_fresh = True
        is_closing = spelling in ("}", "]")
        depth -= is_closing
        is_empty = (
            is_closing and before in ("{", "[") and not _COMMENTS.search(text, end, token.start())
        )
        if (is_fresh or is_closing) and not is_empty:
            lines.append("    " * depth)
        lines[-1] += spelling + " " * (spelling == ":")
        depth += spelling in ("{", "[")
        is_fresh, end = spelling in ("{", "[", ","), token.end()
    return "\n".join([*lines, *_COMMENTS.findall(text, end)]).strip() + "\n"


def _spans(text: str) -> _Span:
    stack, key = [_Span(0)], None
    tokens = list(TOKEN.finditer(strict_text(text)))
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token[0] in ("}", "]"):
            stack.pop().end = token.end()
        elif following and following[0] == ":":
            key = token
        elif token[0] not in (",", ":"):
            span, key = _Span(*token.span(), key), None
            stack[-1].children.append(span)
            if token[0] in ("{", "["):
                stack.append(span)
    return stack[0].children[0]


class _Rewriter:
    def __init__(self, text: str) -> None:
        self._text = text
        indented = re.search(r'\n([ \t]+)["{\[]', text)
        self._unit = indented[1] if indented else "    "

    def value(self, span: _Span, old: Json, new: Json) -> str:
        if json.dumps(old) == json.dumps(new):
            return self._text[span.start : span.end]
        olds, news = _members(old), _members(new)
        # A key that stands twice has more spans than the object has members.
        if not (olds and news) or type(old) is not type(new) or len(olds) != len(span.children):
            return self._dumped(new, span.start)
        return self._container(span, olds, news)

    def _container(
        self, span: _Span, olds: list[tuple[str | None, Json]], news: list[tuple[str | None, Json]]
    ) -> str:
        text, children = self._text, span.children
        head = text[span.start : children[0].first]
        gap = f",\n{self._indent_at(children[0].first)}" if "\n" in head else ", "
        parts = [head]
        for place, ((key, value), source) in enumerate(zip(news, _pair(olds, news), strict=True)):
            if place:
                parts.append(
                    text[children[source - 1].end : children[source].first] if source else gap
                )
            label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
            if source is None:
                parts.append(label + self._dumped(value, children[0].first))
                continue
            child, (old_key, old_value) = children[source], olds[source]
            label = text[child.first : child.start] if key == old_key else label
            parts.append(label + self.value(child, old_value, value))
        return "".join([*parts, text[children[-1].end : span.end]])

    def _dumped(self, value: Json, at: int) -> str:
        dumped = json.dumps(value, indent=self._unit, ensure_ascii=False)
        return dumped.replace("\n", "\n" + self._indent_at(at))

    def _indent_at(self, offset: int) -> str:
        line = self._text[self._text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]


def _members(value: Json) -> list[tuple[str | None, Json]]:
    if isinstance(value, dict):
        return list(value.items())
    return [(None, item) for item in value] if isinstance(value, list) else []


def _pair(
    olds: list[tuple[str | None, Json]], news: list[tuple[str | None, Json]]
) -> list[int | None]:
    """For each new member, the old one that it continues."""
    old_ids, new_ids = ([_identity(*member) for member in each] for each in (olds, news))
    sources: list[int | None] = [None] * len(news)
    for _, old_start, old_stop, new_start, new_stop in SequenceMatcher(
        None, old_ids, new_ids, autojunk=False
    ).get_opcodes():
        for source, place in zip(
            range(old_start, old_stop), range(new_start, new_stop), strict=False
        ):
            sources[place] = source
    return sources


def _identity(key: str | None, value: Json) -> str:
    name = value.get("name") if isinstance(value, dict) else None
    return key if key is not None else name if isinstance(name, str) else json.dumps(value)
