"""Parquet, Avro and ORC: files whose columns have types."""
