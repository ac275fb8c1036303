"""The edits of Copy's Mapping tab. Each names the translator by its `path`."""

from factories.definitions.editing import put, remove
from factories.definitions.node import JsonObject, Node
from runner.browsing.matching import KEYS, title_of
from runner.copy.sides import Role
from studio.authoring.document import OpenDocument
from studio.authoring.mappings import ROLES, Mappings
from studio.authoring.operations.base import operation, target

_OF_THE_COLUMN = (*KEYS, "physicaltype", "precision", "scale")


def _mappings(document: OpenDocument, request: Node) -> Mappings:
    activity = document.activity_at(target(document, request).place.path)
    if activity is None:
        raise request.error("That activity is no longer there.")
    return Mappings(document, activity)


def _row(mappings: Mappings, request: Node) -> int:
    if not 0 <= (index := request.get("row").integer()) < len(mappings.rows):
        raise request.error("That mapping is no longer there.")
    return index


@operation("import-mapping")
def import_mapping(document: OpenDocument, request: Node) -> None:
    """It only adds: the rows that are there stay as they are."""
    mappings = _mappings(document, request)
    for source, sink in mappings.matching(request).pairs:
        mappings.rows.append({"source": mappings.written(source), "sink": mappings.written(sink)})
    mappings.write()
    _convert_types(document, mappings)
    kept = {key: request.get(key).value for key in ("sources", "sinks", "arrays")}
    document.selection.imported = {"key": mappings.key, **kept}


def _convert_types(document: OpenDocument, mappings: Mappings) -> None:
    """Azure heeds formats and cultures only with this."""
    key = document.at(mappings.translator.place.path).get("typeConversion")
    is_tabular = not any(map(mappings.holds_documents, ROLES))
    if mappings.rows and is_tabular and not mappings.is_older and not key.present:
        put(document.content, key, True)


@operation("add-mapping")
def add_mapping(document: OpenDocument, request: Node) -> None:
    mappings = _mappings(document, request)
    mappings.rows.append(
        {role: _column(mappings, role, str(request.get(role).value or ""), {}) for role in ROLES}
    )
    mappings.write()
    _convert_types(document, mappings)


@operation("map-column")
def map_column(document: OpenDocument, request: Node) -> None:
    mappings = _mappings(document, request)
    role: Role = "sink" if request.get("role").choice(ROLES) == "sink" else "source"
    row = mappings.rows[_row(mappings, request)]
    side = mappings.side(row, role)
    before = side.as_dict()
    row[str(side.place.path[-1])] = _column(mappings, role, request.get("value").text(), before)
    mappings.write()


def _column(mappings: Mappings, role: Role, title: str, before: JsonObject) -> JsonObject:
    """What was said of the mapping, such as a format, stays. What was said of the column goes."""
    kept = {key: value for key, value in before.items() if key.casefold() not in _OF_THE_COLUMN}
    known = next((each for each in mappings.known(role) if title_of(each) == title), None)
    if known:
        # For text, the type is the person's choice. A table has its own.
        is_own = known.get("physicalType", "String") != "String"
        column = mappings.written(known)
        return column | kept | ({"type": column["type"]} if is_own and "type" in column else {})
    if mappings.is_older:
        return {"name": title}
    if title.startswith("Column ") and title[7:].isdecimal() and len(title) < 12:
        return {"ordinal": int(title[7:]), **kept}
    is_path = title.startswith(("$.", "$[")) or (
        title[:1] == "[" and mappings.holds_documents(role)
    )
    return {"path" if is_path else "name": title, **kept} if title else kept


@operation("remove-mapping")
def remove_mapping(document: OpenDocument, request: Node) -> None:
    mappings = _mappings(document, request)
    del mappings.rows[_row(mappings, request)]
    mappings.write()


@operation("clear-mapping")
def clear_mapping(document: OpenDocument, request: Node) -> None:
    """Conversion settings and unknown keys stay."""
    mappings = _mappings(document, request)
    for key in ("mappings", "columnMappings", "schemaMapping", "collectionReference"):
        remove(document.content, mappings.translator.get(key))
    if {key.casefold() for key in mappings.translator.members()} <= {"type", "typeconversion"}:
        remove(document.content, mappings.translator)
    document.selection.imported = {}
