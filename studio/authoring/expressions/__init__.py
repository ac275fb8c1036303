"""The expression builder: what can be written at a place, and what it would give."""
