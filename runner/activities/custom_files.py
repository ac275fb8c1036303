"""The files that go into and come out of a Custom activity's folder."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from factories.definitions.node import Json
from factories.definitions.resources import Reference
from factories.expressions.errors import ExpressionError
from factories.expressions.lenient_json import read_json
from runner.activities.base import WorkContext
from runner.errors import Failure
from runner.stores.base import Store
from runner.stores.files import FileStore

FAULT = "2500"
MOST_OUTPUT_BYTES = 2 * 1024 * 1024
_BLOCK = 1024 * 1024
_TAIL = 2000


def as_files(store: Store, reference: Reference) -> FileStore:
    if not isinstance(store, FileStore):
        raise reference.node.error(f"'{reference.name}' must be a store that holds files.")
    return store


def download(store: FileStore, source: str, folder: Path, context: WorkContext) -> None:
    source = source.replace("\\", "/").strip("/")
    entries = list(store.list(source, recursive=True))
    if not entries:
        raise store.missing(source)
    for entry in entries:
        target = folder / entry.path.removeprefix(source).lstrip("/")
        if not target.resolve().is_relative_to(folder.resolve()):
            raise Failure(FAULT, f"'{entry.path}' would land outside the working folder.")
        target.parent.mkdir(parents=True, exist_ok=True)
        # Two names that this disk takes for one must not overwrite each other.
        with store.open(entry.path) as stream, target.open("xb") as file:
            while block := stream.read(_BLOCK):
                context.cancel.check()
                file.write(block)


def write_json(file: Path, value: Json) -> None:
    file.write_text(json.dumps(value, indent=2), encoding="utf-8")


def custom_output(file: Path) -> Json:
    if not file.is_file():
        return None
    if file.stat().st_size > MOST_OUTPUT_BYTES:
        raise Failure(FAULT, f"{file.name} is over {MOST_OUTPUT_BYTES:,} bytes, the limit.")
    content = file.read_bytes()
    try:
        # Windows PowerShell writes UTF-16.
        text = content.decode(json.detect_encoding(content))
        return read_json(text) if text.strip() else None
    except (UnicodeError, ExpressionError) as error:
        raise Failure(FAULT, f"{file.name} cannot be read: {error}.") from None


def tail(log: Path, context: WorkContext) -> str:
    """Secrets are struck before the cut, which could leave half of one."""
    with log.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _BLOCK // 16))
        text = file.read(_BLOCK // 16).decode(errors="replace")
    return context.connector.without_secrets(text.replace("\0", ""))[-_TAIL:]


def upload(log: Path, store: FileStore, service: Reference, context: WorkContext) -> str:
    """To where ADF puts it. It keeps its bytes, but for secrets."""
    path = f"adfjobs/{context.attempt_id}/output/{log.name}"

    def blocks() -> Iterator[bytes]:
        with log.open("rb") as file:
            while block := file.read(_BLOCK) + file.readline(_BLOCK):
                text = context.connector.without_secrets(block.decode(errors="surrogateescape"))
                yield text.encode(errors="surrogateescape")

    store.stage(path, context.about_to_stage(service, path)).put(blocks())
    return path
