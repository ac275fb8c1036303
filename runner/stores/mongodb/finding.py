"""What a source asks of MongoDB, in Extended JSON: from a filter, or from the older SQL."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from factories.definitions.errors import Unsupported
from factories.definitions.node import Node
from runner.formats.json_values import Binary, Document, Number, json_text, quoted
from runner.stores.documents.keys import RecordSourceKeys, query_of
from runner.stores.documents.queries import Condition, NotUnderstood, Parser, source_of
from runner.stores.documents.values import EPOCH, instant, is_number, moment_at, parsed
from runner.stores.records import Collection

OPERATORS = {"=": "$eq", "!=": "$ne", ">": "$gt", ">=": "$gte", "<": "$lt", "<=": "$lte"}
_OPPOSITES = {"=": "!=", ">": "<=", "<": ">=", "and": "or"}
_OPPOSITES |= {value: key for key, value in _OPPOSITES.items()}
_WRAPPERS = {
    "ISODate": "$date",
    "Date": "$date",
    "ObjectId": "$oid",
    "NumberLong": "$numberLong",
    "NumberInt": "$numberInt",
    "NumberDecimal": "$numberDecimal",
}
_SHELL = re.compile(
    rf"""(?P<text>"(?:[^"\\]|\\.)*")|'(?P<single>(?:[^'\\]|\\.)*)'
    | (?:new\s+)?(?P<wrapper>{"|".join(_WRAPPERS)})\(\s*["']?(?P<wrapped>[^"')]*)["']?\s*\)
    | (?P<key>[$\w.]+)(?=\s*:)""",
    re.VERBOSE,
)


@dataclass
class Find:
    collection: str
    filter: Document = field(default_factory=dict)
    projection: Document = field(default_factory=dict)
    sort: Document = field(default_factory=dict)
    skip: int = 0
    limit: int | None = None
    columns: list[str] = field(default_factory=list)
    """Those of a SQL query, which every row has."""
    is_older: bool = False

    def row(self, document: Document) -> Document:
        """The older source gives plain columns, as its ODBC driver did."""
        if not self.is_older:
            return document
        plain: Document = _unwrapped(document)
        return {name: plain.get(name) for name in self.columns} if self.columns else plain


def collection_of(collection: Collection) -> str:
    return source_of(query_of(collection.side)).strip('"') or collection.name


def find_of(collection: Collection) -> Find:
    source = RecordSourceKeys(collection.side)
    if query := query_of(collection.side):
        try:
            return _from_sql(query)
        except NotUnderstood as part:
            advice = "Use a MongoDbV2Source, whose 'filter' takes any query."
            raise Unsupported(source.node.place, f"{part} in MongoDB's SQL", advice) from None
    cursor = source.cursor
    return Find(
        collection.name,
        _document(source.filter, source.node.get("filter")),
        _document(cursor.project, cursor.node.get("project")),
        _document(cursor.sort, cursor.node.get("sort")),
        cursor.skip,
        cursor.limit or None,
        is_older=source.node.is_a("MongoDbSource"),
    )


def milliseconds(date: Any) -> int:
    """Of any spelling of `$date`. Raises ValueError."""
    if isinstance(date, dict):
        return int(date.get("$numberLong", ""))
    if is_number(date):
        return int(str(date))
    if re.search(r"\.\d{3}0*[1-9]", str(date)):
        raise ValueError(f"{date} is finer than MongoDB's milliseconds.")
    return (instant(str(date)) - EPOCH) // timedelta(milliseconds=1)


def _document(written: str, node: Node) -> Document:
    """It takes the shell's spelling too, as ADF does."""

    def as_json(found: re.Match[str]) -> str:
        if found["wrapper"]:
            return json_text({_WRAPPERS[found["wrapper"]]: found["wrapped"].strip()})
        if found["single"] is not None:
            escapes = {"\\'": "'", '"': '\\"'}
            inner = re.sub(r'\\.|"', lambda each: escapes.get(each[0], each[0]), found["single"])
            return f'"{inner}"'
        return found["text"] or quoted(found["key"])

    try:
        if isinstance(document := parsed(_SHELL.sub(as_json, written or "{}")), dict):
            return document
    except ValueError:
        pass
    raise node.error('It must be a document, such as {"day": {"$gte": ISODate("2024-03-05")}}.')


def _from_sql(query: str) -> Find:
    select = Parser(query).select()
    paths = [path for path, _ in (*select.columns, *select.order)]
    if select.alias or any(alias for _, alias in select.columns):
        raise NotUnderstood("an alias")
    if any(len(path) > 1 for path in paths):
        raise NotUnderstood("a column with a dot")
    columns = [path[0] for path, _ in select.columns]
    return Find(
        ".".join(select.source),
        _filter(select.where, False) if select.where else {},
        dict.fromkeys(columns, 1),
        {path[0]: -1 if descends else 1 for path, descends in select.order},
        select.skip,
        select.limit,
        columns,
        is_older=True,
    )


def _filter(condition: Condition, is_negated: bool) -> Document:
    """In SQL a null meets no comparison, nor its opposite."""
    sign, *operands = condition
    if sign == "not":
        return _filter(operands[0], not is_negated)
    sign = _OPPOSITES[sign] if is_negated else sign
    if sign in ("and", "or"):
        return {f"${sign}": [_filter(each, is_negated) for each in operands]}
    path, literal = operands
    if literal is None or len(path) > 1:
        raise NotUnderstood("a comparison with null, or of a column with a dot")
    spellings = [Number(literal) if is_number(literal) else literal]
    # SQL has only text for these, and the column may hold either.
    if isinstance(literal, str) and re.fullmatch(r"[0-9a-fA-F]{24}", literal):
        spellings.append({"$oid": literal})
    elif isinstance(literal, str) and re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.]+Z?)?", literal):
        spellings.append({"$date": literal})
    if sign == "!=":
        return {path[0]: {"$nin": [*spellings, None]}}
    return {"$or": [{path[0]: {OPERATORS[sign]: each}} for each in spellings]}


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unwrapped, value))
    if not isinstance(value, dict):
        return value
    if "$oid" in value:
        return value["$oid"]
    if "$date" in value:
        try:
            return moment_at(milliseconds(value["$date"]))
        except OverflowError:
            return value
    if isinstance(value.get("$binary"), str):
        return Binary(value["$binary"])
    for name in ("$numberDecimal", "$numberDouble"):
        if name in value:
            return Number(value[name]) if value[name][-1:].isdigit() else value[name]
    return {key: _unwrapped(each) for key, each in value.items()}
