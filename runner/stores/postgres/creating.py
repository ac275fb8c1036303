"""The statements that make a missing table, for the server and its stand-in alike."""

from collections.abc import Sequence

from runner.rows.columns import Column
from runner.stores.column_types import postgres_type
from runner.stores.table_names import quoted, quoted_name
from runner.stores.tables import TableName


def create_schema(schema: str) -> str:
    return f"CREATE SCHEMA IF NOT EXISTS {quoted(schema)}"


def create_table(table: TableName, columns: Sequence[Column]) -> str:
    declared = ", ".join(f"{quoted(each.name)} {postgres_type(each)}" for each in columns)
    return f"CREATE TABLE IF NOT EXISTS {quoted_name(table)} ({declared})"
