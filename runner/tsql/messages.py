"""The text of PRINT, RAISERROR and THROW."""

import re
from collections.abc import Sequence

from runner.tsql.casts import as_text
from runner.tsql.duck import Cursor
from runner.tsql.errors import Refused, SqlError
from runner.tsql.frames import evaluate
from runner.tsql.types import Family, Value

_LONGEST_ERROR = 2047
_SPECIFICATION = re.compile(r"%(?:%|([-+0 ]*\d{0,4}(?:\.\d{1,4})?)(?:I64|[hl])?([diosuxX]))?")


def printed(cursor: Cursor, value: Value) -> str:
    text = as_text(value)
    return str(evaluate(cursor, text) or "")[: text.type.longest]


def formatted(cursor: Cursor, message: Value, arguments: Sequence[Value]) -> str:
    """RAISERROR's message, with its arguments put in as C's printf would."""
    if message.family is not Family.TEXT:
        raise Refused("RAISERROR with the number of a stored message")
    for position, argument in enumerate(arguments, 4):
        if argument.family not in (Family.TEXT, Family.INTEGER, Family.NULL, Family.BINARY):
            raise SqlError(
                f"Cannot specify {argument.type.name} data type (parameter {position}) as a "
                "substitution parameter."
            )
    values = iter([evaluate(cursor, argument) for argument in arguments])

    def substitute(found: re.Match[str]) -> str:
        if found[0] == "%%":
            return "%"
        value, letter = next(values, None), found[2]
        if not letter or isinstance(value, bytes):
            raise Refused(f"the format {found.string[found.start() :][:5]!r} in RAISERROR")
        if value is None:
            return "(null)"
        if isinstance(value, str) != (letter == "s"):
            raise SqlError(
                "The data type of a substitution parameter does not match the expected type of "
                "the format specification."
            )
        if letter in "ouxX" and value < 0:
            raise Refused(f"a negative number for %{letter} in RAISERROR")
        return str(f"%{found[1]}{letter}" % value)

    text = _SPECIFICATION.sub(substitute, evaluate(cursor, message) or "")
    return text if len(text) <= _LONGEST_ERROR else text[: _LONGEST_ERROR - 3] + "..."
