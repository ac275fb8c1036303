"""Azure Data Factory's management API, in both versions."""
