"""JSON and XML files as parts. Their simple values start as text, so no number meets a float."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from runner.dataflows import types
from runner.dataflows.ends.parts import Chunks, Opener, Part, numbered
from runner.dataflows.ends.values import stored_as
from runner.dataflows.steps.nested import of_texts
from runner.dataflows.types import ANY, STRING, Type
from runner.dataflows.work import Work
from runner.formats.base import Reading
from runner.formats.doubles import as_double
from runner.formats.json_values import Document, Number, json_text
from runner.formats.kinds import DocumentFormat, XmlFormat
from runner.formats.reading import read_documents

_BATCH_ROWS = 4096
_WIDE = replace(types.LONG, format="wide")
"""While a shape is found: a long that a double cannot hold."""


def _shape(value: Any) -> Type:
    if isinstance(value, dict):
        return types.structure({key: _shape(each) for key, each in value.items()})
    if isinstance(value, list):
        item = ANY
        for each in value:
            item = merged(item, _shape(each))
        return types.array(item)
    if isinstance(value, bool):
        return types.BOOLEAN
    if isinstance(value, int | Number | Decimal | float):
        text = str(value)
        if len(text) <= 20 and text.lstrip("-").isdigit() and abs(int(text)) < 2**63:
            size = abs(int(text))
            return types.INTEGER if size < 2**31 else types.LONG if size <= 2**53 else _WIDE
        # One that a double cannot hold stays as it is written.
        return STRING if as_double(value) is None else types.DOUBLE
    return ANY if value is None else STRING


def merged(one: Type, other: Type, *, is_unread: bool = False) -> Type:
    """What holds both. Where they are of different kinds, that is text.

    If the values are unread, any long or decimal may be one that a double cannot hold.
    """
    if one == other or ANY in (one, other):
        return other if one == ANY else one
    if one.kind == other.kind == "structure":
        members = one.members
        for name, part in other.members.items():
            members[name] = merged(members.get(name, ANY), part, is_unread=is_unread)
        return types.structure(members)
    if "array" in (one.kind, other.kind):
        # XML shows a list of one as a plain element.
        items = (each.item if each.kind == "array" else each for each in (one, other))
        return types.array(merged(*items, is_unread=is_unread))
    if _WIDE in (one, other):
        return _WIDE if one.is_whole and other.is_whole else STRING
    common = types.common(one, other)
    may_round = (
        is_unread and common == types.DOUBLE and {one.kind, other.kind} & {"long", "decimal"}
    )
    return common if common and not may_round else STRING


def _settled(kind: Type) -> Type:
    if kind == ANY or (kind.kind == "structure" and not kind.parts):
        return STRING
    if kind == _WIDE:
        return types.LONG
    return replace(kind, parts=tuple(map(_settled, kind.parts)))


def _as_texts(value: Any, kind: Type) -> Any:
    if value is None:
        return None
    if not kind.parts:
        return str(value) if isinstance(value, str) else json_text(value)
    if kind.kind == "array":
        return [
            _as_texts(each, kind.item) for each in (value if isinstance(value, list) else [value])
        ]
    if not isinstance(value, dict):
        raise ValueError(f"{json_text(value)[:80]} is not {kind}")
    if kind.kind == "map":
        return [(key, _as_texts(each, kind.item)) for key, each in value.items()]
    folded = {key.casefold(): each for key, each in value.items()}
    return {
        n: _as_texts(value.get(n, folded.get(n.casefold())), t) for n, t in kind.members.items()
    }


def document_parts(
    work: Work, kind: DocumentFormat, files: list[tuple[Opener, Reading]], limit: int | None
) -> list[Part]:
    """All have the same columns, so the files are read once for their shape and once for rows."""
    if isinstance(kind, XmlFormat):
        kind = replace(kind, namespaces=work.flag("namespaces", True))

    def documents(opened: Opener, reading: Reading) -> Iterator[Document]:
        with opened() as stream:
            for document in islice(read_documents(kind, stream, reading, exact=True), limit):
                reading.check()
                yield document

    found = types.structure({})
    for document in islice((each for file in files for each in documents(*file)), limit):
        found = merged(found, _shape(document))
    declared = {each.name.casefold(): each.type for each in work.declared()}
    columns = [(n, _settled(declared.get(n.casefold(), own))) for n, own in found.members.items()]
    schema = pa.schema([(name, stored_as(of_texts(own))) for name, own in columns])

    def rows(opened: Opener, reading: Reading) -> Iterator[Document]:
        for number, document in enumerate(documents(opened, reading), 1):
            try:
                yield {name: _as_texts(document.get(name), own) for name, own in columns}
            except ValueError as error:
                raise work.at.failure(f"{reading.label}, row {number}: {error}.") from None

    def read(opened: Opener, reading: Reading) -> Chunks:
        pending = rows(opened, reading)
        lists = iter(lambda: list(islice(pending, _BATCH_ROWS)), [])
        return numbered(reading.label, (pa.RecordBatch.from_pylist(each, schema) for each in lists))

    return [
        Part(reading.label, columns, partial(read, opened, reading)) for opened, reading in files
    ]
