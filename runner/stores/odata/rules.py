"""How the stand-in for an OData service answers."""

from collections.abc import Iterable
from urllib.parse import unquote

from runner.formats.json_values import Document
from runner.stores.documents.keys import query_of
from runner.stores.documents.queries import NotUnderstood, Parser, Select
from runner.stores.local.record_queries import Semantics
from runner.stores.local.records import Imitation
from runner.stores.records import Collection


def options_of(collection: Collection) -> str:
    """Those in the dataset's path, and then the source's."""
    stated = (collection.name.partition("?")[2], query_of(collection.side).lstrip("?"))
    return "&".join(filter(None, stated))


class _OData(Imitation):
    def name(self, collection: Collection) -> str:
        return collection.name.partition("?")[0]

    def select(self, collection: Collection, documents: Iterable[Document]) -> Iterable[Document]:
        select = Select()
        for pair in filter(None, options_of(collection).split("&")):
            name, _, value = (unquote(each).strip() for each in pair.partition("="))
            if name in ("$top", "$skip") and value.isdecimal():
                setattr(select, "limit" if name == "$top" else "skip", int(value))
            elif name == "$select" and "/" not in value and "(" not in value:
                names = [each.strip() for each in value.split(",")]
                select.columns = [] if "*" in names else [((each,), "") for each in names]
            elif name in ("$filter", "$orderby"):
                parser = Parser(value)
                if name == "$filter":
                    select.where = parser.condition()
                else:
                    select.order = parser.order()
                parser.end()
            elif name not in ("$format", "$count", "$inlinecount"):
                raise NotUnderstood(f"that {name}")
        return Semantics().run(select, documents)


IMITATION = _OData()
