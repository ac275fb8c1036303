"""The keys that name, type and pair columns: a dataset's `structure` and Copy's `translator`."""

import re
from collections.abc import Iterator
from functools import partial

from factories.definitions.dynamic_fields import or_json_text, unless_blank
from factories.definitions.errors import DefinitionError, Unsupported, did_you_mean
from factories.definitions.fields import (
    Field,
    Settings,
    flag,
    integer,
    no_effect,
    section,
    sections,
    text,
)
from factories.definitions.node import JsonObject, Node
from factories.expressions.dotnet_dates import tokenize
from runner.copy.conversion.cultures import CULTURES, Culture
from runner.copy.conversion.span_patterns import USUAL, span_pieces
from runner.formats.json_paths import JsonPath
from runner.rows.columns import LogicalType

_TYPES = {kind.casefold(): kind for kind in LogicalType} | {
    "int": LogicalType.INT32,
    "bool": LogicalType.BOOLEAN,
    "sbyte": LogicalType.INT16,
    "uint16": LogicalType.INT32,
    "uint32": LogicalType.INT64,
    "uint64": LogicalType.DECIMAL,
}


def _logical_type(node: Node) -> LogicalType | None:
    name = node.text().strip()
    if name.casefold() in ("", "object", "array"):
        return None
    if name.casefold() not in _TYPES:
        advice = did_you_mean(name, LogicalType) or f"The types are {', '.join(LogicalType)}."
        raise Unsupported(node.place, f"the column type '{name}'", advice.strip())
    return _TYPES[name.casefold()]


def _culture(node: Node) -> Culture | None:
    name = node.text().strip()
    if name and name.casefold() not in CULTURES:
        known = ", ".join(sorted(culture.name for culture in CULTURES.values()))
        raise Unsupported(node.place, f"the culture '{name}'", f"It knows {known}.")
    return CULTURES.get(name.casefold())


def _span_format(node: Node) -> str | None:
    if node.text() not in (*USUAL, "g", "G"):
        try:
            span_pieces(node.text())
        except ValueError as error:
            raise node.error(f"'timeSpanFormat' cannot be used: {error}.") from None
    return None if node.text() in USUAL else node.text()


def date_format(name: str, help: str) -> Field[str | None]:
    def convert(node: Node) -> str | None:
        try:
            # `c` is the usual form of a time span, and no date format.
            return node.text() if node.text() not in ("", "c") and tokenize(node.text()) else None
        except ValueError as error:
            raise node.error(str(error)) from None

    return Field(name, help, "text", convert).optional()


def json_path(node: Node, *, of_array: bool = False) -> JsonPath:
    text = re.sub(r"\[\s*\*\s*\]\s*$", "", node.text()) if of_array else node.text()
    try:
        return JsonPath.parse(text)
    except ValueError as error:
        raise node.error(str(error)) from None


def path_field(name: str, help: str, *, of_array: bool = False) -> Field[JsonPath | None]:
    """The path of an array may end in `[*]`."""
    return unless_blank(Field(name, help, "text", partial(json_path, of_array=of_array)).optional())


_CULTURE = Field(
    "culture", "How text spells numbers and dates, such as en-GB or de-DE.", "text", _culture
).optional()


class ColumnHints(Settings):
    type = Field(
        "type",
        "The type of a text file's column.",
        "choice",
        _logical_type,
        choices=tuple(LogicalType),
    ).optional()
    format = date_format("format", "A .NET date pattern, such as dd/MM/yyyy.")
    culture = _CULTURE
    physical_type = no_effect("physicalType", "The store says what a column is.")
    precision = integer("precision", "A decimal's digits, in Parquet, Avro or ORC.").optional()
    scale = integer("scale", "How many of them follow the point.", least=-128).optional()

    @property
    def is_sized(self) -> bool:
        # ADF's studio writes a scale of 255 where it knows none.
        return bool(self.precision and (self.scale or 0) <= self.precision)


class StructureColumn(ColumnHints):
    name = text("name", "The column's name.")
    description = no_effect("description", "A note for people.")
    position = no_effect("position", "The order of the list counts.")


class Structure(Settings):
    """A view of a dataset's `properties`."""

    columns = or_json_text(sections("structure", "The columns, in order.", StructureColumn))


class MappedColumn(ColumnHints):
    name = text("name", "The column's name.").optional()
    ordinal = integer("ordinal", "Its position, from 1.", least=1).optional()
    path = path_field("path", "Its place in a document, such as $['a']['b'].")

    @property
    def key(self) -> str:
        """What the column is called in a part. It is empty if there is only an ordinal."""
        return self.path.column_name if self.path else self.name or ""

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if not any(self.node.get(key).present for key in ("name", "ordinal", "path")):
            yield self.node.error("Each side of a mapping needs a 'name', 'ordinal' or 'path'.")


class Mapping(Settings):
    source = section("source", "The column to read.", MappedColumn)
    sink = section("sink", "The column to write.", MappedColumn)

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        path = None if found else self.sink.path
        if path and any(isinstance(step, int) for step in path.steps):
            place = self.sink.node.get("path").place
            yield Unsupported(place, "an array in a sink's path", "A path can nest objects.")


class ConversionSettings(Settings):
    allow_truncation = flag(
        "allowDataTruncation", "Lets a conversion drop a fraction, a time or an offset."
    ).default(False)
    booleans_as_numbers = flag("treatBooleanAsNumber", "Writes 1 and 0.").default(False)
    date_time_format = date_format("dateTimeFormat", "The .NET pattern of DateTime text.")
    offset_format = date_format("dateTimeOffsetFormat", "The .NET pattern of DateTimeOffset text.")
    day_format = date_format("dateFormat", "The .NET pattern of Date text.")
    time_format = date_format("timeFormat", "The .NET pattern of Time text.")
    time_span_format = Field(
        "timeSpanFormat", "The .NET pattern of TimeSpan text.", "text", _span_format
    ).optional()
    culture = _CULTURE

    def format_of(self, kind: LogicalType) -> str | None:
        return {
            LogicalType.DATE: self.day_format or self.date_time_format,
            LogicalType.DATE_TIME: self.date_time_format,
            LogicalType.DATE_TIME_OFFSET: self.offset_format,
            LogicalType.TIME: self.time_format,
        }.get(kind)


def _column_mappings(node: Node) -> list[Mapping]:
    if isinstance(node.value, dict):
        pairs = [[source, sink.text()] for source, sink in node.members().items()]
    else:
        listed = node.text() if node.present else ""
        pairs = [pair.split(":") for pair in listed.split(",") if pair.strip()]
    for pair in pairs:
        if len(pair) != 2 or not all(name.strip() for name in pair):
            raise node.error(
                f"'{':'.join(pair).strip()}' is not a pair. Write \"source: sink, source: sink\"."
            )
    return [
        Mapping(Node({"source": {"name": a.strip()}, "sink": {"name": b.strip()}}, node.place))
        for a, b in pairs
    ]


def _schema_mapping(node: Node) -> list[Mapping]:
    def side(spelled: str) -> JsonObject:
        return {"path" if spelled.startswith(("$.", "$[", "[")) else "name": spelled}

    return [
        Mapping(Node({"source": side(source), "sink": side(sink.text())}, sink.place))
        for source, sink in node.members().items()
    ]


class FlattenSettings(Settings):
    arrays_as_text = flag("treatArrayAsString", "Copies an array as JSON text.").default(False)
    objects_as_text = flag("treatStructAsString", "Copies an object as JSON text.").default(False)
    delimiter = text("flattenColumnDelimiter", "Joins the keys of a nested value.").default(".")


class Translator(Settings):
    mappings = or_json_text(
        sections("mappings", "Only these columns are copied, in this order.", Mapping)
    )
    column_mappings = or_json_text(
        Field(
            "columnMappings", 'The older mapping by name: "a: x, b: y".', "any", _column_mappings
        ).default([])
    )
    conversion = section("typeConversionSettings", "How values change type.", ConversionSettings)
    type_conversion = no_effect("typeConversion", "Values are converted either way.")
    schema_mapping = or_json_text(
        Field(
            "schemaMapping", 'The older mapping by path: {"$.a": "x"}.', "any", _schema_mapping
        ).default([])
    )
    collection = path_field(
        "collectionReference", "The array whose items each give a row.", of_array=True
    )
    complex_as_text = flag(
        "mapComplexValuesToString", "Copies objects and arrays as JSON text."
    ).default(False)
    flatten = section("columnFlattenSettings", "How nested values become columns.", FlattenSettings)

    @property
    def pairs(self) -> list[Mapping]:
        return self.mappings or self.schema_mapping or self.column_mappings
