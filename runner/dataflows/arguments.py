"""The values that an activity gives a flow's parameters."""

from factories.definitions.node import Json, Node
from runner.dataflows import types
from runner.dataflows.errors import Origin, Position
from runner.dataflows.parser import parse_expression
from runner.dataflows.syntax import Term


def given_terms(parameters: Node) -> dict[str, Term]:
    """Text is source text, so a string brings its own quotes. Other JSON stands for itself."""
    found = {}
    for name, node in parameters.members().items():
        if isinstance(node.value, dict) and node.get("value").present:
            node = node.get("value")
        if isinstance(node.value, str):
            found[name] = parse_expression(node.value or "''", node.place)
        elif node.present:
            found[name] = _literal(node.value, Position(Origin(node.place, ""), 0))
    return found


def _literal(value: Json, at: Position) -> Term:
    if isinstance(value, dict):
        pairs = (_literal(each, at) for pair in value.items() for each in pair)
        return Term("call", at, "associate", tuple(pairs))
    if isinstance(value, list):
        return Term("call", at, "array", tuple(_literal(each, at) for each in value))
    if value is None or isinstance(value, bool):
        return Term("call", at, "null" if value is None else str(value).lower())
    kind = {str: types.STRING, int: types.LONG}.get(type(value), types.DOUBLE)
    return Term("literal", at, value=value, type=kind)
