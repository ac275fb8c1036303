"""Faults in a flow, each with its step, line and column."""

from dataclasses import dataclass

from factories.definitions.errors import DefinitionError, Place, Unsupported
from runner.errors import Failure

USER_ERROR = "DFExecutorUserError"


@dataclass
class Origin:
    """Shared by the terms of one statement, whose name comes only at its end."""

    place: Place
    script: str
    step: str = ""


@dataclass(frozen=True)
class Position:
    origin: Origin
    offset: int

    @property
    def step(self) -> str:
        return self.origin.step

    @property
    def line(self) -> int:
        return self.origin.script.count("\n", 0, self.offset) + 1

    @property
    def column(self) -> int:
        return self.offset - self.origin.script.rfind("\n", 0, self.offset)

    def __str__(self) -> str:
        start = f"Step '{self.step}', line" if self.step else "Line"
        return f"{start} {self.line}, column {self.column}"

    def error(self, message: str) -> "ScriptError":
        return ScriptError(self, message)

    def lacks(self, feature: str, advice: str = "") -> "Lacking":
        return Lacking(self, feature, advice)

    def too_long(self) -> "Lacking":
        """In place of a RecursionError."""
        return self.lacks("so long an expression", "Spread it over several steps.")

    def failure(self, message: str, code: str = USER_ERROR) -> Failure:
        """For a fault in the data, which another run might not meet."""
        return Failure(code, f"{self}: {message}")


class ScriptError(DefinitionError):
    def __init__(self, at: Position, message: str) -> None:
        super().__init__(at.origin.place, f"{at}: {message}")
        self.at = at


class Lacking(Unsupported):
    def __init__(self, at: Position, feature: str, advice: str = "") -> None:
        super().__init__(at.origin.place, feature, f"{at}. {advice}")
        self.at = at


class NotKnownYet(Exception):
    """While a flow is only checked: this depends on a parameter that has no default."""
