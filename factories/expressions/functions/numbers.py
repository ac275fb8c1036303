"""Arithmetic. Two whole numbers give a whole number of 64 bits."""

import math
import random
from collections.abc import Callable

from factories.definitions.node import Json
from factories.expressions.errors import ExpressionError
from factories.expressions.functions.base import function, wrong_kind
from factories.expressions.limits import MAX_RANGE


def in_range(number: float) -> float:
    fits = -(2**63) <= number < 2**63 if isinstance(number, int) else math.isfinite(number)
    if not fits:
        raise ExpressionError("the number does not fit in 64 bits")
    return number


@function("add")
def add(left: float, right: float) -> float:
    return in_range(in_range(left) + in_range(right))


@function("sub")
def sub(left: float, right: float) -> float:
    return in_range(in_range(left) - in_range(right))


@function("mul")
def mul(left: float, right: float) -> float:
    return in_range(in_range(left) * in_range(right))


@function("div")
def div(dividend: float, divisor: float) -> float:
    if _are_whole(dividend, divisor):
        quotient = abs(dividend) // abs(divisor)
        return in_range(quotient if (dividend < 0) == (divisor < 0) else -quotient)
    return in_range(dividend / divisor)


@function("mod")
def mod(dividend: float, divisor: float) -> float:
    if _are_whole(dividend, divisor):
        return abs(dividend) % abs(divisor) * (-1 if dividend < 0 else 1)
    return math.fmod(dividend, divisor)


def _are_whole(dividend: float, divisor: float) -> bool:
    if not divisor:
        raise ExpressionError("the divisor is zero", argument=1)
    return all(isinstance(each, int) for each in (in_range(dividend), in_range(divisor)))


@function("min")
def least(numbers: float | list[Json], *more: float) -> float:
    return _pick("min", min, numbers, more)


@function("max")
def most(numbers: float | list[Json], *more: float) -> float:
    return _pick("max", max, numbers, more)


def _pick(
    name: str,
    pick: Callable[[list[float]], float],
    first: float | list[Json],
    more: tuple[float, ...],
) -> float:
    given = first if isinstance(first, list) and not more else [first, *more]
    numbers: list[float] = []
    for each in given:
        if isinstance(each, bool) or not isinstance(each, int | float):
            raise wrong_kind(name, "numbers", each, 0)
        numbers.append(in_range(each))
    if not numbers:
        raise ExpressionError(f"{name} needs at least one number, and the array is empty")
    return pick(numbers) if all(isinstance(n, int) for n in numbers) else float(pick(numbers))


@function("range")
def count_from(start: int, count: int) -> Json:
    if not 0 <= count <= MAX_RANGE:
        raise ExpressionError(f"range makes 0 to {MAX_RANGE:,} items, not {count:,}", argument=1)
    in_range(start + max(count - 1, 0))
    return list(range(start, start + count))


@function("rand")
def rand(least: int, below: int) -> int:
    if below < least:
        raise ExpressionError("the upper bound of rand is below its lower bound", argument=1)
    return random.randrange(least, below) if least < below else least
