"""Answers that stand in for activities, in local mode."""
