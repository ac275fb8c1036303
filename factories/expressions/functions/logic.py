"""Comparing and choosing."""

import unicodedata

from factories.definitions.node import Json
from factories.expressions.functions.base import Lazy, function, wrong_kind
from factories.expressions.values import identity

# Windows sorts these before digits and letters, in this order.
_MARKS = ' \t\n\v\f\r!"#$%&()*,./:;?@[\\]^_`{|}~+<=>'
_RANKS = {ord(mark): rank for rank, mark in enumerate(_MARKS)}


@function("if")
def choose(condition: Lazy, then: Lazy, otherwise: Lazy) -> Json:
    return then() if _truth("if", condition, 0) else otherwise()


@function("and")
def every(condition: Lazy, *more: Lazy) -> bool:
    return all(_truth("and", each, index) for index, each in enumerate((condition, *more)))


@function("or")
def some(condition: Lazy, *more: Lazy) -> bool:
    return any(_truth("or", each, index) for index, each in enumerate((condition, *more)))


def _truth(name: str, condition: Lazy, index: int) -> bool:
    value = condition()
    if not isinstance(value, bool):
        raise wrong_kind(name, "true or false", value, index)
    return value


@function("not")
def negate(condition: bool) -> bool:
    return not condition


@function("coalesce")
def coalesce(value: Lazy, *more: Lazy) -> Json:
    for each in (value, *more):
        if (found := each()) is not None:
            return found
    return None


@function("equals")
def equals(left: Json, right: Json) -> bool:
    """At the top level 3 equals 3.0 and, as ADF's reference says, true equals 1."""
    if isinstance(left, list | dict):
        return left == right and identity(left) == identity(right)
    return left == right


@function("greater")
def greater(left: float | str, right: float | str) -> bool:
    return _order("greater", left, right) > 0


@function("greaterOrEquals")
def greater_or_equals(left: float | str, right: float | str) -> bool:
    return _order("greaterOrEquals", left, right) >= 0


@function("less")
def less(left: float | str, right: float | str) -> bool:
    return _order("less", left, right) < 0


@function("lessOrEquals")
def less_or_equals(left: float | str, right: float | str) -> bool:
    return _order("lessOrEquals", left, right) <= 0


def _order(name: str, left: float | str, right: float | str) -> int:
    if isinstance(left, str) and isinstance(right, str):
        first, second = _dictionary_key(left), _dictionary_key(right)
        return (first > second) - (first < second)
    if isinstance(left, str) or isinstance(right, str):
        raise wrong_kind(name, "text" if isinstance(left, str) else "a number", right, 1)
    return (left > right) - (left < right)


def _dictionary_key(text: str) -> tuple[str, ...]:
    """Letters decide first, then accents, then case, and last of all hyphens and apostrophes."""
    spelled = unicodedata.normalize("NFD", text)
    word = spelled.replace("-", "").replace("'", "")
    folded = word.casefold()
    weights = {
        ord(c): None if unicodedata.combining(c) else chr(_RANKS.get(ord(c), ord(c)))
        for c in set(folded)
    }
    return folded.translate(weights), folded, word.swapcase(), spelled.replace("-", "\uffff")
