"""Breaks a running Headrace on purpose, and checks what it promised. See docs/faults.md."""
