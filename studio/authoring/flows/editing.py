"""What the operations on a data flow share."""

import re
from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from runner.dataflows.parser import parse_expression, parse_script
from studio.authoring.document import OpenDocument
from studio.authoring.flows.script import FlowScript, Splice
from studio.authoring.flows.statements import RESERVED, Statement


def script_of(document: OpenDocument) -> FlowScript:
    script = FlowScript(document.resource, document.selection.unfinished)
    if document.kind is not Kind.DATA_FLOW or script.is_power_query:
        raise document.resource.root.error("Only a mapping data flow has steps.")
    return script


def chosen_statement(document: OpenDocument) -> Statement:
    script = script_of(document)
    if step := script.step(next(iter(document.selection.chosen), "")):
        return Statement(script, step)
    raise script.node.error("Choose a step first.")


def readable(script: FlowScript) -> FlowScript:
    if not script.is_readable:
        raise script.node.error("Mend the script first: not all of it can be read.")
    return script


def typed(request: Node) -> str:
    return request.get("value").text().replace("\r\n", "\n")


def put_typed(document: OpenDocument, script: FlowScript, text: str, *splices: Splice) -> None:
    """Makes the splices, which bring `text`. It is kept even if it does not parse."""
    script.splice(*splices)
    try:
        call = parse_expression(f"f({text})", script.node.place)
        if call.calls("f") and len(call.parts) <= 1:
            return
    except DefinitionError:
        pass
    refuse_taking_in(document, f"{text} is not one whole expression.")
    document.selection.unfinished = text


def refuse_taking_in(document: OpenDocument, fault: str) -> None:
    """After something was put in that does not parse alone. Then the script must not parse."""
    if (script := script_of(document)).is_readable:
        # An open brace or comment found its end further on, and took in all between.
        raise script.node.error(
            f"{fault} Look for a stray comma, or for a bracket, a brace, a quote or a comment "
            "that is not closed."
        )


def require_type(script: FlowScript, text: str) -> None:
    with suppress(DefinitionError):
        parsed = parse_script(f"parameters{{a as {text} (0)}}", script.node.place)
        if len(parsed.parameters) == 1:
            return
    raise script.node.error(f"'{text}' is not a type, as string, decimal(10,2) and long[] are.")


def require_name(script: FlowScript, name: str, of: str) -> None:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]*", name):
        raise script.node.error(f"A {of}'s name has only letters and digits, and a letter first.")
    if name in RESERVED:
        raise script.node.error(f"'{name}' is a value, so it cannot be a {of}'s name.")
