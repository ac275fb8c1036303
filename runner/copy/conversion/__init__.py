"""Changing values from one logical type to another, a whole column at a time."""
