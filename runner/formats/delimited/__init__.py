"""Delimited text: a quick reader on Arrow, an exact one behind it, and a writer."""
