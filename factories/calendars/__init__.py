"""Arithmetic on a given time. Nothing here reads a clock."""
