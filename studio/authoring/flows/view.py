"""An open data flow as the graph and the panel see it. One with faults shows too."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from factories.validation.findings import Finding
from runner.dataflows.syntax import Step
from studio.authoring.document import OpenDocument
from studio.authoring.flows.script import FlowScript

if TYPE_CHECKING:
    from runner.dataflows.inspection import Analysis, ColumnInfo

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
        self.document, self.script = document, FlowScript(document.shown)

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

    @cached_property
    def faults(self) -> list[Fault]:
        script, found = self.script, []
        own, lines = script.gathered(), script.text.split("\n")
        place = FlowScript(own).node.place
        for each in self._analysis.problems:
            # One in a flowlet has that flowlet's lines.
            if each.finding.place != place or not 0 < each.line <= len(lines):
                found.append(Fault(each.finding))
                continue
            line, at = lines[each.line - 1], each.column - 1
            offset = sum(len(earlier) + 1 for earlier in lines[: each.line - 1]) + at
            inside = (s for s in script.steps if s.at.offset <= offset <= s.end)
            before, after = line[:at][-_AROUND:].lstrip(), line[at:][:_AROUND]
            caret = len(script.text[:offset].encode("utf-16-le")) // 2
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
