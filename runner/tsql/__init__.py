"""T-SQL on DuckDB, for the SQL stand-in."""
