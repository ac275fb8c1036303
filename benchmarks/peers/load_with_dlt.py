"""CSV into PostgreSQL by dlt's fastest path: Arrow batches, Parquet files, then ADBC."""

import sys

import dlt
import pyarrow as pa
from pyarrow import csv

TYPES = {
    "order_id": pa.int64(),
    "customer_id": pa.int32(),
    "quantity": pa.int32(),
    "unit_price": pa.decimal128(12, 2),
    "discount": pa.decimal128(5, 4),
    "ordered_at": pa.timestamp("us"),
    "shipped_on": pa.date32(),
}

csv_file, database_url, work_folder = sys.argv[1:]
batches = csv.open_csv(
    csv_file,
    parse_options=csv.ParseOptions(newlines_in_values=True),
    convert_options=csv.ConvertOptions(column_types=TYPES, strings_can_be_null=True),
)
pipeline = dlt.pipeline(
    "load", work_folder, destination=dlt.destinations.postgres(database_url), dataset_name="dlt"
)
pipeline.run(
    iter(batches),
    table_name="orders",
    columns={"ordered_at": {"data_type": "timestamp", "timezone": False}},
    loader_file_format="parquet",
)
