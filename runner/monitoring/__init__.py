"""Watching the runs: tallies, health, alerts and retention.

It is a Django app of its own, so that `headrace run` neither imports it nor makes its tables.
"""
