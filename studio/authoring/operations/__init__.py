"""The edits that the canvas and the forms can make. Each module declares its own."""

from studio.authoring.operations import activities, arrows, references, renames, values  # noqa: F401 (importing declares them)
from studio.authoring.operations.base import apply

__all__ = ["apply"]
