"""The functions of the data flow language. Importing a module declares its own."""

from runner.dataflows.functions import (
    aggregates,
    arrays,
    columns,
    conversion,
    dates,
    digests,
    logic,
    numbers,
    text,
)
from runner.dataflows.functions.base import FUNCTIONS

__all__ = [
    "FUNCTIONS",
    "aggregates",
    "arrays",
    "columns",
    "conversion",
    "dates",
    "digests",
    "logic",
    "numbers",
    "text",
]
