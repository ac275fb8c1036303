"""Floats that stand for short decimal numbers."""

from decimal import Decimal

_SURE_DIGITS = 15
_MOST_MEANT_DIGITS = 13


def without_noise(number: Decimal) -> Decimal:
    """A double's 4.35 * 100 is 434.99999999999994, which Excel shows and .NET converts as 435.

    They round every double to 15 digits. One that is still long then keeps all of its own.
    """
    rounded = Decimal(f"{number:.{_SURE_DIGITS - 1}e}").normalize()
    return rounded if len(rounded.as_tuple().digits) <= _MOST_MEANT_DIGITS else number
