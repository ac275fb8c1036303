"""Exact values in documents."""

import base64
import json
import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from runner.formats.doubles import as_double
from runner.formats.json_values import Binary, Moment, Number

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
AS_TEXT = "Give it the type String in the mapping."


def parsed(text: str | bytes) -> Any:
    """Raises ValueError."""
    return json.loads(text, parse_float=Number, parse_int=_whole)


def _whole(spelling: str) -> int | Number:
    return int(spelling) if len(spelling) <= 20 else Number(spelling)


def is_number(value: Any) -> bool:
    return isinstance(value, Number | Decimal | int | float) and not isinstance(value, bool)


def is_text(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Number)


def exact_double(value: Number | Decimal | int | float, name: str, store: str) -> float:
    if (double := as_double(value)) is None:
        raise ValueError(f"'{name}' is {value}, which {store} would round to a double. {AS_TEXT}")
    return double


def not_finite(value: float) -> str:
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def binary(data: bytes) -> Binary:
    return Binary(base64.b64encode(data).decode())


def moment_at(milliseconds: int) -> Moment:
    """Raises OverflowError outside the years 1 to 9999."""
    moment = (EPOCH + timedelta(milliseconds=milliseconds)).replace(tzinfo=None)
    return Moment(moment.isoformat(timespec="milliseconds").removesuffix(".000") + "Z")


def instant(text: str) -> datetime:
    """One with no offset is in UTC. Raises ValueError."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def leaves_changed(value: Any, change: Callable[[Any, str], Any], name: str = "") -> Any:
    """`change` gets each value that is no object or array, with its dotted name."""
    if isinstance(value, dict):
        prefix = f"{name}." if name else ""
        return {key: leaves_changed(each, change, prefix + key) for key, each in value.items()}
    if isinstance(value, list):
        return [leaves_changed(each, change, name) for each in value]
    return change(value, name)


def for_output(value: Any, warn: Callable[[], None]) -> Any:
    """As an activity's output holds it: a number that it would round is text."""

    def plain(leaf: Any, name: str) -> Any:
        if isinstance(leaf, float):
            return leaf if math.isfinite(leaf) else not_finite(leaf)
        if not is_number(leaf):
            return str(leaf) if isinstance(leaf, str) else leaf
        is_whole = str(leaf).lstrip("-").isdecimal()
        if is_whole and -(2**63) <= Decimal(leaf) < 2**63:
            return int(leaf)
        if not is_whole and (double := as_double(leaf)) is not None:
            return double
        warn()
        return str(leaf)

    return leaves_changed(value, plain)
