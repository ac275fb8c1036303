"""Local mode's stand-ins, which work on a copy of the fixtures in `FACTORY/local`."""
