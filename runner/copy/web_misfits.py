"""Keys of a copy that its web source or sink would ignore, or that only a web one heeds."""

from collections.abc import Iterator

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from runner.copy.datasets.base import Files, Table
from runner.copy.datasets.records import Documents
from runner.copy.datasets.web import Records
from runner.copy.record_misfits import has_effect, record_misfits

_REQUEST = ("requestBody", "additionalHeaders", "paginationRules")
_CHOICE_OF_FILES = (
    *("wildcardFolderPath", "wildcardFileName", "prefix", "fileListPath", "fileFilter"),
    *("modifiedDatetimeStart", "modifiedDatetimeEnd", "deleteFilesAfterCompletion"),
    "enablePartitionDiscovery",
)
_SQL = (
    *("sqlReaderQuery", "query", "sqlReaderStoredProcedureName", "partitionOption"),
    *("preCopyScript", "sqlWriterCleanupScript", "sliceIdentifierColumnName", "tableOption"),
    *("sqlWriterStoredProcedureName", "upsertSettings", "writeBehavior"),
)


def source_misfits(source: Node, data: Files | Table) -> Iterator[DefinitionError]:
    store = source.get("storeSettings")
    yield from record_misfits(source, data, (*_SQL, *_REQUEST), is_sink=False)
    if isinstance(data, Documents):
        return
    if isinstance(data, Records):
        yield from _stated(source, _SQL, "the source is a web service")
    elif isinstance(data, Files) and data.ask:
        why = "an HTTP source is one file"
        yield from _stated(store, _CHOICE_OF_FILES, why)
        yield from _stated(source, ("paginationRules",), why)
    else:
        for node in (source, store):
            yield from _stated(node, _REQUEST, "the source is not on a web server")


def sink_misfits(sink: Node, data: Files | Table) -> Iterator[DefinitionError]:
    yield from record_misfits(sink, data, (*_SQL, *_REQUEST), is_sink=True)
    if isinstance(data, Documents):
        return
    if isinstance(data, Records):
        yield from _stated(sink, _SQL, "the sink is a web service")
    elif isinstance(data, Files) and data.ask:
        yield sink.error(f"The dataset '{data.dataset.name}' is on HTTP, which is read-only.")


def _stated(parent: Node, names: tuple[str, ...], why: str) -> Iterator[DefinitionError]:
    for name in names:
        node = parent.get(name)
        if has_effect(node):
            yield node.error(f"'{name}' does not apply: {why}.")
