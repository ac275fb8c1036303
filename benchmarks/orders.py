"""The orders, as a file and as a table, and checksums that cover each of their values."""

import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
PEERS = PROJECT / "benchmarks" / "peers"
GENERATOR = PROJECT.parent / "shared" / "research" / "make_orders_csv.py"

COLUMNS = {
    "order_id": "bigint",
    "customer_id": "integer",
    "quantity": "integer",
    "unit_price": "decimal(12,2)",
    "discount": "decimal(5,4)",
    "ordered_at": "timestamp",
    "shipped_on": "date",
    "status": "text",
    "product": "text",
    "note": "text",
}
CREATE_TABLE = f"CREATE TABLE orders ({', '.join(map(' '.join, COLUMNS.items()))})"

Checksum = tuple[int, int]
"""The count of rows, and the sum of their hashes. Null and empty text hash differently."""


def write_csv(path: Path, rows: int) -> None:
    if not GENERATOR.exists():
        raise SystemExit(
            "The data comes from ../shared/research/make_orders_csv.py, which is missing."
        )
    with path.open("wb") as output:
        subprocess.run([sys.executable, GENERATOR, str(rows)], stdout=output, check=True)


def repeat_csv(source: Path, target: Path, times: int) -> None:
    """Generating so many rows would take longer than all the copies of them."""
    with source.open("rb") as rows, target.open("wb") as output:
        header = rows.readline()
        output.write(header)
        for _ in range(times):
            rows.seek(len(header))
            shutil.copyfileobj(rows, output)


def table_checksum_query(table: str) -> str:
    return f"SELECT count(*), sum(hashtextextended(each::text, 0)) FROM {table} AS each"


def read_csv(path: Path, *, typed: bool, escape: str = '"') -> str:
    """The file as a DuckDB table."""
    columns = {name: kind if typed else "text" for name, kind in COLUMNS.items()}
    return (
        f"read_csv({literal(path)}, columns = {columns}, header = true, auto_detect = false, "
        f"escape = '{escape}', allow_quoted_nulls = false)"
    )


def literal(path: Path) -> str:
    return "'{}'".format(str(path).replace("'", "''"))


def duckdb_command(statement: str) -> list[str]:
    return [sys.executable, str(PEERS / "query_with_duckdb.py"), statement]


def file_checksum(table: str, *, cast: bool = False) -> Checksum:
    """Without `cast`, a column of another type gives another checksum."""
    values = [f"{name}::{kind}" if cast else name for name, kind in COLUMNS.items()]
    types = " || ".join(f"typeof({value})" for value in values)
    query = f"SELECT count(*), sum(hash({types}, {', '.join(values)})) FROM {table}"
    # In a process of its own, because a child's peak memory starts from its parent's.
    count, total = subprocess.check_output(duckdb_command(query)).split()
    return int(count), int(total)
