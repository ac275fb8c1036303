"""Controls for what people add rows to: names with values, and declarations."""

import re
from collections.abc import Callable

from factories.definitions.node import Json, Node
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.parts import Part, op

PARAMETER_TYPES = ("String", "Int", "Float", "Bool", "Array", "Object", "SecureString")
VARIABLE_TYPES = ("String", "Boolean", "Array", "Integer")
_SQL_TYPES = ("String", "Int", "Int64", "Decimal", "Guid", "Boolean", "Date", "DateTime")


def rows(node: Node, label: str, help: str, lines: list[Part], add: str) -> Part:
    heads = [cell.label for cell in lines[0].parts] if lines else []
    return Part("rows", node.place.path, label, help, lines, {"add": add, "heads": heads})


def items(node: Node, label: str, help: str, forms: list[list[Part]], new: Json) -> Part:
    """A list of objects, each with its controls."""
    noun = re.sub(r"ies$", "y", label).removesuffix("s")
    boxes = [
        Part(
            "item",
            each.place.path,
            f"{noun} {number}",
            parts=parts,
            data={"remove": op("remove", each.place.path)},
        )
        for number, (each, parts) in enumerate(zip(node.items(), forms, strict=True), 1)
    ]
    data = {"add": op("append", node.place.path, value=new), "noun": noun.lower()}
    return Part("rows", node.place.path, label, help, boxes, data)


def row(node: Node, cells: list[Part], name: str) -> Part:
    return Part(
        "row", node.place.path, name, parts=cells, data={"remove": op("remove", node.place.path)}
    )


def named_rows(
    controls: Controls,
    node: Node,
    label: str,
    help: str,
    cells: Callable[[Node], list[Part]],
    new: Json,
    stem: str = "name",
    rename: str = "rename-member",
) -> Part:
    """An object's members, each as its name and some cells."""
    if part := controls.special(node, label, help, dict):
        return part
    lines = []
    for name, member in node.members().items():
        data = {"value": name, "op": op(rename, member.place.path), "waits": True}
        title = Part("text", member.place.path, "Name", data=data, takes_findings=False)
        lines.append(row(member, [title, *cells(member)], name))
        for number, each in enumerate(lines[-1].walk()):
            each.position = (*node.place.path, len(lines), number)
    return rows(node, label, help, lines, op("add-member", node.place.path, stem=stem, value=new))


def pairs(
    controls: Controls, node: Node, label: str, help: str, *, is_secret: bool = False
) -> Part:
    def cells(member: Node) -> list[Part]:
        return [
            controls.secret(member, "Value")
            if is_secret
            else controls.text(member, "Value", keeps=True)
        ]

    if isinstance(node.value, str):
        return controls.text(node, label, help, is_code=True)
    return named_rows(controls, node, label, help, cells, "")


def typed_pairs(controls: Controls, node: Node, label: str, help: str) -> Part:
    """A stored procedure's parameters."""

    def cells(member: Node) -> list[Part]:
        if not isinstance(member.value, dict):
            return [controls.text(member, "Value", keeps=True)]
        fixed = controls.having(takes_expressions=False)
        return [
            fixed.choice(member.get("type"), "Type", "", _SQL_TYPES),
            controls.text(member.get("value"), "Value", placeholder="NULL"),
        ]

    is_plain = controls.document.adf_version == 1 and "SqlServerStoredProcedure" in controls.traits
    return named_rows(
        controls, node, label, help, cells, "" if is_plain else {"value": "", "type": "String"}
    )


def declarations(controls: Controls, node: Node, noun: str, help: str) -> Part:
    """Parameters, variables or global parameters."""
    fixed = controls.having(takes_expressions=False)
    is_global, types = (
        noun == "global parameter",
        VARIABLE_TYPES if noun == "variable" else PARAMETER_TYPES,
    )

    def cells(member: Node) -> list[Part]:
        if not isinstance(member.value, dict):
            return [fixed.json(member, "Declaration")]
        key, label = ("value", "Value") if is_global else ("defaultValue", "Default value")
        value = fixed.typed(member.get(key), label, member)
        value.data["placeholder"] = "JSON" if value.template == "code" else ""
        offered = [each for each in types if not is_global or each != "SecureString"]
        return [fixed.choice(member.get("type"), "Type", "", offered, blank=None), value]

    new: Json = {"type": "String", "value": ""} if is_global else {"type": "String"}
    label = f"{noun.capitalize()}s"
    part = named_rows(fixed, node, label, help, cells, new, noun.split()[-1], "rename-declaration")
    part.data["noun"] = noun
    return part
