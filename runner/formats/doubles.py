"""Whether a number can be a double without changing."""

import math
from decimal import Decimal


def as_double(number: str | Decimal | int | float) -> float | None:
    """None unless the double gives every digit back. Text is a number as JSON spells it."""
    if isinstance(number, float):
        return number
    try:
        exact = Decimal(number)
    except ArithmeticError:
        # Its exponent is beyond even a Decimal.
        return None
    double = float(exact)
    return double if math.isfinite(double) and Decimal(repr(double)) == exact else None
