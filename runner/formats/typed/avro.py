"""Avro container files, a block at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any, BinaryIO, cast

import fastavro
import pyarrow as pa
import pyarrow.compute as pc
from fastavro.write import Writer

from runner.formats.base import Reading, damaged, guarded
from runner.formats.kinds import AvroFormat
from runner.formats.outbox import Outbox
from runner.formats.typed import columns as shared
from runner.rows import ticks
from runner.rows.canonical import from_text, to_text
from runner.rows.columns import Column, Rows
from runner.rows.columns import LogicalType as T

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ARROW_TYPES = {
    "null": pa.null(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "enum": pa.string(),
    "bytes": pa.binary(),
    "fixed": pa.binary(),
}
_LOGICAL_TYPES = {
    "int date": pa.date32(),
    "int time-millis": pa.time32("ms"),
    "long time-micros": pa.time64("us"),
    **{
        f"long {local}timestamp-{unit}": pa.timestamp(short, None if local else "UTC")
        for local in ("", "local-")
        for unit, short in (("millis", "ms"), ("micros", "us"), ("nanos", "ns"))
    },
}
# Avro has no type that holds these whole. Other readers pass over the label and see a string.
_AS_TEXT = {
    T.DATE_TIME: "iso-date-time",
    T.DATE_TIME_OFFSET: "iso-date-time-offset",
    T.TIME: "iso-time",
    T.TIME_SPAN: "time-span",
    T.GUID: "uuid",
}
_WRITTEN_AS: dict[T, Any] = {
    T.STRING: "string",
    T.BOOLEAN: "boolean",
    T.BYTE: "int",
    T.INT16: "int",
    T.INT32: "int",
    T.INT64: "long",
    T.SINGLE: "float",
    T.DOUBLE: "double",
    T.BYTES: "bytes",
    T.DATE: {"type": "int", "logicalType": "date"},
}
_IN_MICROSECONDS = {T.DATE_TIME: "local-timestamp-micros", T.TIME: "time-micros"}


class _Field:
    def __init__(self, name: str, schema: Any, named: dict[str, Any]) -> None:
        options = [each for each in schema if each != "null"] if isinstance(schema, list) else []
        schema = options[0] if len(options) == 1 else "null" if schema == ["null"] else schema
        schema = named.get(schema, schema) if isinstance(schema, str) else schema
        if not isinstance(schema, dict):
            schema = {"type": "union" if isinstance(schema, list) else schema}
        if "name" in schema:
            named[schema["name"]] = schema
        self.name, self.native, logical = name, str(schema["type"]), schema.get("logicalType")
        self.kind = _LOGICAL_TYPES.get(f"{self.native} {logical}", _ARROW_TYPES.get(self.native))
        if logical == "decimal" and self.kind == pa.binary():
            fits = schema["precision"] <= 76
            self.kind = pa.decimal256(schema["precision"], schema.get("scale", 0)) if fits else None
        elif logical == "duration":
            self.native, self.kind = logical, None
        spelled = [kind for kind, label in _AS_TEXT.items() if label == logical]
        self.is_spelled = bool(spelled) and self.native == "string"
        self.column = None if self.kind is None else shared.logical_column(name, self.kind)
        if self.is_spelled:
            self.column = Column(name, spelled[0])

    def values(self, records: list[Any], reading: Reading) -> pa.Array:
        column, found = cast(Column, self.column), [record[self.name] for record in records]
        if self.is_spelled:
            texts = [each if each is None else str(each) for each in found]
            return from_text(column, pa.array(texts, pa.string()))
        return shared.logical_values(column, pa.array(found, self.kind), reading)


class _Filled:
    """The library takes a short read for the end of the file."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._data, self._at = stream, b"", 0

    def read(self, size: int) -> bytes:
        if self._at + size > len(self._data):
            blocks, have = [self._data[self._at :]], len(self._data) - self._at
            while have < size and (block := self._stream.read(1 << 20)):
                blocks.append(block)
                have += len(block)
            self._data, self._at = b"".join(blocks), 0
        self._at += size
        return self._data[self._at - size : self._at]


def read(stream: BinaryIO, reading: Reading) -> Rows:
    fault = ("AvroInvalidFile", reading.label, "Avro")
    with damaged(*fault):
        records = fastavro.reader(cast(IO[bytes], _Filled(stream)))
        schema: Any = records.writer_schema
        if not isinstance(schema, dict) or schema["type"] != "record":
            raise ValueError("it holds values that are not records")
        named: dict[str, Any] = {}
        fields = [_Field(each["name"], each["type"], named) for each in schema["fields"]]
    found = [(each.name, each.column, each.native) for each in fields]
    columns, wanted = shared.chosen_columns(found, reading, "AvroNotSupportedType")

    def batches() -> Iterator[tuple[int, shared.Values]]:
        for some in shared.in_batches(iter(records)):
            yield len(some), {i: partial(fields[i].values, some, reading) for i in wanted}

    return shared.assembled(columns, guarded(batches(), *fault), reading)


def _is_counted(column: Column) -> bool:
    return column.type in _IN_MICROSECONDS and shared.fits_microseconds(column)


def _schema(column: Column) -> Any:
    if column.type is T.DECIMAL:
        size = {"precision": column.precision, "scale": column.scale}
        return {"type": "bytes", "logicalType": "decimal", **size}
    if _is_counted(column):
        return {"type": "long", "logicalType": _IN_MICROSECONDS[column.type]}
    return _WRITTEN_AS.get(column.type) or {"type": "string", "logicalType": _AS_TEXT[column.type]}


class AvroWriter:
    keeps_offsets = True

    @staticmethod
    def hold(column: Column) -> Column:
        return shared.sized_decimal(column, 76) if column.type is T.DECIMAL else column

    @staticmethod
    def finish(values: pa.Array, column: Column) -> pa.Array:
        if _is_counted(column):
            counted = values if column.type is T.TIME else shared.since_epoch(values)
            return pc.divide(counted, ticks.PER_MICROSECOND)
        if column.type in _AS_TEXT:
            return pc.replace_substring(to_text(column, values), " ", "T")
        if column.type is T.DECIMAL:
            return values.cast(pa.decimal256(column.precision, column.scale))
        return values.view(pa.int32()) if column.type is T.DATE else values

    def __init__(self, columns: Sequence[Column], kind: AvroFormat) -> None:
        self._names = [column.name for column in columns]
        for name in (*self._names, kind.record_name, *(kind.namespace or "_").split(".")):
            if not _NAME.fullmatch(name):
                raise ValueError(
                    f"Avro cannot take the name '{name}'. Its names hold only A to Z, digits and "
                    "_, and start with no digit. A mapping can rename a column"
                )
        fields = [{"name": c.name, "type": ["null", _schema(c)], "default": None} for c in columns]
        schema = {"type": "record", "name": kind.record_name, "fields": fields}
        self._outbox = Outbox()
        self._writer = Writer(
            cast(IO[bytes], self._outbox),
            schema | ({"namespace": kind.namespace} if kind.namespace else {}),
            codec="null" if kind.codec == "none" else kind.codec,
            sync_interval=1 << 18,
            compression_level=kind.level,
        )

    def start(self) -> bytes:
        return self._outbox.take()

    def rows(self, columns: Sequence[pa.Array]) -> bytes:
        for row in zip(*(values.to_pylist() for values in columns), strict=True):
            self._writer.write(dict(zip(self._names, row, strict=True)))
        return self._outbox.take()

    def end(self) -> bytes:
        self._writer.flush()
        return self._outbox.take()
