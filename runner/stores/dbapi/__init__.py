"""The one table store for databases with a DB-API driver. Each kind adds only a dialect."""
