"""Faults in an `@` expression. A message may quote a name, but never a value: it may be secret."""

from collections.abc import Collection

from factories.definitions.errors import did_you_mean

_LONGEST_NAME = 60
_MOST_LISTED = 8
_MOST_COMPARED = 1_000


class ExpressionError(Exception):
    """`cause` is a clause with no full stop. Whoever knows the position fills it in."""

    def __init__(
        self,
        cause: str,
        advice: str = "",
        *,
        position: int | None = None,
        argument: int | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = advice.strip()
        self.position = position
        """An offset in the whole string, from 0."""
        self.argument = argument
        """Which argument of the function is at fault, from 0."""

    def __str__(self) -> str:
        where = "In" if self.position is None else f"At character {self.position + 1} of"
        return f"{where} the expression, {self.cause}. {self.advice}".rstrip()


def quoted(name: str) -> str:
    return f"'{name}'" if len(name) <= _LONGEST_NAME else f"'{name[:12]}…'"


def unknown(
    noun: str, name: str, known: Collection[str], position: int | None = None
) -> ExpressionError:
    """The error for a name that is not among those known, with the nearest or else a list."""
    is_cheap = len(known) <= _MOST_COMPARED and len(name) <= 4 * _LONGEST_NAME
    advice = did_you_mean(name, known) if is_cheap else ""
    if not advice and 0 < len(known) <= _MOST_LISTED:
        advice = f"There {'is only' if len(known) == 1 else 'are'} {', '.join(map(quoted, known))}."
    return ExpressionError(f"there is no {noun} {quoted(name)}", advice, position=position)
