"""Cassandra's names, and how its stand-in answers."""

import re
from collections.abc import Iterable

from runner.formats.json_values import Document
from runner.stores.documents.keys import query_of
from runner.stores.documents.queries import Parser, source_of
from runner.stores.local.record_queries import Semantics
from runner.stores.local.records import Imitation
from runner.stores.records import Collection


def keyspace_of(collection: Collection) -> str:
    node = collection.dataset.get("keyspace")
    return node.text() if node.value else ""


class _Cassandra(Imitation):
    def name(self, collection: Collection) -> str:
        named = re.findall(r'"[^"]+"|[^."]+', source_of(query_of(collection.side)))
        parts = [each.strip('"') if each[0] == '"' else each.lower() for each in named]
        if len(parts) == 1 and keyspace_of(collection):
            parts.insert(0, keyspace_of(collection))
        return ".".join(parts) or collection.name

    def select(self, collection: Collection, documents: Iterable[Document]) -> Iterable[Document]:
        if not (query := query_of(collection.side)):
            return documents
        select = Parser(query, folds_names=True).select()
        return Semantics(dates_are_text=True).run(select, documents)


IMITATION = _Cassandra()
