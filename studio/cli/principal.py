"""`headrace principal`."""

from studio.cli.user import main

__all__ = ["main"]
