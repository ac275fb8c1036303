"""The `parameters{…}` that begin a script, and their form."""

import re
from contextlib import suppress
from dataclasses import dataclass

from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import JsonSyntaxError, parse_document
from factories.definitions.resources import Kind, Resource
from runner.dataflows.syntax import Term
from studio.authoring.flows.needs import default_of
from studio.authoring.flows.script import FlowScript, Span
from studio.authoring.flows.statements import DECLARATION
from studio.authoring.forms.parts import Part, Tab, op

TYPES = ("string", "integer", "long", "double", "decimal(10,2)", "boolean", "date", "timestamp")

_SPACE = r"(?:\s|/\*(?:(?!\*/).)*\*/)*"
_SEPARATOR = re.compile(rf"{_SPACE}[,}}]{_SPACE}\Z", re.DOTALL)
_HEADS = ("Name", "Type", "Default")


@dataclass(frozen=True)
class Declared:
    term: Term
    span: Span
    name: Span
    type: Span


def declared_in(script: FlowScript) -> list[Declared]:
    text, terms, found = script.text, script.parameters, []
    limits = [*(each.at.offset for each in terms[1:]), script.after_parameters]
    for term, limit in zip(terms, limits, strict=False):
        start, default = term.at.offset, term.parts[0].span if term.parts else None
        head = DECLARATION.match(text, start)
        after = _SEPARATOR.search(text, default[1] if default else start, limit)
        if not head or not after:
            raise term.at.error("A comment stands inside this parameter. Move it out.")
        type_end = text.rindex("(", 0, default[0]) if default else after.start()
        kind = head.end(), len(text[:type_end].rstrip())
        found.append(Declared(term, (start, after.start()), head.span(1), kind))
    return found


def parameters_tab(script: FlowScript) -> Tab:
    try:
        lines = [_row(script, at, each) for at, each in enumerate(declared_in(script))]
    except DefinitionError as error:
        return Tab("Parameters", [Part("group", label="Parameters", help=error.message)])
    help = "Expressions read them as $name. A default is an expression, so text has quotes: 'eu'."
    data = {"add": op("add-flow-parameter"), "heads": _HEADS if lines else (), "noun": "parameter"}
    return Tab("Parameters", [Part("rows", (), "Parameters", help, lines, data)])


def _row(script: FlowScript, index: int, declared: Declared) -> Part:
    term, cells = declared.term, []
    values = (term.name, script.spelling(declared.type), default_of(term))
    for label, value in zip(_HEADS, values, strict=True):
        change = op(f"set-flow-parameter-{label.lower()}", index=index)
        data = {"op": change, "waits": True, "value": value, "completes": label == "Default"}
        data["hints"] = (*TYPES, "string[]") if label == "Type" else ()
        template = "code" if "\n" in value else "text"
        cells.append(Part(template, (), label, data=data, position=(change,)))
    remove = {"remove": op("remove-flow-parameter", index=index)}
    return Part("row", (), f"parameter {term.name}", parts=cells, data=remove)


def standing_origins(text: str, origins: dict[str, str]) -> dict[str, str]:
    """Without the renames of parameters that were undone, or were followed by another."""
    became: dict[str, str] = {}
    with suppress(DefinitionError, JsonSyntaxError):
        for each in FlowScript(Resource(Kind.DATA_FLOW, "", parse_document(text))).parameters:
            became.setdefault(origins.get(f"parameters/{each.name}", each.name), each.name)
    others = {key: first for key, first in origins.items() if not key.startswith("parameters/")}
    return others | {f"parameters/{name}": first for first, name in became.items() if name != first}
