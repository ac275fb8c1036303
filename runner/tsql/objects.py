"""OBJECT_ID and SCHEMA_ID, by which scripts ask whether something exists."""

import re
import zlib

from runner.tsql.catalog import Catalog, Kind, table_key
from runner.tsql.errors import Refused

_PART = r"""\[(?:[^\]]|\]\])+\]|"(?:[^"]|"")+"|[^.\["]*"""
_NAME = re.compile(rf"(?:(?:({_PART})\.)??({_PART})\.)?({_PART})")
_RULE_TYPES: dict[str, str] = {
    Kind.PRIMARY_KEY: "PK",
    Kind.UNIQUE: "UQ",
    Kind.FOREIGN_KEY: "F",
    Kind.CHECK: "C",
    Kind.DEFAULT: "D",
}


def object_id(catalog: Catalog, name: str | None, wanted: str | None = "") -> int | None:
    """As on SQL Server, the number itself means nothing."""
    if name is None:
        return None
    found = _NAME.fullmatch(name)
    if not found or wanted is None:
        raise Refused(f"OBJECT_ID of '{name[:60]}' in this form")
    parts = [_unquoted(part) for part in found.groups() if part is not None]
    # There are no temporary tables, so a script that drops one if it exists can go on.
    if parts[-1].startswith("#"):
        return None
    key = table_key(*catalog.split(parts))
    kind = _type_of(catalog, parts, key)
    return _number(key) if kind and wanted.rstrip().upper() in ("", kind) else None


def schema_id(catalog: Catalog, name: str | None) -> int | None:
    if name and name.lower() in ("sys", "guest", "information_schema"):
        raise Refused(f"SCHEMA_ID of the built-in schema {name}")
    schema = name and catalog.schema(name)
    return (1 if schema == "dbo" else _number(schema)) if schema else None


def _type_of(catalog: Catalog, name: list[str], key: str) -> str | None:
    if catalog.by_key(key):
        return "U"
    if catalog.procedure(name):
        return "P"
    for table in catalog.tables():
        for rule in table.rules:
            if rule.kind in _RULE_TYPES and table_key(table.schema, rule.name) == key:
                return _RULE_TYPES[rule.kind]
    return None


def _unquoted(part: str) -> str:
    return part[1:-1].replace(part[-1] * 2, part[-1]) if part[:1] in ("[", '"') else part


def _number(key: str) -> int:
    return zlib.crc32(key.encode()) % (2**31 - 100) + 100
