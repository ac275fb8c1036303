"""The edits that the canvas and the forms can make. Each module declares its own."""

from studio.authoring.operations import (  # noqa: F401 (importing declares them)
    activities,
    arrows,
    flow_branches,
    flow_parameters,
    flows,
    locations,
    mappings,
    references,
    renames,
    values,
)
from studio.authoring.operations.base import apply

__all__ = ["apply"]
