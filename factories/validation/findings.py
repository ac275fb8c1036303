"""What Validate reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from factories.definitions.errors import DefinitionError, Place, Unsupported, did_you_mean
from factories.definitions.fields import Settings


@dataclass(frozen=True)
class Finding:
    severity: Literal["error", "warning"]
    place: Place
    message: str
    unsupported: str = ""
    """The feature that Headrace lacks, if that is what was found."""
    is_fatal: bool = False
    """For a warning: ADF publishes this, but a run that reaches it fails."""

    @classmethod
    def of(cls, error: DefinitionError) -> "Finding":
        # What we cannot run is no fault of the factory, so it does not block publishing.
        if isinstance(error, Unsupported):
            return cls("warning", error.place, error.message, error.feature)
        return cls("error", error.place, error.message)

    @classmethod
    def warning(cls, place: Place, message: str) -> "Finding":
        return cls("warning", place, message)

    @classmethod
    def fatal(cls, place: Place, message: str) -> "Finding":
        return cls("warning", place, message, is_fatal=True)


def collect(rule: Iterable[Finding]) -> list[Finding]:
    """Run a rule. A fault that stops it is its last finding."""
    found: list[Finding] = []
    try:
        for finding in rule:
            found.append(finding)
    except DefinitionError as error:
        found.append(Finding.of(error))
    return found


def check_settings(settings: Settings) -> Iterator[Finding]:
    yield from map(Finding.of, settings.problems())
    for node, known in settings.unknown_keys():
        key = str(node.place.path[-1])
        message = f"'{key}' is not a setting here, so it has no effect.{did_you_mean(key, known)}"
        yield Finding.warning(node.place, message)
