"""What a conversion is told, besides the two types."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from runner.copy.conversion.cultures import Culture
from runner.rows.arrays import anywhere


@dataclass(frozen=True)
class Notation:
    """How values are spelled as text. With neither part, only unambiguous spellings are read."""

    format: str | None = None
    culture: Culture | None = None
    booleans_as_numbers: bool = False
    nulls: tuple[str, ...] = ()
    """These are null in a column that is not text, even if they came in quotes."""
    span_format: str | None = None


class Truncation:
    """Decides on one column's values that would lose something, and counts them."""

    def __init__(self, allowed: bool) -> None:
        self.allowed = allowed
        self._changed: pa.Array | None = None

    def drop(self, where: pa.Array, what: str) -> bool:
        """Whether any value is affected. Raises ValueError if that is not allowed."""
        if not anywhere(where):
            return False
        if not self.allowed:
            raise ValueError(
                f"it would lose {what}. To accept that, set 'allowDataTruncation' to true in the "
                "translator's 'typeConversionSettings'"
            )
        self._changed = where if self._changed is None else pc.or_kleene(self._changed, where)
        return True

    def take_count(self) -> int:
        """How many of the batch's values were changed. Call it after each batch."""
        changed, self._changed = self._changed, None
        return 0 if changed is None else int(changed.true_count)
