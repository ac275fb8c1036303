"""Faults in a definition, each with the place where it stands."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

JsonPath = tuple[str | int, ...]


# Never changed, but not `frozen`, which makes each one over twice as slow to create.
@dataclass(slots=True, unsafe_hash=True)
class Place:
    resource: str
    """Such as `dataset/Orders`."""
    path: JsonPath = ()

    def __truediv__(self, step: str | int) -> "Place":
        return Place(self.resource, (*self.path, step))

    @property
    def root(self) -> "Place":
        return Place(self.resource)

    @property
    def kind(self) -> str:
        return self.resource.partition("/")[0]

    @property
    def name(self) -> str:
        return self.resource.partition("/")[2]

    @property
    def json_path(self) -> str:
        return "$" + "".join(_spell(step) for step in self.path)

    def __str__(self) -> str:
        return f"{self.resource} at {self.json_path}" if self.path else self.resource


def _spell(step: str | int) -> str:
    return f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{step!r}]"


class DefinitionError(Exception):
    """The definition is wrong: ADF would refuse it, or fail on it."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(f"{place}: {message}")
        self.place = place
        self.message = message


class Unsupported(DefinitionError):
    """The definition is sound, but asks for something that Headrace cannot run."""

    def __init__(self, place: Place, feature: str, advice: str = "") -> None:
        super().__init__(place, f"Headrace cannot run {feature}. {advice}".rstrip())
        self.feature = feature


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known name is near."""
    by_key = {candidate.casefold(): candidate for candidate in known}
    near = difflib.get_close_matches(name.casefold(), by_key, n=1, cutoff=0.75)
    return f" Did you mean '{by_key[near[0]]}'?" if near else ""
