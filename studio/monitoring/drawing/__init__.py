"""Turning runs and lineage into the shapes that templates draw."""
