"""Why a statement did not run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from factories.definitions.errors import did_you_mean

REFUSAL = "The SQL stand-in cannot run "


@dataclass(frozen=True)
class Origin:
    """Where an error arose, and what it said before its place was added."""

    text: str
    line: int
    procedure: str | None
    depth: int


class SqlError(Exception):
    """The statement is wrong. The wording follows SQL Server's, which people search for."""

    def __init__(self, message: str, line: int | None = None, *, awaits: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.awaits = awaits
        """The name of what is missing, if another script of a fixture could yet make it."""
        self.number: int | None = None
        """SQL Server's own, where the wording does not tell it."""
        self.severity = 16
        self.state: int | None = None
        self.aborts = False
        """Whether it arose in a procedure that had XACT_ABORT ON."""
        self.origin: Origin | None = None
        self._is_placed = False

    def placed(self, line: int, inside: str) -> Self:
        """Say where it arose. Only the innermost statement has a say."""
        if not self._is_placed:
            self.line, self.message, self._is_placed = line, inside + self.message, True
        return self


class Unreadable(SqlError):
    """A syntax error, unless it is T-SQL that the grammar does not know."""


class MissingTable(SqlError):
    """The statement names a table or a procedure that is not there."""


class Refused(SqlError):
    """The statement may be sound, but the stand-in cannot promise the real server's answer."""

    def __init__(self, feature: str, advice: str = "", line: int | None = None) -> None:
        super().__init__(f"{REFUSAL}{feature}. {advice}".rstrip(), line)


def undeclared(name: str, known: Iterable[str]) -> SqlError:
    if name.startswith("@@"):
        return Refused(name.upper())
    return SqlError(f'Must declare the scalar variable "{name}".{did_you_mean(name, known)}')


def wrong(number: int, message: str) -> SqlError:
    error = SqlError(message)
    error.number = number
    return error


class UnusableTable(Refused):
    def __init__(self, table: str, reason: str) -> None:
        SqlError.__init__(self, f"The table {table} could not be built from its script. {reason}")


class RefusedRow(Refused):
    """A refusal that came from DuckDB, already worded, when a row reached it."""

    def __init__(self, message: str) -> None:
        SqlError.__init__(self, message)
