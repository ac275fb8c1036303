"""The two factories that are run. Each copy writes under a key that no other copy has."""

from datetime import datetime
from typing import Any

Json = dict[str, Any]

LOOP_ITEMS = 4
UNTIL_TURNS = 3

_KEY = "@pipeline().parameters.key"
_KEYED = {"key": {"type": "String"}}
_RETRIES = {"retry": 2, "retryIntervalInSeconds": 1}
_HOURLY = {"frequency": "Hour", "interval": 1}
_TEXT = "format: 'delimited', columnNamesAsHeader: true"
_FLOW = f"""
parameters{{ key as string }}
source(output(n as integer, note as string), {_TEXT}, folderPath: 'in', fileName: 'all.csv') ~> rows
rows derive(key = $key) ~> keyed
rows sink({_TEXT}, folderPath: ($key), partitionFileNames: ['all.csv'], saveOrder: 1) ~> toDisk
keyed sink(format: 'table', insertable: true, saveOrder: 2) ~> toTable
"""


def slice_key(start: datetime) -> str:
    return f"slice{start:%Y%m%d%H}"


def version_2(services: dict[str, Json]) -> Json:
    """`services` are Source and Disk, which are folders, Postgres and Blob."""
    stand_in = {"connectionString": "Server=127.0.0.1;Database=warehouse"}
    services = services | {"Warehouse": {"type": "AzureSqlDatabase", "typeProperties": stand_in}}
    flow = {
        "sources": [{"name": "rows", "linkedService": _reference("Source", "LinkedService")}],
        "sinks": [
            {"name": "toDisk", "linkedService": _reference("Disk", "LinkedService")},
            {"name": "toTable", "dataset": _reference("Loads", "Dataset")},
        ],
        "transformations": [{"name": "keyed"}],
        "script": _FLOW,
    }
    pipelines = {
        name: {"activities": activities, "parameters": _KEYED, **_variables(name)}
        for name, activities in _pipelines().items()
    }
    return {
        **_package(
            2,
            linkedService=services,
            dataset=_datasets(),
            dataflow={"Flow": {"type": "MappingDataFlow", "typeProperties": flow}},
            pipeline=pipelines,
        ),
        "environment": {
            "name": "live",
            "settings": {"linked_services": {"Warehouse": "stand-in"}},
            "variables": {},
        },
    }


def version_1(postgres: Json) -> Json:
    def table(name: str, **rest: bool) -> Json:
        return {
            "type": "RelationalTable",
            "linkedServiceName": "Postgres",
            "typeProperties": {"tableName": name},
            "availability": _HOURLY,
            **rest,
        }

    query = r"SELECT n, note, \'slice{0:yyyyMMddHH}\' AS key FROM source"
    copy = {
        "name": "Copy",
        "type": "Copy",
        "inputs": [{"name": "In"}],
        "outputs": [{"name": "Out"}],
        "typeProperties": {
            "source": {
                "type": "RelationalSource",
                "query": f"$$Text.Format('{query}', SliceStart)",
            },
            "sink": {"type": "SqlSink"},
        },
        "policy": {"concurrency": 2, "retry": 3},
    }
    return _package(
        1,
        linkedService={"Postgres": postgres},
        dataset={"In": table("source", external=True), "Out": table("loads")},
        pipeline={"slices": {"activities": [copy]}},
    )


def trigger(type_name: str, key: str, **settings: Any) -> Json:
    """Each of its runs appends under `key`, which is an expression."""
    target = {"pipelineReference": _reference("triggered", "Pipeline"), "parameters": {"key": key}}
    starts = {"pipeline": target} if type_name.startswith("Tumbling") else {"pipelines": [target]}
    return {"properties": {"type": type_name, "typeProperties": settings, **starts}}


def _package(adf_version: int, **kinds: dict[str, Json]) -> Json:
    resources = [
        {"kind": kind, "name": name, "document": {"name": name, "properties": properties}}
        for kind, named in kinds.items()
        for name, properties in named.items()
    ]
    return {"adfVersion": adf_version, "resources": resources}


def _reference(name: str, kind: str) -> Json:
    return {"referenceName": name, "type": f"{kind}Reference"}


def _expression(text: str) -> Json:
    return {"value": text, "type": "Expression"}


def _datasets() -> dict[str, Json]:
    key = _expression("@dataset().key")

    def dataset(type_name: str, service: str, **settings: Any) -> Json:
        return {
            "type": type_name,
            "linkedServiceName": _reference(service, "LinkedService"),
            "parameters": {"key": {"type": "String", "defaultValue": ""}},
            "typeProperties": settings,
        }

    def files(type_name: str, service: str, folder: Json | str, **place: str) -> Json:
        kind = "AzureBlobStorageLocation" if service == "Blob" else "FileServerLocation"
        header = {} if type_name == "Binary" else {"firstRowAsHeader": True}
        location = {"type": kind, "folderPath": folder, **place}
        return dataset(type_name, service, location=location, **header)

    def table(name: Json | str) -> Json:
        return dataset("AzurePostgreSqlTable", "Postgres", table=name)

    return {
        "OneFile": files("DelimitedText", "Source", "in", fileName="all.csv"),
        "Texts": files("DelimitedText", "Source", "in/parts"),
        "Bytes": files("Binary", "Source", "in/parts"),
        "Inbox": files("Binary", "Source", key),
        "FileOut": files("DelimitedText", "Disk", key, fileName="all.csv"),
        "TextsOut": files("DelimitedText", "Disk", key),
        "BytesOut": files("Binary", "Disk", key),
        "BlobsOut": files("Binary", "Blob", key, container="out"),
        "Rows": table("source"),
        "Loads": table("loads"),
        "Latest": table("latest"),
        "Own": table(key),
        "StandIn": dataset("AzureSqlTable", "Warehouse", schema="dbo", table="loads"),
    }


def _activity(name: str, type_name: str, after: str = "", **settings: Any) -> Json:
    needs = [{"activity": after, "dependencyConditions": ["Completed"]}] if after else []
    return {"name": name, "type": type_name, "dependsOn": needs, "typeProperties": settings}


def _noting(key: str) -> Json:
    return {"userProperties": [{"name": "key", "value": _expression(key)}]}


def _copy(reads: str, writes: str, source: Json, sink: Json, key: str = _KEY) -> Json:
    given = {"parameters": {"key": _expression(key)}}
    return {
        **_activity("Copy", "Copy", source=source, sink=sink),
        "inputs": [_reference(reads, "Dataset") | given],
        "outputs": [_reference(writes, "Dataset") | given],
        **_noting(key),
    }


def _load(writes: str, key: str = _KEY, kind: str = "AzurePostgreSqlSink", **sink: Any) -> Json:
    added = [{"name": "key", "value": _expression(key)}]
    source = {"type": "DelimitedTextSource", "additionalColumns": added}
    return _copy("OneFile", writes, source, {"type": kind, **sink}, key)


def _append(suffix: str = "''") -> Json:
    """With retries, as that is where a careless one would double the rows."""
    return _load("Loads", f"@concat({_KEY[1:]}, {suffix})") | {"policy": _RETRIES}


def _bytes(reads: str, writes: str, **store: bool) -> Json:
    settings = {"type": "FileServerReadSettings", "recursive": True, **store}
    source = {"type": "BinarySource", "storeSettings": settings}
    return _copy(reads, writes, source, {"type": "BinarySink"})


def _call(name: str, pipeline: str, after: str = "", *, waits: bool = True) -> Json:
    return _activity(
        name,
        "ExecutePipeline",
        after,
        pipeline=_reference(pipeline, "Pipeline"),
        parameters={"key": _expression(f"@concat({_KEY[1:]}, '_{name}')")},
        waitOnCompletion=waits,
    )


def _variables(pipeline: str) -> Json:
    return {"variables": {"turns": {"type": "Array"}}} if pipeline == "until" else {}


def _pipelines() -> dict[str, list[Json]]:
    text_source, text_sink = {"type": "DelimitedTextSource"}, {"type": "DelimitedTextSink"}
    every_text = {"type": "FileServerReadSettings", "wildcardFileName": "*.csv"}
    truncate = _expression(f"@concat('TRUNCATE TABLE ', {_KEY[1:]})")
    turns = "length(variables('turns'))"
    count = _activity("Count", "AppendVariable", "Copy", variableName="turns", value="done")
    flow = _reference("Flow", "DataFlow") | {"parameters": {"key": f"'@{{{_KEY[1:]}}}'"}}
    return {
        "append": [_append()],
        "triggered": [_append()],
        "child": [_append()],
        "replace": [_load("Own", preCopyScript=truncate)],
        "upsert": [_load("Latest", writeMethod="Upsert")],
        "stand-in": [_load("StandIn", kind="AzureSqlSink") | {"policy": _RETRIES}],
        "export": [_copy("Rows", "FileOut", {"type": "AzurePostgreSqlSource"}, text_sink)],
        "split": [
            _copy("Texts", "TextsOut", text_source | {"storeSettings": every_text}, text_sink)
        ],
        "bytes": [_bytes("Bytes", "BytesOut")],
        "move": [
            _bytes("Inbox", "BytesOut", deleteFilesAfterCompletion=True) | {"policy": _RETRIES}
        ],
        "blobs": [_bytes("Bytes", "BlobsOut")],
        "flow": [
            _activity("Flow", "ExecuteDataFlow", dataflow=flow)
            | {**_noting(_KEY), "policy": _RETRIES}
        ],
        "loop": [
            _activity(
                "Each",
                "ForEach",
                items=_expression(f"@range(0, {LOOP_ITEMS})"),
                batchCount=2,
                activities=[_append("'_', string(item())")],
            )
        ],
        "until": [
            _activity(
                "Until",
                "Until",
                expression=_expression(f"@equals({turns}, {UNTIL_TURNS})"),
                activities=[_append(f"'_', string({turns})"), count],
            )
        ],
        "family": [
            _call("a", "child"),
            _activity("Pause", "Wait", "a", waitTimeInSeconds=1),
            _call("b", "child", "Pause"),
            _call("c", "child", waits=False),
        ],
    }
