"""The form of a data flow, or of the step that is chosen in it."""

from dataclasses import dataclass, field
from typing import Any

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from runner.dataflows.syntax import Step, Term, is_cache
from studio.authoring.document import OpenDocument, is_within
from studio.authoring.flows.board import OFFERS, graph_of
from studio.authoring.flows.completion import words_for
from studio.authoring.flows.kinds import Argument, Option, Rows, kind_of
from studio.authoring.flows.parameters import TYPES, parameters_tab
from studio.authoring.flows.script import UNREADABLE, Span, streams_of
from studio.authoring.flows.statements import Statement
from studio.authoring.flows.view import FlowView
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.panel import Panel
from studio.authoring.forms.parts import Part, Tab, more, op
from studio.authoring.forms.resources import data_flow_tabs


def flow_views(document: OpenDocument) -> dict[str, Any]:
    """For `authoring/design.html`. It settles `document.selection`."""
    view, selection = FlowView(document), document.selection
    panel = Panel(document.shown.name, "Data flow")
    controls = Controls(document, document.definitions, frozenset({"v2"}))
    try:
        if view.script.is_power_query:
            panel.caveat = "Power Query has no graph. Its script is in the JSON."
            panel.open_tab, *_ = panel.tabs = data_flow_tabs(controls)
            return {"panel": panel}
        _jump(view)
        step, graph = view.chosen, graph_of(view)
        selection.chosen = [step.name] if step else []
        if step:
            panel.title, panel.type_label = step.name, kind_of(step).label
            panel.tabs = _StepForm(view, controls, Statement(view.script, step)).tabs()
        else:
            panel.tabs = [*data_flow_tabs(controls), parameters_tab(view.script)]
    except DefinitionError as error:
        panel.fault = f"{error.place.json_path}: {error.message}"
        return {"panel": panel}
    script = {"value": view.script.text, "op": op("set-script")}
    panel.tabs.append(Tab("Script", [Part("flow_script", label="Script", data=script)]))
    panel.open_tab = next((t for t in panel.tabs if t.name == selection.tab), panel.tabs[0])
    selection.tab = panel.open_tab.name
    beside = [each for part in panel.open_tab.walk() for each in part.findings]
    faults = [
        each
        for each in view.faults
        if each.finding not in beside
        # One that stops the whole script from being read explains why no column is known.
        and (step in (None, each.step) or not each.step or not view.script.is_readable)
    ]
    faults = list({each.finding.message: each for each in faults}.values())
    views = {"panel": panel, "graph": graph, "offers": OFFERS, "step": step, "faults": faults}
    return views | {"words": words_for(view)}


def _jump(view: FlowView) -> None:
    """To what a finding or a search's hit is about."""
    selection, path = view.document.selection, tuple(view.document.selection.focus)
    selection.focus = []
    entry = next((each for each in view.script.entries if is_within(path, each.place.path)), None)
    if entry:
        selection.chosen, selection.tab = [str(entry.get("name").value)], ""
    elif path:
        selection.chosen = []
        selection.tab = "Script" if is_within(path, view.script.node.place.path) else ""


@dataclass
class _StepForm:
    view: FlowView
    controls: Controls
    statement: Statement
    _placed: list[int] = field(default_factory=list)

    @property
    def step(self) -> Step:
        return self.statement.step

    def tabs(self) -> list[Tab]:
        step = self.step
        if step.operation == UNREADABLE:
            return [Tab("Settings", [self._text_of_it()])]
        sides = [("In", each) for each in step.inputs] + [("Out", s) for s in streams_of(step)]
        tables = [(side, name, self.view.columns(name)) for side, name in sides]
        return [
            Tab("Settings", self._settings()),
            Tab("Columns", [Part("flow_columns", data={"tables": tables})]),
        ]

    def _settings(self) -> list[Part]:
        step, form = self.step, kind_of(self.step).form
        is_end = step.operation in ("source", "sink")
        help = "An expression that reads this sink in a run's output does not follow a new name."
        help *= step.operation == "sink"
        main = [
            self._part("text", "Name", op("name-step"), help, value=step.name),
            *(self._input(index, name) for index, name in enumerate(step.inputs)),
            *([self._input(len(step.inputs), "")] if step.operation == "union" else []),
            *([self._store()] if is_end else []),
        ]
        rare, is_set = list[Part](), False
        for each in form:
            if isinstance(each, Rows):
                main += self._branches(each) if each.shape == "branch" else [self._rows(each)]
            elif isinstance(each, Argument):
                main.append(self._argument(each))
            else:
                (rare if each.is_rare else main).append(self._option(each))
                is_set |= each.is_rare and step.option(each.name) is not None
        if not form:
            return [*main, self._text_of_it()]
        whole = self._text_of_it()
        return [
            *main,
            *more("More settings", rare, (), is_open=is_set),
            *more("As text, with every option", [whole], (), is_open=False),
        ]

    def _part(self, template: str, label: str, change: str, help: str = "", **data: Any) -> Part:
        # Half an expression would not parse, so nothing is sent while it is being typed.
        data |= {"op": change, "waits": True}
        return Part(template, (), label, help, data=data, position=(change,))

    def _with_faults(self, part: Part, span: Span) -> Part:
        for at, each in enumerate(self.view.faults):
            # What is unfinished has its fault just past its end.
            is_here = each.offset is not None and span[0] <= each.offset <= span[1]
            if is_here and at not in self._placed:
                part.findings.append(each.finding)
                self._placed.append(at)
        return part

    def _source(self, label: str, change: str, span: Span, **data: Any) -> Part:
        text = self.view.script.spelling(span)
        template = "code" if "\n" in text else "text"
        data = {"completes": True, **data}
        return self._with_faults(self._part(template, label, change, value=text, **data), span)

    def _choice(self, label: str, change: str, choices: list[str], chosen: str) -> Part:
        chosen = next((each for each in choices if each.casefold() == chosen.casefold()), chosen)
        options = [(each, each or "Choose…") for each in dict.fromkeys([*choices, chosen])]
        return self._part("choice", label, change, options=options, chosen=chosen)

    def _text_of_it(self) -> Part:
        text = self.view.script.spelling(self.statement.span)
        return self._part("code", "Statement", op("set-statement"), value=text, completes=True)

    def _input(self, index: int, name: str) -> Part:
        labels = ["Left stream", "Right stream"] if len(self.step.inputs) == 2 else []
        label = "Incoming stream" if index == 0 else f"Stream {index + 1}"
        label = labels[index] if labels and self.step.operation != "union" else label
        choices = self.view.script.streams_for(self.step)
        return self._choice(label, op("set-input", index=index), choices, name)

    def _store(self) -> Part:
        script = self.view.script
        entry = script.entry(self.step.name) or Node(None, script.settings.place / "sources" / 0)
        is_inline = entry.get("linkedService").present and not entry.get("dataset").present
        kind = Kind.LINKED_SERVICE if is_inline else Kind.DATASET
        part = self.controls.reference(
            entry.get(kind), kind, kind.label.capitalize(), is_optional=is_cache(self.step)
        )
        if part.template == "choice":
            part.data["op"] = op("refer-step", kind=kind)
            if part.parts:
                part.help = "Its parameters get their values in the activity that runs the flow."
            part.parts = []
        return part

    def _argument(self, argument: Argument) -> Part:
        change = op("set-argument", label=argument.label)
        if term := self.statement.argument(argument):
            return self._source(argument.label, change, term.span, help=argument.help)
        return self._part("text", argument.label, change, argument.help, completes=True)

    def _branches(self, rows: Rows) -> list[Part]:
        terms, lines = self.statement.terms(rows), []
        names = [*self.step.branches, *[""] * (len(terms) + 1)]
        for at, term in enumerate(terms):
            cells = [
                self._part("text", rows.heads[0], op("name-branch", index=at), value=names[at]),
                self._source(
                    rows.heads[1], op("set-cell", rows=rows.label, index=at, cell=0), term.span
                ),
            ]
            remove = {"remove": op("remove-branch", index=at)}
            lines.append(Part("row", (), f"{rows.label} {at + 1}", parts=cells, data=remove))
        change, help = op("name-branch", index=len(terms)), "With no name, they are dropped."
        return [
            Part("rows", (), rows.label, "", lines, {"add": op("add-branch"), "heads": rows.heads}),
            self._part("text", "Branch for other rows", change, help, value=names[len(terms)]),
        ]

    def _option(self, option: Option) -> Part:
        term = self.step.option(option.name)
        change = op("set-option", name=option.name, as_=option.reading)
        if option.reading == "flag" and (term is None or term.calls("true", "false")):
            is_on = term.calls("true") if term else option.default
            return self._part("flag", option.label, change, is_on=is_on)
        if option.reading == "lines" and (term is None or _is_literal(term)):
            part = self._part("code", option.label, change, value=term.value if term else "")
        elif term is None or (option.reading == "text" and _is_text(term)):
            value = term.value if term else ""
            part = self._part("text", option.label, change, value=value)
            if option.choices:
                part = self._choice(option.label, change, list(option.choices), value)
        elif _lists_words(option, term):
            value = ", ".join(each.value for each in term.parts)
            part = self._part("text", option.label, change, value=value)
        else:
            return self._source(
                option.label, op("set-option", name=option.name, as_="source"), term.span
            )
        part.data["placeholder"] = "With commas between" * (option.reading == "words")
        return self._with_faults(part, term.span) if term else part

    def _rows(self, rows: Rows) -> Part:
        lines = [self._row(rows, at, each) for at, each in enumerate(self.statement.terms(rows))]
        if rows.shape == "single" and len(lines) == 1:
            return lines[0].parts[0]
        data = {"add": op("add-row", rows=rows.label), "heads": rows.heads if lines else ()}
        help = ""
        if not lines and self.step.operation == "source":
            help = "Preview data can list them for you."
        elif not lines and self.step.operation == "sink":
            help = "With none, every column is written under its own name."
        return Part("rows", (), rows.label, help, lines, data)

    def _row(self, rows: Rows, index: int, term: Term) -> Part:
        spans, cells = self.statement.cells(rows, term), []
        for cell, span in enumerate(spans):
            label = rows.heads[cell] if len(spans) == 2 else rows.label
            change = op("set-cell", rows=rows.label, index=index, cell=cell)
            if rows.calls and cell == 0 and len(spans) == 2:
                cells.append(self._choice(label, change, list(rows.calls), term.name))
            else:
                hints = TYPES if rows.shape == "typed" and cell else ()
                is_name = rows.shape == "pair" and cell < len(spans) - 1
                completes = rows.shape != "typed" and not is_name
                if is_name and span[1] == spans[1][1]:
                    # It is a part of the expression, whose faults belong there.
                    value = self.view.script.spelling(span)
                    cells.append(self._part("text", label, change, value=value))
                else:
                    cells.append(
                        self._source(label, change, span, hints=hints, completes=completes)
                    )
        remove = op("remove-row", rows=rows.label, index=index)
        row = Part("row", (), f"{rows.label} {index + 1}", parts=cells, data={"remove": remove})
        return row if rows.shape == "single" else self._with_faults(row, term.span)


def _is_literal(term: Term) -> bool:
    return term.kind == "literal" and isinstance(term.value, str)


def _is_text(term: Term) -> bool:
    return _is_literal(term) and "\n" not in term.value


def _lists_words(option: Option, term: Term) -> bool:
    if option.reading == "word":
        return term.calls("array") and len(term.parts) == 1 and _is_text(term.parts[0])
    return option.reading == "words" and term.calls("array") and all(map(_is_word, term.parts))


def _is_word(term: Term) -> bool:
    return _is_text(term) and "," not in term.value and term.value == term.value.strip()
