"""The parts of one statement, and changes that touch nothing around them."""

import re
from contextlib import suppress
from dataclasses import dataclass

from factories.definitions.errors import DefinitionError
from runner.dataflows.parser import parse_expression
from runner.dataflows.syntax import Step, Term
from studio.authoring.flows.kinds import Argument, Rows
from studio.authoring.flows.script import FlowScript, Span, Splice

BETWEEN = ",\n     "
"""As ADF's studio lays out arguments."""

RESERVED = ("true", "false", "null")
_CLAUSES = ("groupBy", "over", "asc", "desc", "partitionBy", "pivotBy")
_BRACED = r"\{(?:\\.|[^}\\])*\}"
_COLUMN = rf"(?:\w+@)*(?:[^\W\d]\w*|{_BRACED})"
DECLARATION = re.compile(rf"(\w+|{_BRACED})\s+as\s*", re.DOTALL)


def as_name(name: str) -> str:
    if re.fullmatch(r"[^\W\d]\w*", name) and name not in RESERVED:
        return name
    return "{" + re.sub(r"([{}\\])", r"\\\1", name) + "}"


def typed_name(typed: str) -> str:
    """Someone who types `unit price` need not know about braces."""
    return typed if re.fullmatch(_BRACED, typed) else as_name(typed)


def quoted(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text).replace("\n", "\\n") + "'"


@dataclass(frozen=True)
class Statement:
    script: FlowScript
    step: Step

    @property
    def span(self) -> Span:
        return self.step.at.offset, self.step.end

    def terms(self, rows: Rows) -> list[Term]:
        if rows.clause:
            return self.step.inside(rows.clause)
        if rows.calls:
            return self.step.clauses(*rows.calls)
        free = [t for t in self.step.arguments if t.kind != "option" and not t.calls(*_CLAUSES)]
        if rows.shape == "branch":
            return [each for each in free if each.kind != "local"]
        if rows.shape == "key" and len(free) == 1:
            return self._conjuncts(free[0])
        return free

    def _is_infix(self, term: Term, name: str) -> bool:
        """And not in brackets, so that its text is just its two sides and the sign."""
        if not term.calls(name) or len(term.parts) != 2:
            return False
        return term.span == (term.parts[0].span[0], term.parts[1].span[1])

    def _conjuncts(self, term: Term) -> list[Term]:
        if self._is_infix(term, "and"):
            return [each for part in term.parts for each in self._conjuncts(part)]
        return [term]

    def cells(self, rows: Rows, term: Term) -> list[Span]:
        """Two, if it has the usual shape. A column that keeps its name is both."""
        start, end = term.span
        if rows.shape == "pair" and term.kind == "column":
            return [(start + len(term.stream) + bool(term.stream), end), term.span]
        if rows.shape == "pair" and term.kind == "member":
            return [(term.at.offset + 1, end), term.span]
        if (rows.shape == "pair" and term.kind == "assignment") or (
            rows.shape == "key" and self._is_infix(term, "equals")
        ):
            return [each.span for each in term.parts]
        if rows.shape == "call" and term.parts:
            return [(start, start + len(term.name)), term.parts[0].span]
        if term.kind == "declaration" and (found := DECLARATION.match(self.script.text, start)):
            return [found.span(1), (found.end(), end)]
        return [term.span]

    def with_cell(self, rows: Rows, term: Term, index: int, text: str) -> Splice:
        cells = self.cells(rows, term)
        if len(cells) == 2 and index == 0 and rows.shape in ("pair", "typed"):
            is_name = term.kind != "assignment" or term.parts[0].kind == "column"
            text = typed_name(text) if is_name else text
        if rows.shape == "pair" and term.kind in ("column", "member"):
            name, value = map(self.script.spelling, cells)
            if index == 0:
                return term.span, value if text == name else f"{text} = {value}"
            # A key to group by brings its own name. A mapping keeps the one that it writes.
            is_key = rows.clause != "mapColumn" and re.fullmatch(_COLUMN, text)
            return term.span, text if is_key or text == value else f"{name} = {text}"
        if rows.shape == "key" and (len(cells) == 2 or len(self.terms(rows)) > 1):
            text = self._as_operand("==" if len(cells) == 2 else "&&", text)
        return cells[index], text

    def _as_operand(self, sign: str, text: str) -> str:
        """In brackets, if the sign beside it would take only a part of it."""
        with suppress(DefinitionError):
            if parse_expression(f"0 {sign} {text}", self.script.node.place).parts[0].span != (0, 1):
                return f"({text})"
        return text

    def with_row(self, rows: Rows, text: str) -> Splice:
        if terms := self.terms(rows):
            start, end = terms[-1].span
            if rows.shape == "key":
                last = self.script.spelling((start, end))
                last = f"({last})" if self._is_infix(terms[-1], "or") else last
                return (start, end), f"{last}\n     && {text}"
            return (end, end), BETWEEN + " " * 5 * bool(rows.clause) + text
        if empty := self.step.clauses(rows.clause):
            return empty[0].span, f"{rows.clause}({text})"
        text = f"{rows.clause}({text})" if rows.clause else text
        if self.step.arguments and (rows.clause not in ("", "mapColumn") or rows.shape == "key"):
            start = self.step.arguments[0].span[0]
            return (start, start), text + BETWEEN
        return self.appended(text)

    def without_row(self, rows: Rows, term: Term) -> Splice:
        if rows.clause:
            clause = next(c for c in self.step.clauses(rows.clause) if term in c.parts)
            if len(clause.parts) > 1:
                return without(term.span, [each.span for each in clause.parts])
            term = clause
        siblings = list(self.step.arguments)
        siblings = siblings if term in siblings else self.terms(rows)
        return without(term.span, [each.span for each in siblings])

    def argument(self, argument: Argument) -> Term | None:
        return next(iter(self.step.inside(argument.clause)[argument.index :]), None)

    def with_argument(self, argument: Argument, text: str) -> list[Splice]:
        """With no text, it is taken out."""
        rows = Rows("", "single", clause=argument.clause)
        if term := self.argument(argument):
            return [(term.span, text) if text else self.without_row(rows, term)]
        return [self.with_row(rows, text)] if text else []

    def with_option(self, name: str, text: str) -> list[Splice]:
        """With no text, it is taken out."""
        options = (each for each in self.step.arguments if each.kind == "option")
        term = next((each for each in options if each.name.casefold() == name.casefold()), None)
        if term is None:
            return [self.appended(f"{name}: {text}")] if text else []
        siblings = [each.span for each in self.step.arguments]
        return [(term.parts[0].span, text) if text else without(term.span, siblings)]

    def appended(self, text: str) -> Splice:
        if self.step.arguments:
            end = self.step.arguments[-1].span[1]
            return (end, end), BETWEEN + text
        end = self.script.text.rindex(")", 0, self.script.name_span(self.step)[0])
        return (end, end), text


def without(span: Span, siblings: list[Span]) -> Splice:
    """It takes one separator with it."""
    at = siblings.index(span)
    if at:
        return (siblings[at - 1][1], span[1]), ""
    return (span[0], siblings[1][0] if siblings[1:] else span[1]), ""
