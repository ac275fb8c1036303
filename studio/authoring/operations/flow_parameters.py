"""Edits to a data flow's parameters."""

import re

from factories.definitions.editing import free_name
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from runner.dataflows.parser import parse_expression
from runner.dataflows.syntax import Term
from studio.authoring.document import OpenDocument
from studio.authoring.flows.editing import readable, require_type, script_of, typed
from studio.authoring.flows.parameters import Declared, declared_in
from studio.authoring.flows.script import FlowScript
from studio.authoring.flows.statements import BETWEEN, as_name, without
from studio.authoring.operations.base import operation
from studio.authoring.operations.renames import note_rename


def _meant(script: FlowScript, request: Node) -> Declared:
    declared, index = declared_in(script), request.get("index").integer()
    if not 0 <= index < len(declared):
        raise request.error("That parameter is no longer there.")
    return declared[index]


def _reads(script: FlowScript, name: str) -> list[Term]:
    terms = [term for each in script.parameters for term in each.walk()]
    terms += [term for step in script.steps for term in step.terms()]
    return [t for t in terms if t.kind == "parameter" and t.name.casefold() == name.casefold()]


@operation("add-flow-parameter")
def add_parameter(document: OpenDocument, request: Node) -> None:
    script = readable(script_of(document))
    declared = declared_in(script)
    text = f"{free_name('parameter', [each.term.name for each in declared])} as string"
    if declared:
        script.splice(((declared[-1].span[1],) * 2, BETWEEN + text))
    else:
        end = script.after_parameters
        ending = "\n" * bool(script.text and not end)
        script.splice(((0, end), f"parameters{{\n     {text}\n}}{ending}"))


@operation("remove-flow-parameter")
def remove_parameter(document: OpenDocument, request: Node) -> None:
    script = readable(script_of(document))
    meant, spans = _meant(script, request), [each.span for each in declared_in(script)]
    if reads := _reads(script, meant.term.name):
        readers = ", ".join(dict.fromkeys(each.at.step or "a default" for each in reads))
        raise request.error(f"'{meant.term.name}' is read by {readers}. Change that first.")
    if len(spans) > 1:
        script.splice(without(meant.span, spans))
    else:
        script.write(script.text[script.after_parameters :].lstrip("\r\n"))


@operation("set-flow-parameter-name")
def name_parameter(document: OpenDocument, request: Node) -> None:
    script, name = readable(script_of(document)), typed(request).strip().removeprefix("$")
    meant = _meant(script, request)
    old = meant.term.name
    if name == old:
        return
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) or as_name(name) != name:
        raise request.error(
            "A parameter's name has only letters, digits and _, and no digit first."
        )
    if any(p.name.casefold() == name.casefold() != old.casefold() for p in script.parameters):
        raise request.error(f"There is already a parameter named '{name}'.")
    spelled = re.compile(r"\$\s*(\w+|\{(?:\\.|[^}\\])*\})")
    reads = (spelled.match(script.text, each.at.offset) for each in _reads(script, old))
    script.splice((meant.name, name), *((each.span(1), name) for each in reads if each))
    note_rename(document, "parameters", old, name)


@operation("set-flow-parameter-type")
def type_parameter(document: OpenDocument, request: Node) -> None:
    script, text = script_of(document), typed(request).strip()
    require_type(script, text)
    script.splice((_meant(script, request).type, text))


@operation("set-flow-parameter-default")
def default_parameter(document: OpenDocument, request: Node) -> None:
    script, text = script_of(document), typed(request).strip()
    meant = _meant(script, request)
    try:
        parse_expression(text or "0", script.node.place)
    except DefinitionError as error:
        raise request.error(f"{text} cannot be a default. {error.message}") from None
    if text and meant.term.parts:
        script.splice((meant.term.parts[0].span, text))
    else:
        script.splice(((meant.type[1], meant.span[1]), text and f" ({text})"))
