"""Why a statement did not run."""

from collections.abc import Iterable
from typing import Self

from factories.definitions.errors import did_you_mean

REFUSAL = "The SQL stand-in cannot run "


class SqlError(Exception):
    """The statement is wrong. The wording follows SQL Server's, which people search for."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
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
