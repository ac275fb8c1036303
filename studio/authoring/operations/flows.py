"""Edits to a data flow. But for `set-script`, each is about the step that is chosen."""

import re

from factories.definitions.editing import put
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from runner.copy.sides import traits_of
from runner.dataflows.parser import parse_script
from runner.dataflows.syntax import Term
from studio.authoring.document import OpenDocument
from studio.authoring.flows.editing import (
    chosen_statement,
    put_typed,
    readable,
    refuse_taking_in,
    require_name,
    require_type,
    script_of,
    typed,
)
from studio.authoring.flows.kinds import KINDS, Argument, Rows, kind_of
from studio.authoring.flows.mentions import renamed_stream
from studio.authoring.flows.script import Splice, step_name, streams_of
from studio.authoring.flows.starters import filled
from studio.authoring.flows.statements import BETWEEN, Statement, as_name, quoted
from studio.authoring.operations.base import apply, operation
from studio.authoring.operations.renames import note_rename

_ENDING = re.compile(r"~>\s*(\w+)(?:\s*@\s*\([^)]*\))?(?>\s|/\*.*?\*/)*+\Z", re.DOTALL)


@operation("set-script")
def set_script(document: OpenDocument, request: Node) -> None:
    script_of(document).write(typed(request))


@operation("set-statement")
def set_statement(document: OpenDocument, request: Node) -> None:
    """It may become several. If none has the step's name, the last one renames the step."""
    statement, text = chosen_statement(document), typed(request).strip()
    script, step = statement.script, statement.step
    if not _ENDING.search(text):
        # Without its ending it would run into the next statement.
        text += " ~> " + script.spelling((script.name_span(step)[0], step.end))
    try:
        names = [each.name for each in parse_script(text, script.node.place).steps]
    except DefinitionError:
        names = []
    ending, new_name = _ENDING.search(text), ""
    if ending and step.name not in (*names, ending[1]):
        text, new_name = text[: ending.start(1)] + step.name + text[ending.end(1) :], ending[1]
    script.splice((statement.span, text))
    if not names:
        refuse_taking_in(document, "That is not a whole statement.")
    if new_name:
        _rename(document, new_name)


@operation("add-step")
def add_step(document: OpenDocument, request: Node) -> None:
    """It goes between the chosen step and that step's readers. A sink branches off instead."""
    script = readable(script_of(document))
    word = request.get("operation").choice([name for name, each in KINDS.items() if each.new])
    kind, name = KINDS[word], script.free_name(word)
    inputs, splices = list[str](), list[Splice]()
    earlier = [each for each in script.steps if each.operation == "source"]
    if kind.inputs:
        before = chosen_statement(document).step
        if before.operation == "sink":
            raise request.error("Nothing follows a sink. Choose the step that it is to follow.")
        read = {each.casefold() for step in script.steps for each in step.inputs}
        own = streams_of(before)
        inputs = [next((each for each in own if each.casefold() not in read), own[0])]
        if kind.inputs == 2:
            others = script.streams_for(before)
            if not others:
                raise request.error(f"{kind.label} takes two streams. Add another source first.")
            inputs.append(next((s for s in others[::-1] if s.casefold() not in read), others[-1]))
        earlier = [s for s in script.steps if s.name.casefold() in map(step_name, inputs)]
        if word == "sink":
            earlier = script.steps
        else:
            splices = [
                (span, f"{name}@matched" if word == "split" else name)
                for step in script.steps
                for span in script.input_spans(step)
                if script.spelling(span).casefold() == inputs[0].casefold()
            ]
        if word == "select":
            # It makes its columns anew, so those after it no longer go by the earlier name.
            splices += [
                ((term.at.offset, term.at.offset + len(term.stream)), name)
                for step in script.steps
                if inputs[0].casefold() in map(str.casefold, step.inputs)
                for term in step.terms()
                if term.kind == "column" and term.stream.casefold() == inputs[0].casefold()
            ]
    arguments = filled(kind.new, document, script, inputs) if inputs else kind.new
    text = f"{', '.join(inputs)} {word}({arguments}) ~> {name}".lstrip()
    text += "@(matched, rest)" * (word == "split")
    if script.steps and not earlier:
        splices.append(((script.steps[0].at.offset,) * 2, f"{text}\n"))
    else:
        end = earlier[-1].end if earlier else len(script.text)
        splices.append(((end, end), "\n" * bool(end) + text))
    script.splice(*splices)
    document.selection.chosen, document.selection.tab = [name], ""


@operation("name-step")
def name_step(document: OpenDocument, request: Node) -> None:
    _rename(document, typed(request).strip())


def _rename(document: OpenDocument, name: str) -> None:
    statement = chosen_statement(document)
    script, step = readable(statement.script), statement.step
    if name == step.name:
        return
    require_name(script, name, "step")
    if script.step(name) not in (None, step):
        raise script.node.error(f"There is already a step named '{name}'.")
    if entry := script.entry(step.name):
        put(document.content, entry.get("name"), name)
    script.splice((script.name_span(step), name), *renamed_stream(script, step.name, name))
    note_rename(document, "ends", step.name, name)
    document.selection.chosen = [name]


@operation("remove-step")
def remove_step(document: OpenDocument, request: Node) -> None:
    statement = chosen_statement(document)
    script, step = statement.script, statement.step
    others = [each for each in script.steps if each is not step]
    readers = [s.name for s in others if step.name.casefold() in map(str.casefold, s.needs)]
    if readers and (not step.inputs or step.operation == "sink"):
        message = f"'{step.name}' is read by {', '.join(readers)}. Change or remove that first."
        raise script.node.error(message)
    start, end = statement.span
    if script.text[end : end + 1] == "\n":
        end += 1
    elif script.text[start - 1 : start] == "\n":
        start -= 1
    rewired: dict[int, Splice] = {}
    for old in (step.name, *streams_of(step)) if step.inputs else ():
        rewired |= {each[0][0]: each for each in renamed_stream(script, old, step.inputs[0])}
    script.splice(((start, end), ""), *rewired.values())
    before = script.step(step.inputs[0]) if step.inputs else None
    document.selection.chosen = [before.name] if before else []


@operation("set-input")
def set_input(document: OpenDocument, request: Node) -> None:
    """The step's own `old@column` follows. The index after the last adds an input."""
    statement, index = chosen_statement(document), request.get("index").integer()
    script, step = statement.script, statement.step
    new, spans = request.get("value").choice(script.streams_for(step)), script.input_spans(step)
    if not 0 <= index < len(spans):
        end = spans[-1][1] if spans else step.at.offset
        script.splice(((end, end), f", {new}" if spans else f"{new} "))
        return
    old = step.inputs[index]
    qualified = (t.at.offset for t in step.terms() if t.stream.casefold() == old.casefold())
    is_only = [each.casefold() for each in step.inputs].count(old.casefold()) == 1
    script.splice((spans[index], new), *(((at, at + len(old)), new) for at in qualified if is_only))


@operation("refer-step")
def refer_step(document: OpenDocument, request: Node) -> None:
    statement = chosen_statement(document)
    statement.script.list_steps((), statement.script.unmatched() - {statement.step.name.casefold()})
    if (entry := statement.script.entry(statement.step.name)) is None:
        raise statement.script.node.error("Mend the script first: not all of it can be read.")
    kind = request.get("kind").choice([Kind.DATASET, Kind.LINKED_SERVICE])
    asked = {"op": "refer", "kind": kind, "value": typed(request)}
    apply(document, Node({**asked, "path": [*entry.get(kind).place.path]}, request.place))
    if dataset := kind == Kind.DATASET and document.definitions.find(Kind.DATASET, typed(request)):
        # ADF needs this with a table, and it is wrong with files.
        traits = traits_of(dataset, document.definitions, document.catalog)
        stated = statement.step.option("format")
        if "table" in traits and stated is None:
            wanted = "'query'" if statement.step.option("query") else "'table'"
            statement.script.splice(*statement.with_option("format", wanted))
        elif "files" in traits and stated and stated.value == "table":
            statement.script.splice(*statement.with_option("format", ""))


@operation("set-option")
def set_option(document: OpenDocument, request: Node) -> None:
    statement, reading = chosen_statement(document), request.get("as").text()
    text = str(request.get("value").flag()).lower() if reading == "flag" else typed(request)
    name = request.get("name").text()
    if reading in ("text", "lines") and text:
        text = quoted(text)
    elif reading == "word":
        text = text.strip() and f"[{quoted(text.strip())}]"
    elif reading == "words":
        words = ", ".join(quoted(each.strip()) for each in text.split(",") if each.strip())
        text = words and f"[{words}]"
    put_typed(document, statement.script, text.strip(), *statement.with_option(name, text.strip()))
    _follow_option(chosen_statement(document), name)


def _follow_option(statement: Statement, name: str) -> None:
    """Two options mean nothing to ADF without another."""
    step, script = statement.step, statement.script
    stated = step.option("format")
    if name == "query" and stated and stated.value in ("table", "query"):
        wanted = "'query'" if step.option("query") else "'table'"
        script.splice(*statement.with_option("format", wanted))
    elif name == "partitionFileNames" and step.option(name) and not step.clauses("partitionBy"):
        script.splice(statement.appended("partitionBy('hash', 1)"))


@operation("set-argument")
def set_argument(document: OpenDocument, request: Node) -> None:
    statement, text = chosen_statement(document), typed(request).strip()
    form = kind_of(statement.step).form
    arguments = {each.label: each for each in form if isinstance(each, Argument)}
    if (argument := arguments.get(request.get("label").text())) is None:
        raise request.error("That part of the step is no longer there.")
    if not (text or argument.index):
        raise request.error("This cannot be empty.")
    if argument.index > len(statement.step.inside(argument.clause)):
        raise request.error("Fill in the one above it first.")
    put_typed(document, statement.script, text, *statement.with_argument(argument, text))


def _rows(statement: Statement, request: Node) -> Rows:
    rows = {each.label: each for each in kind_of(statement.step).form if isinstance(each, Rows)}
    if found := rows.get(request.get("rows").text()):
        return found
    raise request.error("That part of the step is no longer there.")


def _term(statement: Statement, rows: Rows, request: Node) -> Term:
    terms, index = statement.terms(rows), request.get("index").integer()
    if not 0 <= index < len(terms):
        raise request.error("That row is no longer there.")
    return terms[index]


@operation("set-cell")
def set_cell(document: OpenDocument, request: Node) -> None:
    statement = chosen_statement(document)
    rows = _rows(statement, request)
    term, cell = _term(statement, rows, request), request.get("cell").integer()
    if not (text := typed(request).strip()):
        raise request.error("This cannot be empty.")
    if not 0 <= cell < len(statement.cells(rows, term)):
        raise request.error("That row is no longer there.")
    if rows.shape == "typed" and cell:
        require_type(statement.script, text)
    span, spelled = statement.with_cell(rows, term, cell, text)
    if rows.shape != "typed" and spelled.endswith(text):
        put_typed(document, statement.script, text, (span, spelled))
    else:
        statement.script.splice((span, spelled))


@operation("add-row")
def add_row(document: OpenDocument, request: Node) -> None:
    statement = chosen_statement(document)
    rows, inputs = _rows(statement, request), list(statement.step.inputs)
    # A sink with no mapping writes every column, and its first row must not drop the others.
    is_first = rows.clause == "mapColumn" and not statement.terms(rows)
    text = filled("EVERY" if is_first else rows.new, document, statement.script, inputs)
    statement.script.splice(statement.with_row(rows, text))


@operation("remove-row")
def remove_row(document: OpenDocument, request: Node) -> None:
    statement = chosen_statement(document)
    rows = _rows(statement, request)
    statement.script.splice(statement.without_row(rows, _term(statement, rows, request)))


@operation("declare-columns")
def declare_columns(document: OpenDocument, request: Node) -> None:
    """Adds to a source's columns. `columns` has each one's type by its name."""
    statement, members = chosen_statement(document), request.get("columns").members()
    declared = (f"{as_name(name)} as {each.text()}" for name, each in members.items())
    rows = Rows("", "typed", clause="output")
    statement.script.splice(statement.with_row(rows, f"{BETWEEN}     ".join(declared)))
