"""Turns due slices into runs."""
