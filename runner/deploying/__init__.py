"""Replacing what a server runs with what a folder holds, all at once."""
