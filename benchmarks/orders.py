"""The orders table, and a factory that loads it from a CSV file."""

import json
from pathlib import Path
from typing import Any

CREATE_TABLE = """
    CREATE TABLE orders (
        order_id bigint, customer_id integer, quantity integer, unit_price numeric(12, 2),
        discount numeric(5, 4), ordered_at timestamp, shipped_on date,
        status text, product text, note text
    )
"""
CHECKSUM = "SELECT count(*), sum(hashtextextended(orders::text, 0)) FROM orders"
"""It covers every value of every row, and tells null from empty text."""


def write_factory(folder: Path, csv_file: Path, database: dict[str, Any]) -> None:
    """`Load` is the copy. `Nothing` waits for no time, and so shows what starting up costs."""

    def reference(name: str, kind: str) -> dict[str, str]:
        return {"referenceName": name, "type": f"{kind}Reference"}

    copy = {
        "name": "Copy orders",
        "type": "Copy",
        "inputs": [reference("OrdersFile", "Dataset")],
        "outputs": [reference("OrdersTable", "Dataset")],
        "typeProperties": {
            "source": {"type": "DelimitedTextSource"},
            "sink": {"type": "AzurePostgreSqlSink"},
        },
    }
    wait = {"name": "Wait", "type": "Wait", "typeProperties": {"waitTimeInSeconds": 0}}
    resources = {
        "linkedService/Database": database["properties"],
        "linkedService/Files": {
            "type": "FileServer",
            "typeProperties": {"host": str(csv_file.parent)},
        },
        "dataset/OrdersFile": {
            "type": "DelimitedText",
            "linkedServiceName": reference("Files", "LinkedService"),
            "typeProperties": {
                "location": {"type": "FileServerLocation", "fileName": csv_file.name},
                "firstRowAsHeader": True,
            },
        },
        "dataset/OrdersTable": {
            "type": "AzurePostgreSqlTable",
            "linkedServiceName": reference("Database", "LinkedService"),
            "typeProperties": {"schema": "public", "table": "orders"},
        },
        "pipeline/Load": {"activities": [copy]},
        "pipeline/Nothing": {"activities": [wait]},
    }
    for place, properties in resources.items():
        path = folder / f"{place}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"name": path.stem, "properties": properties}), "utf-8")
