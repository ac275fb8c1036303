"""Factories of one pipeline, and the command that runs it."""

import json
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import orders

Json = dict[str, Any]

PROGRAM = str(Path(sysconfig.get_path("scripts"), "headrace"))
SET_VARIABLE: Json = {
    "type": "SetVariable",
    "typeProperties": {"variableName": "v", "value": "@guid()"},
}

_TYPES: dict[str, Json] = {
    "bigint": {"type": "Int64"},
    "integer": {"type": "Int32"},
    "decimal(12,2)": {"type": "Decimal", "precision": 12, "scale": 2},
    "decimal(5,4)": {"type": "Decimal", "precision": 5, "scale": 4},
    "timestamp": {"type": "DateTime", "scale": 6},
    "date": {"type": "Date"},
    "text": {"type": "String"},
}
TYPED_MAPPING = {
    "type": "TabularTranslator",
    "mappings": [
        {"source": {"name": name}, "sink": {"name": name, **_TYPES[kind]}}
        for name, kind in orders.COLUMNS.items()
    ],
}


@dataclass(frozen=True)
class Side:
    """A copy's source or sink."""

    service: Json
    kind: str
    settings: Json


def on_disk(kind: str, folder: Path, name: str = "") -> Side:
    location = {"type": "FileServerLocation", **({"fileName": name} if name else {})}
    header = {"firstRowAsHeader": True} if kind == "DelimitedText" else {}
    service = {"type": "FileServer", "typeProperties": {"host": str(folder)}}
    return Side(service, kind, {"location": location, **header})


def csv_file(path: Path) -> Side:
    return on_disk("DelimitedText", path.parent, path.name)


def orders_table(linked_service: Json) -> Side:
    table = {"schema": "public", "table": "orders"}
    return Side(linked_service["properties"], "AzurePostgreSqlTable", table)


def container(linked_service: Json, name: str) -> Side:
    location = {"type": "AzureBlobStorageLocation", "container": name}
    return Side(linked_service["properties"], "Binary", {"location": location})


def copy_command(folder: Path, source: Side, sink: Side, **settings: Json) -> list[str]:
    """Writes the factory. All that is not stated has its default."""
    return command(folder, copy_activity(folder, source, sink, **settings))


def copy_activity(folder: Path, source: Side, sink: Side, **settings: Json) -> Json:
    """Writes its datasets."""
    return {
        "type": "Copy",
        "inputs": [write_side(folder, "Source", source)],
        "outputs": [write_side(folder, "Sink", sink)],
        "typeProperties": {
            "source": {"type": f"{source.kind.removesuffix('Table')}Source"},
            "sink": {"type": f"{sink.kind.removesuffix('Table')}Sink"},
            **settings,
        },
    }


def write_side(folder: Path, name: str, side: Side) -> Json:
    """Writes a dataset and its linked service, and gives a reference to the dataset."""
    write_resource(folder, "linkedService", name, side.service)
    dataset = {"type": side.kind, "linkedServiceName": reference_to(name, "LinkedService")}
    write_resource(folder, "dataset", name, {**dataset, "typeProperties": side.settings})
    return reference_to(name, "Dataset")


def flow_command(folder: Path, data: Path, script: str, sources: list[str]) -> list[str]:
    """Writes the factory. Its sources, and its sink `report`, are inline files under `data`."""
    service = {"type": "FileServer", "typeProperties": {"host": str(data)}}
    write_resource(folder, "linkedService", "Disk", service)
    inline = {"linkedService": reference_to("Disk", "LinkedService")}
    settings = {
        "sources": [{"name": name, **inline} for name in sources],
        "sinks": [{"name": "report", **inline}],
        "script": script,
    }
    flow = {"type": "MappingDataFlow", "typeProperties": settings}
    write_resource(folder, "dataflow", "Flow", flow)
    reference = {"dataflow": reference_to("Flow", "DataFlow")}
    return command(folder, {"type": "ExecuteDataFlow", "typeProperties": reference})


def idle_command(folder: Path) -> list[str]:
    """It waits for no time, and so shows what starting up costs."""
    return command(folder, {"type": "Wait", "typeProperties": {"waitTimeInSeconds": 0}})


def command(folder: Path, activity: Json) -> list[str]:
    write_resource(folder, "pipeline", "Main", {"activities": [{"name": "Work", **activity}]})
    return [PROGRAM, "run", str(folder), "Main"]


def chained(activities: list[Json]) -> list[Json]:
    """Named A0, A1 and so on, each after the one before."""
    return [
        {**each, "name": f"A{n}", "dependsOn": [{"activity": f"A{n - 1}"}] if n else []}
        for n, each in enumerate(activities)
    ]


def reference_to(name: str, kind: str) -> Json:
    return {"referenceName": name, "type": f"{kind}Reference"}


def write_resource(folder: Path, kind: str, name: str, properties: Json) -> None:
    path = folder / kind / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"name": name, "properties": properties}), "utf-8")
