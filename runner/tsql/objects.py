"""The objects of a database and their ids, by which scripts ask whether something exists."""

import re
import zlib
from dataclasses import dataclass

from runner.tsql.catalog import Catalog
from runner.tsql.errors import Refused
from runner.tsql.schema import Kind, table_key
from runner.tsql.types import is_built_in

BUILT_IN_SCHEMAS = {"dbo": 1, "guest": 2, "INFORMATION_SCHEMA": 3, "sys": 4}
_PART = r"""\[(?:[^\]]|\]\])+\]|"(?:[^"]|"")+"|[^.\["]*"""
_NAME = re.compile(rf"(?:(?:({_PART})\.)??({_PART})\.)?({_PART})")
_RULE_TYPES: dict[str, str] = {
    Kind.PRIMARY_KEY: "PK",
    Kind.UNIQUE: "UQ",
    Kind.FOREIGN_KEY: "F",
    Kind.CHECK: "C",
    Kind.DEFAULT: "D",
    Kind.TRIGGER: "TR",
}


@dataclass(frozen=True)
class Entry:
    schema: str
    name: str
    type: str
    parent: int = 0

    @property
    def id(self) -> int:
        return number(table_key(self.schema, self.name))


def entries(catalog: Catalog) -> list[Entry]:
    found = []
    for table in catalog.tables():
        found.append(Entry(table.schema, table.name, "U"))
        found += [
            Entry(table.schema, rule.name, _RULE_TYPES[rule.kind], number(table.key))
            for rule in table.rules
            if rule.kind in _RULE_TYPES
        ]
    modules = (each for each in catalog.modules() if each.kind.word != "type")
    return found + [Entry(each.schema, each.name, each.kind.value) for each in modules]


def name_parts(name: str) -> list[str]:
    found = _NAME.fullmatch(name)
    if not found:
        raise Refused(f"the name '{name[:60]}' in this form")
    return [_unquoted(part) for part in found.groups() if part is not None]


def object_id(catalog: Catalog, name: str | None, wanted: str | None = "") -> int | None:
    """As on SQL Server, the number itself means nothing."""
    if name is None:
        return None
    if wanted is None:
        raise Refused("OBJECT_ID with a type that is NULL")
    parts, wanted = name_parts(name), wanted.rstrip().upper()
    if parts[-1].startswith("#") and not (len(parts) == 3 and parts[0].lower() == "tempdb"):
        return None
    if table := catalog.find(parts):
        return number(table.key) if wanted in ("", "U") else None
    if module := catalog.module(parts):
        return number(module.key) if wanted in ("", module.kind) else None
    own = number(table_key(*catalog.split(parts)))
    return own if any(e.id == own and wanted in ("", e.type) for e in entries(catalog)) else None


def type_id(catalog: Catalog, name: str | None) -> int | None:
    if name and is_built_in(name):
        raise Refused(f"TYPE_ID of the built-in type {name}")
    found = name and catalog.module(name_parts(name), is_type=True)
    return number(found.key) if found else None


def schema_id(catalog: Catalog, name: str | None) -> int | None:
    built_in = {each.lower(): own for each, own in BUILT_IN_SCHEMAS.items()}
    if name and name.lower() in built_in:
        return built_in[name.lower()]
    schema = name and catalog.schema(name)
    return schema_number(schema) if schema else None


def schema_number(schema: str) -> int:
    return BUILT_IN_SCHEMAS.get(schema) or number(schema)


def _unquoted(part: str) -> str:
    return part[1:-1].replace(part[-1] * 2, part[-1]) if part[:1] in ("[", '"') else part


def number(key: str) -> int:
    return zlib.crc32(key.encode()) % (2**31 - 100) + 100
