"""PostgreSQL into Parquet by dlt's fastest path: its ConnectorX backend."""

import sys

import dlt
from dlt.sources.sql_database import sql_table

database_url, output_folder, work_folder = sys.argv[1:]
pipeline = dlt.pipeline(
    "export", work_folder, destination=dlt.destinations.filesystem(output_folder)
)
table = sql_table(
    database_url.replace("postgresql:", "postgresql+psycopg2:"),
    table="orders",
    backend="connectorx",
    backend_kwargs={"conn": database_url},
)
pipeline.run(table, loader_file_format="parquet")
