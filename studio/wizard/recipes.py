"""The templates' own workings. Each adds its datasets, and gives its activities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from factories.definitions.node import JsonObject
from factories.definitions.resources import Resource
from factories.expressions.literals import literal, literals
from runner.activities.control import expression
from runner.browsing.layouts import Layout, location_of
from runner.catalog import CATALOG
from runner.copy.datasets.base import join_path
from runner.copy.sides import location_type
from runner.stores.table_names import parse_table_name, quoted_name
from runner.stores.tables import TableName
from studio.wizard.blueprint import (
    Blueprint,
    Unanswered,
    copy_activity,
    family_of,
    reference,
    table_properties,
)


@dataclass(frozen=True)
class Said:
    texts: Mapping[str, str]
    services: Mapping[str, Resource]


def _table(blueprint: Blueprint, name: str, service: Resource, table: str) -> Resource:
    return blueprint.dataset(name, service, table_properties(service, parse_table_name(table)))


def _folder(service: Resource, path: str, kind: str) -> JsonObject:
    if not join_path(path):
        raise Unanswered("Name a folder.")
    location = location_of(location_type(service, CATALOG) or "", join_path(path), is_folder=True)
    return Layout(kind).properties(location)


def _query(service: Resource, text: Any) -> JsonObject:
    return {"query" if family_of(service) == "postgres" else "sqlReaderQuery": text}


def _as_string(text: str) -> str:
    """Within an expression."""
    return "'" + text.replace("'", "''") + "'"


def incremental_load(blueprint: Blueprint, said: Said) -> list[JsonObject]:
    def spelled(role: str) -> tuple[str, str]:
        family = family_of(said.services[role])
        table = parse_table_name(said.texts[f"{role}_table"])
        return quoted_name(table, family), quoted_name(
            TableName(None, said.texts["column"]), family
        )

    source, sink = said.services["source"], said.services["sink"]
    if source is sink and spelled("source") == spelled("sink"):
        raise Unanswered("The source and the sink are the same table.")
    reads = _table(blueprint, "IncrementalSource", source, said.texts["source_table"])
    writes = _table(blueprint, "IncrementalSink", sink, said.texts["sink_table"])
    # As text, the mark keeps every digit, and either database compares it with its own type.
    table, column = spelled("sink")
    is_postgres = family_of(sink) == "postgres"
    mark = (
        f"CAST(MAX({column}) AS text)"
        if is_postgres
        else f"CONVERT(varchar(64), MAX({column}), 126)"
    )
    newest = _query(sink, literal(f"SELECT {mark} AS mark FROM {table}"))
    table, column = spelled("source")
    found = "activity('Find the newest row').output.firstRow.mark"
    newer = (
        f"concat({_as_string(f' WHERE {column} > ')}, '''', replace({found}, '''', ''''''), '''')"
    )
    query = f"@concat({_as_string(f'SELECT * FROM {table}')}, if(empty({found}), '', {newer}))"
    lookup: JsonObject = {
        "name": "Find the newest row",
        "type": "Lookup",
        "typeProperties": {
            "source": blueprint.side(writes, "source", **newest),
            "dataset": reference(writes),
        },
    }
    copy = copy_activity(
        "Copy newer rows",
        reference(reads),
        reference(writes),
        source=blueprint.side(reads, "source", **_query(source, expression(query))),
        sink=blueprint.side(writes, "sink"),
    )
    after: JsonObject = {"activity": lookup["name"], "dependencyConditions": ["Succeeded"]}
    return [lookup, copy | {"dependsOn": [after]}]


def many_tables(blueprint: Blueprint, said: Said) -> list[JsonObject]:
    source, sink = said.services["source"], said.services["sink"]
    tables = [parse_table_name(each) for each in said.texts["tables"].split(",") if each.strip()]
    if not tables:
        raise Unanswered("Name at least one table.")
    named: JsonObject = {key: expression(f"@dataset().{key}") for key in ("schema", "table")}
    reads = blueprint.dataset("AnyTable", source, table_properties(source, tables[0]))
    writes = blueprint.dataset("TableFile", sink, _folder(sink, said.texts["folder"], "Parquet"))
    any_table: Any = reads.properties.value
    table_file: Any = writes.properties.value
    any_table |= {"parameters": {key: {"type": "String"} for key in named}, "typeProperties": named}
    table_file["parameters"] = {"name": {"type": "String"}}
    table_file["typeProperties"]["location"]["fileName"] = expression("@{dataset().name}.parquet")
    copy = copy_activity(
        "Copy one table",
        reference(reads, schema=expression("@item().schema"), table=expression("@item().table")),
        reference(writes, name=expression("@item().file")),
        source=blueprint.side(reads, "source"),
        sink=blueprint.side(writes, "sink"),
    )
    items: list[JsonObject] = [
        {"schema": t.schema or "", "table": t.table, "file": str(t)} for t in dict.fromkeys(tables)
    ]
    blueprint.parameters["tables"] = {"type": "Array", "defaultValue": items}
    loop: JsonObject = {"items": expression("@pipeline().parameters.tables"), "activities": [copy]}
    return [{"name": "Each table", "type": "ForEach", "typeProperties": loop}]


def move_files(blueprint: Blueprint, said: Said) -> list[JsonObject]:
    source, sink = said.services["source"], said.services["sink"]
    start, end = (join_path(said.texts[key]).casefold() + "/" for key in ("from", "to"))
    if source is sink and (end.startswith(start) or start.startswith(end)):
        raise Unanswered("Neither folder may be inside the other, or files would be moved again.")
    reads = blueprint.dataset("FilesToMove", source, _folder(source, said.texts["from"], "Binary"))
    writes = blueprint.dataset("MovedFiles", sink, _folder(sink, said.texts["to"], "Binary"))
    moving: JsonObject = {
        "recursive": True,
        "wildcardFileName": literals(said.texts["pattern"] or "*"),
        "deleteFilesAfterCompletion": True,
    }
    copy = copy_activity(
        "Move files",
        reference(reads),
        reference(writes),
        source=blueprint.side(reads, "source", storeSettings=moving),
        sink=blueprint.side(writes, "sink"),
    )
    return [copy]


def rest_to_table(blueprint: Blueprint, said: Said) -> list[JsonObject]:
    settings: JsonObject = {"relativeUrl": said.texts["url"]}
    reads = blueprint.dataset(
        "RestItems", said.services["source"], {"type": "RestResource", "typeProperties": settings}
    )
    writes = _table(blueprint, "RestTable", said.services["sink"], said.texts["table"])
    copy: JsonObject = {
        "source": blueprint.side(reads, "source"),
        "sink": blueprint.side(writes, "sink", tableOption="autoCreate"),
    }
    return [copy_activity("Copy the items", reference(reads), reference(writes), **copy)]
