"""Rows in motion: Arrow batches that carry ADF's logical types."""
