"""Edits to a data flow. But for `set-script`, each is about the step that is chosen."""

import re
from collections.abc import Iterator

from factories.definitions.editing import free_name, put
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from runner.copy.sides import traits_of
from runner.dataflows.syntax import Step, Term
from studio.authoring.document import OpenDocument
from studio.authoring.flows.kinds import KINDS, Rows, kind_of
from studio.authoring.flows.script import FlowScript, Splice, step_name, streams_of
from studio.authoring.flows.statements import BETWEEN, Statement, as_name, quoted
from studio.authoring.flows.view import FlowView
from studio.authoring.operations.base import apply, operation
from studio.authoring.operations.renames import note_rename

_TAKE_A_STREAM = {
    **dict.fromkeys(("byname", "bynames", "bypath", "hascolumn", "haspath"), 1),
    **dict.fromkeys(("columns", "columnnames"), 0),
}
"""Functions, each with the argument that may name a stream."""


def _script(document: OpenDocument) -> FlowScript:
    if document.kind is not Kind.DATA_FLOW:
        raise document.resource.root.error("Only a data flow has steps.")
    return FlowScript(document.resource)


def _chosen(document: OpenDocument) -> Statement:
    script = _script(document)
    if step := script.step(next(iter(document.selection.chosen), "")):
        return Statement(script, step)
    raise script.node.error("Choose a step first.")


def _readable(script: FlowScript) -> FlowScript:
    if not script.is_readable:
        raise script.node.error("Mend the script first: not all of it can be read.")
    return script


def _typed(request: Node) -> str:
    return request.get("value").text().replace("\r\n", "\n")


def _origins(document: OpenDocument, streams: list[str]) -> list[dict[str, str]]:
    """For each stream, its columns with the step that each comes from."""
    view = FlowView(document)
    return [{each.name: each.stream for each in view.columns(name)} for name in streams]


def _filled(template: str, document: OpenDocument, script: FlowScript, inputs: list[str]) -> str:
    """A new step or row begins with columns that are there, so that it is valid if it can be."""
    left, right, *_ = *_origins(document, inputs), dict[str, str](), dict[str, str]()
    shared = [each for each in left if each in right]
    keys = [next(iter(shared or each), "id") for each in (left, right)]
    # As in ADF's studio, a column goes by the step that made it, if that tells the sides apart.
    origins = [left.get(keys[0], ""), right.get(keys[1], "")]
    sides = origins if all(origins) and origins[0] != origins[1] else inputs
    step = script.step(next(iter(document.selection.chosen), ""))
    taken = [*left, *(each.name for each in (step.terms() if step else ()))]
    words = {
        "NAME": free_name("column", taken),
        "COLUMN": as_name(next(iter(left), "id")),
        "EVERY": f"{BETWEEN}     ".join(map(as_name, left)) or "each(match(true()))",
        **{w: f"{s}@{as_name(k)}" for w, s, k in zip(("LEFT", "RIGHT"), sides, keys, strict=False)},
    }
    return re.sub("NAME|COLUMN|EVERY|LEFT|RIGHT", lambda m: words.get(m[0], "id"), template)


@operation("set-script")
def set_script(document: OpenDocument, request: Node) -> None:
    _script(document).write(_typed(request))


@operation("set-statement")
def set_statement(document: OpenDocument, request: Node) -> None:
    statement, text = _chosen(document), _typed(request).strip()
    if not (ending := re.search(r"~>\s*(\w+)(?:\s*@\s*\([^)]*\))?\Z", text)):
        # Without its ending it would run into the next statement.
        text += " ~> " + statement.script.spelling(
            (statement.script.name_span(statement.step)[0], statement.step.end)
        )
    old = statement.step.name
    if ending and ending[1] != old:
        text = text[: ending.start(1)] + old + text[ending.end(1) :]
    statement.script.splice((statement.span, text))
    if ending and ending[1] != old:
        _rename(document, ending[1])


@operation("add-step")
def add_step(document: OpenDocument, request: Node) -> None:
    """It goes between the chosen step and that step's readers. A sink branches off instead."""
    script = _readable(_script(document))
    word = request.get("operation").choice([name for name, each in KINDS.items() if each.new])
    kind, name = KINDS[word], script.free_name(word)
    inputs, splices = list[str](), list[Splice]()
    earlier = [each for each in script.steps if each.operation == "source"]
    if kind.inputs:
        before = _chosen(document).step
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
    arguments = _filled(kind.new, document, script, inputs) if inputs else kind.new
    text = f"{', '.join(inputs)} {word}({arguments}) ~> {name}".lstrip()
    text += "@(matched, rest)" * (word == "split")
    if script.steps and not earlier:
        splices.append(((script.steps[0].at.offset,) * 2, f"{text}\n"))
    else:
        end = earlier[-1].end if earlier else len(script.text)
        splices.append(((end, end), "\n" * bool(end) + text))
    script.splice(*splices)
    document.selection.chosen, document.selection.tab = [name], ""


def _uses(script: FlowScript, used: Step, new: str, *, keeps_branch: bool) -> Iterator[Splice]:
    """Wherever another statement names that step."""
    branches = "|".join(used.branches)
    tail = rf"(?:@(?:{branches})\b)?" if branches and not keeps_branch else ""
    pattern = re.compile(rf"{used.name}\b{tail}", re.IGNORECASE)
    for step in (each for each in script.steps if each is not used):
        starts = [start for start, _ in script.input_spans(step)]
        for term in step.terms():
            starts += [term.at.offset] if term.stream else []
            starts += [each.at.offset + 1 for each in _stream_literals(term, used.name)]
        matches = (pattern.match(script.text, start) for start in starts)
        yield from ((each.span(), new) for each in matches if each)


def _stream_literals(term: Term, name: str) -> list[Term]:
    found: tuple[Term, ...] = ()
    if term.kind == "call" and (at := _TAKE_A_STREAM.get(term.name.casefold())) is not None:
        found = term.parts[at : at + 1]
    elif term.calls("match"):
        tests = (t for t in term.walk() if t.calls("equals", "notEquals", "equalsIgnoreCase"))
        about = (t for t in tests if any(p.name in ("stream", "origin") for p in t.parts))
        found = tuple(part for test in about for part in test.parts)
    return [t for t in found if t.kind == "literal" and step_name(str(t.value)) == name.casefold()]


@operation("name-step")
def name_step(document: OpenDocument, request: Node) -> None:
    _rename(document, _typed(request).strip())


def _rename(document: OpenDocument, name: str) -> None:
    statement = _chosen(document)
    script, step = _readable(statement.script), statement.step
    if name == step.name:
        return
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]*", name):
        raise script.node.error("A step's name has only letters and digits, and a letter first.")
    if script.step(name) not in (None, step):
        raise script.node.error(f"There is already a step named '{name}'.")
    if entry := script.entry(step.name):
        put(document.content, entry.get("name"), name)
    script.splice((script.name_span(step), name), *_uses(script, step, name, keeps_branch=True))
    note_rename(document, "ends", step.name, name)
    document.selection.chosen = [name]


@operation("remove-step")
def remove_step(document: OpenDocument, request: Node) -> None:
    statement = _chosen(document)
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
    rewired = _uses(script, step, step.inputs[0], keeps_branch=False) if step.inputs else ()
    script.splice(((start, end), ""), *rewired)
    before = script.step(step.inputs[0]) if step.inputs else None
    document.selection.chosen = [before.name] if before else []


@operation("set-input")
def set_input(document: OpenDocument, request: Node) -> None:
    """The step's own `old@column` follows. The index after the last adds an input."""
    statement, index = _chosen(document), request.get("index").integer()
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
    statement = _chosen(document)
    statement.script.list_steps()
    if (entry := statement.script.entry(statement.step.name)) is None:
        raise statement.script.node.error("Mend the script first: not all of it can be read.")
    kind = request.get("kind").choice([Kind.DATASET, Kind.LINKED_SERVICE])
    asked = {"op": "refer", "kind": kind, "value": _typed(request)}
    apply(document, Node({**asked, "path": [*entry.get(kind).place.path]}, request.place))
    if dataset := kind == Kind.DATASET and document.definitions.find(Kind.DATASET, _typed(request)):
        # ADF needs this with a table, and it is wrong with files.
        traits = traits_of(dataset, document.definitions, document.catalog)
        stated = statement.step.option("format")
        if "table" in traits and stated is None:
            statement.script.splice(*statement.with_option("format", "'table'"))
        elif "files" in traits and stated and stated.value == "table":
            statement.script.splice(*statement.with_option("format", ""))


@operation("set-option")
def set_option(document: OpenDocument, request: Node) -> None:
    statement, reading = _chosen(document), request.get("as").text()
    text = str(request.get("value").flag()).lower() if reading == "flag" else _typed(request)
    if reading == "text" and text:
        text = quoted(text)
    elif reading == "words":
        words = ", ".join(quoted(each.strip()) for each in text.split(",") if each.strip())
        text = words and f"[{words}]"
    statement.script.splice(*statement.with_option(request.get("name").text(), text.strip()))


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
    statement = _chosen(document)
    rows = _rows(statement, request)
    term, cell = _term(statement, rows, request), request.get("cell").integer()
    if not (text := _typed(request).strip()):
        raise request.error("This cannot be empty.")
    if not 0 <= cell < len(statement.cells(rows, term)):
        raise request.error("That row is no longer there.")
    statement.script.splice(statement.with_cell(rows, term, cell, text))


@operation("add-row")
def add_row(document: OpenDocument, request: Node) -> None:
    statement = _chosen(document)
    rows, inputs = _rows(statement, request), list(statement.step.inputs)
    # A sink with no mapping writes every column, and its first row must not drop the others.
    is_first = rows.clause == "mapColumn" and not statement.terms(rows)
    text = _filled("EVERY" if is_first else rows.new, document, statement.script, inputs)
    statement.script.splice(statement.with_row(rows, text))


@operation("remove-row")
def remove_row(document: OpenDocument, request: Node) -> None:
    statement = _chosen(document)
    rows = _rows(statement, request)
    statement.script.splice(statement.without_row(rows, _term(statement, rows, request)))


@operation("declare-columns")
def declare_columns(document: OpenDocument, request: Node) -> None:
    """Adds to a source's columns. `columns` has each one's type by its name."""
    statement, members = _chosen(document), request.get("columns").members()
    declared = (f"{as_name(name)} as {each.text()}" for name, each in members.items())
    rows = Rows("", "typed", clause="output")
    statement.script.splice(statement.with_row(rows, f"{BETWEEN}     ".join(declared)))
