"""What Cosmos DB takes, and how its stand-in answers."""

import math
import re
from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from runner.formats.json_values import Document, json_text
from runner.stores.base import StoreContext
from runner.stores.documents.keys import RecordSinkKeys, behavior_of, query_of
from runner.stores.documents.queries import Condition, NotUnderstood, Parser, Path
from runner.stores.documents.values import (
    AS_TEXT,
    exact_double,
    is_number,
    is_text,
    leaves_changed,
)
from runner.stores.local.record_queries import COMPARISONS, Semantics
from runner.stores.local.records import Imitation
from runner.stores.records import Collection, Intake


class CosmosIntake(Intake):
    batch_size = 100

    def __init__(self, collection: Collection) -> None:
        sink = collection.side
        self.mode = "replace" if behavior_of(sink, "Insert", "Upsert") == "Upsert" else "insert"
        default = "." if sink.is_a("DocumentDbCollectionSink") else None
        self.separator = RecordSinkKeys(sink).nesting_separator or default

    def encode(self, document: Document) -> Document:
        key = document.get("id")
        if key is None:
            key, self.has_made_keys = str(uuid4()), True
        elif not is_text(key):
            raise ValueError(f"its 'id' is {json_text(key)}, and must be text. {AS_TEXT}")
        if not key or re.search(r"[/\\?#]", key):
            raise ValueError(f"its 'id', '{key}', is empty or holds one of / \\ ? #.")
        encoded: Document = leaves_changed({**document, "id": key}, _held)
        return encoded

    def key(self, encoded: Document) -> str | None:
        return json_text(encoded["id"]) if "id" in encoded else None


def _held(value: Any, name: str) -> Any:
    if not is_number(value):
        return value
    if not math.isfinite(double := exact_double(value, name, "Cosmos DB")):
        raise ValueError(f"'{name}' is {value}, which is no number in JSON. {AS_TEXT}")
    return value if isinstance(value, int) else double


class _Cosmos(Imitation):
    def select(self, collection: Collection, documents: Iterable[Document]) -> Iterable[Document]:
        if not (query := query_of(collection.side)):
            return documents
        select = Parser(query, has_escapes=True).select()
        if len(select.source) > 1:
            raise NotUnderstood("a FROM with a path")

        def inside(path: Path) -> Path:
            if path[0] != (select.alias or select.source[0]):
                raise NotUnderstood(f"'{path[0]}', which FROM does not name,")
            return path[1:]

        def within(condition: Condition) -> Condition:
            sign, *operands = condition
            if sign in COMPARISONS:
                return (sign, inside(operands[0]), operands[1])
            return (sign, *map(within, operands))

        select.columns = [(inside(path), alias or path[-1]) for path, alias in select.columns]
        select.order = [(inside(path), descends) for path, descends in select.order]
        select.where = select.where and within(select.where)
        return Semantics(absent="undefined").run(select, documents)

    def intake(self, collection: Collection, context: StoreContext) -> Intake:
        return CosmosIntake(collection)


IMITATION = _Cosmos()
