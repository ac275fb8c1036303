"""Monitor: runs and slices."""
