"""A dataset's Schema tab."""

from factories.definitions.node import Json, Node
from factories.definitions.views import Dataset
from runner.browsing.schemas import columns_node, is_structure
from runner.rows.columns import LogicalType
from studio.authoring.forms import lists
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.mapping import CULTURE_NAMES
from studio.authoring.forms.parts import Part, op

_DESCRIBES = "They describe the data, and serve the Mapping tab. A run reads what is really there."
_DRIVES = "A run goes by these: they name a file's columns by position, and choose a table's."


def schema_parts(controls: Controls, dataset: Dataset, traits: set[str]) -> list[Part]:
    node = columns_node(dataset, controls.document.adf_version)
    clear = op("remove", node.place.path) if node.value else ""
    bar = Part("schema_bar", data={"clear": clear, "takes_a_file": "table" not in traits})
    is_listed = isinstance(node.value, list | None) and all(
        isinstance(each.value, dict) for each in node.items()
    )
    nests = (
        traits & {"Json", "Xml", "rest", "records", "Avro"}
        and not is_structure(node)
        and not node.value
    )
    if not is_listed or nests:
        dynamic = controls.having(takes_expressions=is_structure(node))
        is_object = isinstance(node.value, dict) and not node.is_a("Expression")
        special = None if is_object or nests else dynamic.special(node, "Columns", shape=list)
        return [bar, special or controls.json(node, "Schema", _DESCRIBES)]
    lines = [
        lists.row(each, _cells(controls, each, is_structure(node)), _name(each, position))
        for position, each in enumerate(node.items(), 1)
    ]
    new: Json = {"name": f"Column{len(lines) + 1}", "type": "String"}
    help = _DRIVES if is_structure(node) else _DESCRIBES
    columns = lists.rows(node, "Columns", help, lines, op("append", node.place.path, value=new))
    columns.data["noun"] = "column"
    return [bar, columns]


def _name(column: Node, position: int) -> str:
    return str(column.get("name").value or f"column {position}")


def _cells(controls: Controls, column: Node, drives: bool) -> list[Part]:
    name = controls.text(column.get("name"), "Column name", keeps=drives, placeholder="By position")
    types = [*map(str, LogicalType)]
    if not drives:
        return [name, controls.text(column.get("type"), "Type", hints=types)]
    return [
        name,
        controls.choice(column.get("type"), "Type", "", types, blank="As it is"),
        controls.text(column.get("format"), "Format"),
        controls.choice(column.get("culture"), "Culture", "", CULTURE_NAMES, blank="None"),
    ]
