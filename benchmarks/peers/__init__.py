"""The programs that Headrace is timed against. Each is run as a script."""
