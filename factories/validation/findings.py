"""What Validate reports."""

from dataclasses import dataclass
from typing import Literal

from factories.definitions.errors import DefinitionError, Place, Unsupported


@dataclass(frozen=True)
class Finding:
    severity: Literal["error", "warning"]
    place: Place
    message: str
    unsupported: str = ""
    """The feature that Headrace lacks, if that is what was found."""

    @classmethod
    def of(cls, error: DefinitionError) -> "Finding":
        # What we cannot run is no fault of the factory, so it does not block publishing.
        if isinstance(error, Unsupported):
            return cls("warning", error.place, error.message, error.feature)
        return cls("error", error.place, error.message)

    @classmethod
    def warning(cls, place: Place, message: str) -> "Finding":
        return cls("warning", place, message)
