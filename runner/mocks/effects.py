"""Files and rows that a mock or a test puts into the stand-ins."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING
from uuid import uuid4

from factories import clock
from factories.definitions.fields import Field, raw, time
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference
from runner.mocks.reading import Strict
from runner.stores.opening import Connector
from runner.stores.tables import TableStore

if TYPE_CHECKING:
    from runner.stores.local.files import LocalStorage


class _File(Strict):
    text = Field("text", "Its contents.", "text", Node.text).optional()
    document = raw("json", "Its contents, written as JSON.")
    modified = time("modified", "Its time of change.").optional()


@dataclass(frozen=True)
class FileChange:
    service: Node
    place: Node
    path: str
    content: str | None
    modified: datetime | None
    """With neither, the file is deleted."""


def by_service(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each linked service's name, and what stands under it."""
    return ((Node(name, each.place), each) for name, each in node.members().items())


def _file_changes(node: Node) -> list[FileChange]:
    return [
        _file_change(service, path, each)
        for service, files in by_service(node)
        for path, each in files.members().items()
    ]


def _file_change(service: Node, path: str, node: Node) -> FileChange:
    if not isinstance(node.value, dict):
        return FileChange(service, node, path, node.text() if node.present else None, None)
    file = _File(node).verified()
    if not node.value or (file.text is not None and file.document.present):
        raise node.error("Give a file either 'text' or 'json', or only 'modified'.")
    as_json = json.dumps(file.document.value, ensure_ascii=False)
    content = as_json if file.document.present else file.text
    return FileChange(service, node, path, content, file.modified)


def _scripts(node: Node) -> list[tuple[Node, str]]:
    return [(service, script.text()) for service, script in by_service(node)]


class Effects(Strict):
    files = Field("files", "By linked service and path.", "object", _file_changes).default([])
    sql = Field("sql", "A script for each linked service.", "object", _scripts).default([])

    def apply(self, connector: Connector) -> None:
        for change in self.files:
            with open_files(change.service, connector) as store:
                _change_file(store, change)
        for service, script in self.sql:
            with open_tables(service, connector) as tables:
                tables.execute(script)


def open_files(service: Node, connector: Connector) -> "LocalStorage":
    from runner.stores.local.files import LocalStorage

    store = connector.open(Reference(Kind.LINKED_SERVICE, service))
    if not isinstance(store, LocalStorage):
        store.close()
        raise service.error(f"'{service.value}' is not a store of files.")
    return store


def open_tables(service: Node, connector: Connector) -> TableStore:
    store = connector.open(Reference(Kind.LINKED_SERVICE, service))
    if not isinstance(store, TableStore):
        store.close()
        raise service.error(f"'{service.value}' is not a database, so it takes no SQL.")
    return store


def _change_file(store: "LocalStorage", change: FileChange) -> None:
    if change.content is not None:
        store.stage(change.path, uuid4().hex).put([change.content.encode()])
    elif (entry := store.stat(change.path)) is None or entry.is_folder:
        if change.modified:
            raise change.place.error(store.missing(change.path).message)
        return
    elif change.modified is None:
        store.delete(change.path)
        return
    store.set_modified(change.path, change.modified or clock.now())
