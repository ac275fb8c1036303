"""Copy's Mapping tab."""

from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.views import Activity
from runner.browsing.matching import is_among, title_of
from runner.copy.conversion.cultures import CULTURES
from runner.copy.sides import Role
from runner.copy.translator import Translator
from runner.rows.columns import LogicalType
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.derived import derive
from studio.authoring.forms.parts import Part, more, op
from studio.authoring.mappings import ROLES, Mappings

CULTURE_NAMES = sorted(each.name for each in CULTURES.values())
_FOR_DOCUMENTS = ("collectionReference", "mapComplexValuesToString")
_IN_THE_TABLE = ("mappings", "columnMappings", "schemaMapping", "typeConversion")
_MOST_OPTIONS = 20_000
"""Beyond this many in the whole table, columns are typed and not chosen."""


def mapping_parts(controls: Controls, activity: Activity) -> list[Part]:
    mappings = Mappings(controls.document, activity)
    translator = mappings.translator
    if not mappings.is_editable:
        return derive(controls, Translator, translator)
    nests = any(map(mappings.holds_documents, ROLES))
    shown = [key for key in _FOR_DOCUMENTS if nests or translator.get(key).present]
    parts = [_bar(controls, mappings), *_document_settings(controls, mappings, shown)]
    parts += [_table(controls, mappings), *_left_out(mappings)]
    if controls.document.adf_version == 2:
        settings = derive(
            controls, Translator, translator, without=(*_IN_THE_TABLE, *_FOR_DOCUMENTS)
        )
        is_set = bool(translator.get("typeConversionSettings").value)
        flat = [each for part in settings for each in _unfolded(part)]
        parts += more("Type conversion settings", flat, translator.place.path, is_open=is_set)
    return parts


def _unfolded(part: Part) -> list[Part]:
    return part.parts if part.label == "More settings" else [part]


def _bar(controls: Controls, mappings: Mappings) -> Part:
    path = mappings.translator.place.path
    data = {
        "add": op("add-mapping", path),
        "clear": op("clear-mapping", path) if mappings.rows or mappings.imported.present else "",
        "is_dynamic_able": controls.document.adf_version == 2 and not mappings.rows,
    }
    return Part("mapping_bar", path, data=data)


def _document_settings(controls: Controls, mappings: Mappings, keys: list[str]) -> list[Part]:
    parts = derive(controls, Translator, mappings.translator, only=keys) if keys else []
    for part in parts:
        if str(part.path[-1]).casefold() == "collectionreference":
            part.data["hints"] = mappings.imported.get("arrays").value
            part.help += " After changing it, Clear the mappings and import the schemas again."
    return parts


def _table(controls: Controls, mappings: Mappings) -> Part:
    fixed, path = controls.having(takes_expressions=False), mappings.translator.place.path
    known = {role: mappings.known(role) for role in ROLES}
    is_small = len(mappings.rows) * sum(map(len, known.values())) < _MOST_OPTIONS
    lines = []
    for index, row in enumerate(mappings.rows):
        place = mappings.node.place / index
        source, sink = (Node(row, place).get(role) for role in ROLES)
        cells = [
            _column(fixed, mappings, index, role, side, known[role] if is_small else [])
            for role, side in zip(ROLES, (source, sink), strict=True)
        ]
        if not mappings.is_older:
            cells.insert(1, _type(fixed, source, "Source type"))
            cells += [_type(fixed, sink, "Sink type"), *_notation(fixed, source, sink)]
        data = {"remove": op("remove-mapping", path, row=index)}
        label = f"mapping {title_of(source.value) or index + 1}"
        lines.append(Part("row", place.path, label, parts=cells, data=data))
    heads = [cell.label for cell in lines[0].parts] if lines else []
    return Part("mapping_table", mappings.node.place.path, parts=lines, data={"heads": heads})


def _column(
    controls: Controls,
    mappings: Mappings,
    index: int,
    role: Role,
    side: Node,
    known: list[JsonObject],
) -> Part:
    label, title = role.capitalize(), title_of(side.value)
    for key in ("name", "path"):
        if isinstance(side.get(key).value, dict | list):
            return controls.having(takes_expressions=True).text(side.get(key), label)
    change = op("map-column", mappings.translator.place.path, row=index, role=role)
    node, titles = Node(title, side.place), [title_of(each) for each in known]
    if not known or mappings.holds_documents(role):
        return controls.text(node, label, op=change, waits=True, hints=titles)
    is_there = is_among(side.value, list[Json](known)) or side.get("ordinal").present
    unknown = "{}" if is_there else "{} (not found)"
    part = controls.choice(node, label, "", titles, blank=None, op=change, unknown=unknown)
    # Two columns may differ only in case.
    part.data["chosen"] = title if title in titles else part.data["chosen"]
    return part


def _type(controls: Controls, side: Node, label: str) -> Part:
    return controls.choice(side.get("type"), label, "", [*map(str, LogicalType)], blank="As it is")


def _notation(controls: Controls, source: Node, sink: Node) -> list[Part]:
    """They belong to the side that is text, unless the other one has them already."""
    is_typed = source.get("physicalType").value not in (None, "String")
    usual = sink if is_typed else source

    def of(key: str) -> Node:
        return next((s for s in (usual, source, sink) if s.get(key).present), usual).get(key)

    return [
        controls.text(of("format"), "Format", hints=("yyyy-MM-dd", "dd/MM/yyyy", "MM/dd/yyyy")),
        controls.choice(of("culture"), "Culture", "", CULTURE_NAMES, blank="None"),
    ]


def _left_out(mappings: Mappings) -> list[Part]:
    if not (mappings.rows or mappings.imported.present):
        return []
    path, parts = mappings.translator.place.path, []
    for role, label in zip(ROLES, ("Not copied", "Not filled"), strict=True):
        titles = [title_of(each) for each in mappings.left_out(role)]
        columns = [(title, op("add-mapping", path, **{role: title})) for title in titles]
        if columns:
            help = f"These columns of the {role} are left out. Press one to map it."
            parts.append(Part("left_out", (), label, help, data={"columns": columns}))
    return parts
