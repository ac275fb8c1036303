"""Functions that ask the session or the catalog."""

from collections.abc import Callable, Mapping

from runner.tsql import objects
from runner.tsql.casts import implicit
from runner.tsql.catalog import DEFAULT_SCHEMA, Catalog
from runner.tsql.duck import text
from runner.tsql.errors import Refused, SqlError
from runner.tsql.frames import Frame, held
from runner.tsql.types import INT, SqlType, Value, declared, string

_NAME = declared("sysname")
BY_NAME: dict[str, Callable[..., int | None]] = {
    "OBJECT_ID": objects.object_id,
    "SCHEMA_ID": objects.schema_id,
    "TYPE_ID": objects.type_id,
}
"""They take text that is the same for every row."""
BY_ID = ("OBJECT_NAME", "OBJECT_SCHEMA_NAME", "SCHEMA_NAME")
_OF_AN_ERROR: dict[str, tuple[SqlType, Callable[[SqlError], object]]] = {
    "ERROR_NUMBER": (INT, lambda error: error.number),
    "ERROR_SEVERITY": (INT, lambda error: error.severity),
    "ERROR_STATE": (INT, lambda error: 1 if error.state is None else error.state),
    "ERROR_MESSAGE": (string(4000, unicode=True), lambda e: e.origin and e.origin.text[:4000]),
    "ERROR_LINE": (INT, lambda error: error.origin and error.origin.line),
    "ERROR_PROCEDURE": (_NAME, lambda error: error.origin and error.origin.procedure),
}
BARE = (*_OF_AN_ERROR, "SCOPE_IDENTITY", "XACT_STATE", "DB_NAME", "SCHEMA_NAME", "ROWCOUNT_BIG")


def bare(function: str, catalog: Catalog, frame: Frame) -> Value:
    counters = frame.counters
    match function:
        case "SCOPE_IDENTITY":
            return frame.identity.read("SCOPE_IDENTITY()")
        case "XACT_STATE":
            state = -1 if counters.is_doomed else int(bool(counters.transactions))
            return held(state, declared("smallint"))
        case "ROWCOUNT_BIG":
            return held(counters.row_count, declared("bigint"))
        case "DB_NAME":
            return held(catalog.database, _NAME)
        case "SCHEMA_NAME":
            return held(DEFAULT_SCHEMA, _NAME)
    kind, read = _OF_AN_ERROR[function]
    return held(read(counters.caught[-1]) if counters.caught else None, kind)


def by_id(function: str, catalog: Catalog, arguments: list[Value]) -> Value:
    if len(arguments) != 1:
        raise Refused(f"the function {function} with that number of arguments")
    names: Mapping[int, str]
    if function == "SCHEMA_NAME":
        schemas = (*objects.BUILT_IN_SCHEMAS, *catalog.schemas())
        names = {objects.schema_number(each): each for each in schemas}
    else:
        entries = objects.entries(catalog)
        names = {e.id: e.name if function == "OBJECT_NAME" else e.schema for e in entries}
    ids, texts = ", ".join(map(str, names)), ", ".join(map(text, names.values()))
    found = f"list_position(CAST([{ids}] AS INTEGER[]), {implicit(arguments[0], INT).sql})"
    return Value(f"list_extract(CAST([{texts}] AS VARCHAR[]), {found})", _NAME)
