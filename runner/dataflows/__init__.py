"""Mapping data flows: the script, compiled to SQL that DuckDB runs."""
