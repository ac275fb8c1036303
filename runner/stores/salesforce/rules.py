"""A source's SOQL, and how Salesforce's stand-in answers."""

import re
from collections.abc import Iterable

from factories.definitions.errors import Unsupported
from runner.formats.json_values import Document
from runner.stores.documents.keys import RecordSourceKeys, query_of
from runner.stores.documents.queries import NotUnderstood, Parser, source_of
from runner.stores.local.record_queries import Semantics
from runner.stores.local.records import Imitation
from runner.stores.records import Collection

_ODBC_DATE = re.compile(
    r"""(?i)\{\s*(?:ts\s*'(?P<day>[\d-]+)[ T](?P<clock>[\d:.]+)'|d\s*'(?P<date>[\d-]+)')\s*\}"""
    r"""|'(?:[^'\\]|\\.)*'"""
)


def soql_of(collection: Collection) -> str:
    """It may still have a `*`. The older source takes that, and ODBC's dates."""

    def as_soql(found: re.Match[str]) -> str:
        return f"{found['day']}T{found['clock']}Z" if found["day"] else found["date"] or found[0]

    query = query_of(collection.side).removesuffix(";")
    if re.match(r"(?i)\{\s*call\b", query):
        raise Unsupported(collection.side.place, "a Salesforce report", "Query its objects.")
    if not (query or re.fullmatch(r"\w+", collection.name)):
        raise collection.dataset.error("Name an object such as Account, or give a query.")
    return _ODBC_DATE.sub(as_soql, query) or f"SELECT * FROM {collection.name}"


def flattened(record: Document, prefix: str = "") -> Document:
    """A related record's fields are columns, such as `Owner.Name`."""
    row: Document = {}
    for name, value in record.items():
        if isinstance(value, dict) and "attributes" in value:
            row |= flattened(value, f"{prefix}{name}.")
        elif name != "attributes":
            row[prefix + name] = value
    return row


class _Salesforce(Imitation):
    ignores_case = True

    def name(self, collection: Collection) -> str:
        return source_of(query_of(collection.side)) or collection.name

    def select(self, collection: Collection, documents: Iterable[Document]) -> Iterable[Document]:
        select = Parser(soql_of(collection), has_escapes=True).select()
        if select.alias:
            raise NotUnderstood(f"'{select.alias}' after the object's name")
        if not RecordSourceKeys(collection.side).reads_deleted:
            documents = (each for each in documents if each.get("IsDeleted") is not True)
        return map(flattened, Semantics(ignores_case=True).run(select, documents))


IMITATION = _Salesforce()
