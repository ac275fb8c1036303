"""Constants, with the type that SQL Server gives each."""

import math

from sqlglot import exp

from runner.tsql.collation import fits_code_page
from runner.tsql.duck import text
from runner.tsql.errors import Refused, SqlError
from runner.tsql.types import FLOAT, INT, MOST_DIGITS, SqlType, Value, decimal, string


def literal(node: exp.Literal | exp.National | exp.HexString) -> Value:
    written = node.name
    if isinstance(node, exp.HexString):
        digits = "0" * (len(written) % 2) + written
        if digits.strip("0123456789abcdefABCDEF"):
            raise SqlError(f"Incorrect syntax near '0x{written}'.")
        size = max(len(digits) // 2, 1)
        return Value(f"unhex('{digits}')", SqlType("varbinary", size if size <= 8000 else None))
    if isinstance(node, exp.National) or node.is_string:
        return _string(written, unicode=isinstance(node, exp.National))
    return _number(written)


def _string(written: str, *, unicode: bool) -> Value:
    # A backslash at the end of a line continues the string.
    value = written.replace("\\\r\n", "").replace("\\\n", "")
    if not unicode and not fits_code_page(value):
        raise Refused(
            f"'{value[:60]}', in which SQL Server would turn some characters into '?'",
            "Put N before the string.",
        )
    length = len(value.encode("utf-16-le", "surrogatepass")) // 2
    return Value(text(value), string(length, unicode=unicode), value)


def _number(written: str) -> Value:
    if "e" in written.lower():
        if not written[-1].isdigit() or math.isinf(float(written)):
            raise SqlError(f"The floating point value '{written[:60]}' is not valid.")
        return Value(f"CAST({text(written)} AS DOUBLE)", FLOAT)
    whole, point, fraction = written.partition(".")
    precision = max(len(whole.lstrip("0")) + len(fraction), 1)
    if precision > MOST_DIGITS or not (whole + fraction).isdigit():
        raise SqlError(
            f"The number '{written[:60]}' is out of the range for numeric representation."
        )
    if not point and int(whole) < 2**31:
        return Value(str(int(whole)), INT, int(whole))
    kind = decimal(precision, len(fraction))
    return Value(f"CAST('{written}' AS {kind.storage})", kind)
