"""What the Copy Data wizard's answers come to in a version 1 factory."""

from factories.definitions.node import Json, JsonObject
from factories.definitions.resources import Kind, Resource
from runner.browsing.layouts import Layout
from runner.browsing.matching import plain_name
from runner.browsing.schemas import structure_type
from runner.copy.datasets.buckets import object_keys
from runner.copy.datasets.locations import (
    container_key,
)
from runner.stores.table_names import quoted_name
from studio.wizard.blueprint import (
    Blueprint,
    Unanswered,
    copy_activity,
    family_of,
    table_properties,
)
from studio.wizard.columns import Columns, Line
from studio.wizard.ends import End, Sink, Source
from studio.wizard.schedule import Schedule

_FORMATS = {
    "DelimitedText": "TextFormat",
    "Json": "JsonFormat",
    "Parquet": "ParquetFormat",
    "Avro": "AvroFormat",
    "Orc": "OrcFormat",
}


def draw_sliced(blueprint: Blueprint, name: str, columns: Columns, schedule: Schedule) -> None:
    source, sink = columns.source, columns.sink
    lines = [] if source.is_binary else columns.lines
    copied = [each for each in lines if each.sink]

    def dataset(end: End, properties: JsonObject, structure: list[Json], **more: Json) -> Resource:
        listed: JsonObject = {"structure": structure} if structure else {}
        properties |= {"linkedServiceName": end.service.name, **listed, **more}
        properties["availability"] = schedule.availability
        return blueprint.add(Kind.DATASET, name + end.role.capitalize(), properties)

    reads = dataset(source, _source(source, columns), list(map(_column, lines)), external=True)
    writes = dataset(sink, _sink(sink), [{"name": each.sink} for each in copied])
    settings: JsonObject = {
        "source": blueprint.side(
            reads, "source", **({"recursive": True} if source.is_folder else {})
        ),
        "sink": blueprint.side(writes, "sink", **_writing(sink)),
    }
    if pairs := [(plain_name(each.source), each.sink) for each in copied]:
        if odd := [each for pair in pairs for each in pair if {",", ":"} & set(each)]:
            raise Unanswered(f"Version 1 cannot map '{odd[0]}', as it has a comma or a colon.")
        mapped = ", ".join(f"{a}: {b}" for a, b in pairs)
        settings["translator"] = {"type": "TabularTranslator", "columnMappings": mapped}
    activity = copy_activity("Copy data", {"name": reads.name}, {"name": writes.name}, **settings)
    blueprint.add_pipeline(name, [activity], **schedule.active_period)


def _column(line: Line) -> Json:
    column: JsonObject = {"name": plain_name(line.source)}
    if line.reading and len(line.readings) > 1:
        column |= line.reading.hints | {"type": structure_type(line.reading.type)}
    return column


_FILE_DATASETS = {
    "AzureBlobStorageLocation": "AzureBlob",
    "AzureBlobFSLocation": "AzureBlob",
    "AzureDataLakeStoreLocation": "AzureDataLakeStore",
}


def _source(source: Source, columns: Columns) -> JsonObject:
    if source.layout is None:
        return _table(source)
    paths: JsonObject = {}
    if source.sample.documents is not None:
        defined: JsonObject = {plain_name(each.source): each.title for each in columns.lines}
        paths["jsonPathDefinition"] = defined
    if columns.collection:
        paths["jsonNodeReference"] = str(columns.collection)
    return _files(source, source.layout, source.path, source.is_folder, paths)


def _sink(sink: Sink) -> JsonObject:
    if sink.holds == "files":
        return _files(sink, sink.layout, sink.path, sink.copies_a_folder, {})
    return _table(sink)


def _table(end: End) -> JsonObject:
    family = family_of(end.service)
    kind = (
        table_properties(end.service, end.table)["type"] if family == "tsql" else "RelationalTable"
    )
    return {"type": kind, "typeProperties": {"tableName": quoted_name(end.table, family)}}


def _files(end: End, layout: Layout, path: str, is_folder: bool, more: JsonObject) -> JsonObject:
    folder, _, name = (path, "", "") if is_folder else path.rpartition("/")
    settings: JsonObject = {"folderPath": folder, **({"fileName": name} if name else {})}
    kind = _FILE_DATASETS.get(end.location_type, "FileShare")
    if container_key(end.location_type) == "bucketName":
        kind, settings = "AmazonS3", object_keys(path, is_folder)
    if layout.format != "Binary":
        settings["format"] = _format(layout) | more
        settings |= {"compression": {"type": layout.compression}} if layout.compression else {}
    return {"type": kind, "typeProperties": settings}


def _format(layout: Layout) -> JsonObject:
    if layout.format not in _FORMATS:
        raise Unanswered(
            f"Version 1 has no {layout.format} format. It can copy the file as Binary."
        )
    found: JsonObject = {"type": _FORMATS[layout.format]}
    if layout.format == "DelimitedText":
        found |= {
            "columnDelimiter": layout.delimiter,
            "firstRowAsHeader": layout.header,
            # Or else the word NULL would be read as null, which the preview did not show.
            "nullValue": "",
            **({"quoteChar": layout.quote} if layout.quote else {}),
            **({"escapeChar": layout.escape} if layout.escape != layout.quote else {}),
            **layout.format_settings,
        }
    return found | ({"encodingName": layout.encoding} if layout.encoding != "UTF-8" else {})


def _writing(sink: Sink) -> JsonObject:
    if sink.empties:
        return {"sqlWriterCleanupScript": sink.emptying_script}
    return {"copyBehavior": "MergeFiles"} if sink.merges else {}
