"""Runs one statement in DuckDB, and prints its first row."""

import sys

import duckdb

connection = duckdb.connect(config={"autoinstall_known_extensions": False})
connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
print(*connection.execute(sys.argv[1]).fetchone() or (), sep="\t")
