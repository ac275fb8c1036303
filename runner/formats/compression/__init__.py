"""Compressed files and archives, whatever the format of what is in them."""
