"""Copy: source, map, convert, sink."""
