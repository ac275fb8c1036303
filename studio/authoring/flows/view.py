"""An open data flow as the graph and the panel see it. One with faults shows too."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from factories.definitions.errors import DefinitionError
from factories.validation.findings import Finding
from runner.dataflows.parser import parse_expression
from runner.dataflows.syntax import Step
from studio.authoring.document import OpenDocument
from studio.authoring.editor import in_javascript_units
from studio.authoring.flows.script import FlowScript
from studio.authoring.flows.statements import as_name

if TYPE_CHECKING:
    from runner.dataflows.inspection import Analysis, ColumnInfo, Problem

_AROUND = 60


@dataclass(frozen=True)
class Fault:
    finding: Finding
    step: Step | None = None
    offset: int | None = None
    """In the script."""
    before: str = ""
    after: str = ""
    """Its line, on each side of the place."""
    caret: int = 0
    """The offset as a browser counts."""


class FlowView:
    """Its members raise DefinitionError if the JSON has another shape."""

    def __init__(self, document: OpenDocument) -> None:
        self.document = document
        self.script = FlowScript(document.shown, document.selection.unfinished)

    @property
    def chosen(self) -> Step | None:
        return self.script.step(next(iter(self.document.selection.chosen), ""))

    @cached_property
    def _analysis(self) -> "Analysis":
        # It loads DuckDB, which no other page of Author needs.
        from runner.dataflows.inspection import analyse

        return analyse(self.script.gathered(), self.document.definitions, self.document.catalog)

    def columns(self, stream: str) -> "list[ColumnInfo]":
        found = self._analysis.schemas.items()
        return next((each for name, each in found if name.casefold() == stream.casefold()), [])

    def reachable(self, streams: Iterable[str]) -> "list[tuple[str, ColumnInfo]]":
        """Their columns, each as an expression must spell it in a step that reads them all."""
        found = [(name, each) for name in streams for each in self.columns(name)]
        names = Counter(each.name.casefold() for _, each in found)
        made = Counter((each.stream, each.name.casefold()) for _, each in found)
        spelled = []
        for stream, each in found:
            side = each.stream if made[each.stream, each.name.casefold()] == 1 else stream
            is_alone = names[each.name.casefold()] == 1
            spelled.append((f"{side}@" * (not is_alone) + as_name(each.name), each))
        return spelled

    def _unfinished_problems(self) -> "list[Problem]":
        """Read with the rest of the script, its fault may show far from the control."""
        from runner.dataflows.inspection import Problem

        script = self.script
        for step in () if script.is_readable else script.steps:
            if span := script.unfinished_span(step):
                alone = re.sub(".", " ", script.text[: span[0]]) + script.unfinished
                try:
                    parse_expression(alone, FlowScript(script.gathered()).node.place, step.name)
                except DefinitionError as error:
                    return [Problem.of(error)]
        return []

    @cached_property
    def faults(self) -> list[Fault]:
        script, found = self.script, []
        own, lines = script.gathered(), script.text.split("\n")
        place = FlowScript(own).node.place
        for each in self._unfinished_problems() or self._analysis.problems:
            # One in a flowlet has that flowlet's lines.
            if each.finding.place != place or not 0 < each.line <= len(lines):
                found.append(Fault(each.finding))
                continue
            line, at = lines[each.line - 1], each.column - 1
            offset = sum(len(earlier) + 1 for earlier in lines[: each.line - 1]) + at
            inside = (s for s in script.steps if s.at.offset <= offset <= s.end)
            before, after = line[:at][-_AROUND:].lstrip(), line[at:][:_AROUND]
            caret = in_javascript_units(script.text[:offset])
            step = next(inside, script.step(each.step))
            found.append(Fault(each.finding, step, offset, before, after, caret))
        said = {each.finding.message for each in found}
        scripts = {place, *(each.get("script").place for each in script.entries)}
        for finding in self.document.findings:
            path = finding.place.path
            if finding.message not in said and finding.place not in scripts:
                entry = next((e for e in script.entries if e.place.path == path[:4]), None)
                step = script.step(str(entry.get("name").value)) if entry else None
                found.append(Fault(finding, step))
        return found
