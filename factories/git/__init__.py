"""A factory in a git repository. The database holds all of it, so there is no clone on any disk."""
