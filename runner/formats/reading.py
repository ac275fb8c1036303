"""One way in to every format other than delimited text. Each library is imported late."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from runner.errors import no_room
from runner.formats.base import Reading
from runner.formats.json_objects import JsonReader
from runner.formats.json_values import Document
from runner.formats.kinds import (
    AvroFormat,
    DocumentFormat,
    ExcelFormat,
    FileFormat,
    JsonFormat,
    OrcFormat,
    TypedFormat,
)
from runner.formats.xml_documents import read_xml
from runner.rows.columns import Column, Rows

_BLOCK_SIZE = 1 << 20


def read_documents(
    kind: DocumentFormat, stream: BinaryIO, reading: Reading, *, exact: bool = False
) -> Iterator[Document]:
    if isinstance(kind, JsonFormat):
        reader = JsonReader(stream, kind.encoding, reading.label, reading.warn, exact=exact)
        return reader.objects()
    return read_xml(stream, kind, reading.label, exact=exact)


@contextmanager
def read_table(
    kind: TypedFormat | ExcelFormat, stream: BinaryIO, reading: Reading
) -> Iterator[Rows]:
    """A sheet's values are all text here."""
    if isinstance(kind, AvroFormat):
        from runner.formats.typed import avro

        yield avro.read(stream, reading)
        return
    with seekable(stream) as file:
        if isinstance(kind, ExcelFormat):
            from runner.formats.excel.table import open_table

            with open_table(file, kind, reading) as table:
                yield table.as_text()
        elif isinstance(kind, OrcFormat):
            from runner.formats.typed import orc

            yield orc.read(file, reading)
        else:
            from runner.formats.typed import parquet

            yield parquet.read(file, reading)


def row_counts(kind: FileFormat, stream: BinaryIO, label: str) -> Iterator[int]:
    """They add up to the file's rows, or to its documents."""
    reading = Reading(label, needs=lambda index, name: False)
    if isinstance(kind, DocumentFormat):
        yield from (1 for _ in read_documents(kind, stream, reading))
    else:
        with read_table(kind, stream, reading) as rows:
            yield from map(len, rows.batches)


def columns_of(kind: FileFormat, stream: BinaryIO, label: str) -> tuple[Column, ...]:
    """Documents have none."""
    if isinstance(kind, DocumentFormat):
        return ()
    with read_table(kind, stream, Reading(label, needs=lambda index, name: False)) as rows:
        return rows.columns


@contextmanager
def seekable(stream: BinaryIO) -> Iterator[BinaryIO]:
    """These formats keep their index at the end, so a plain stream goes to disk first."""
    if getattr(stream, "seekable", bool)():
        yield stream
        return
    with tempfile.TemporaryFile(prefix="headrace-") as file:
        while block := stream.read(_BLOCK_SIZE):
            try:
                file.write(block)
            except OSError as error:
                raise no_room("The file", error) from None
        file.seek(0)
        yield cast(BinaryIO, file)
