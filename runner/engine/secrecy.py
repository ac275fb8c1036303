"""The secret values that a run has met, which are masked wherever they turn up again."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from factories.definitions.connection_strings import MASK
from factories.definitions.masking import SHORTEST_SECRET, strike
from factories.definitions.node import Json
from factories.sealing import seal, unseal

MOST_SEARCHED = 500
"""With more secrets than this, searching every value costs too much, so all values are hidden."""

# Every output has these, and hiding their values would garble the rest of the run.
_COMMON_FIELDS = {
    "effectiveIntegrationRuntime",
    "billingReference",
    "ADFWebActivityResponseHeaders",
}


class Secrets:
    def __init__(self, sealed: str) -> None:
        self.values: set[str] = set(unseal(sealed)) if sealed else set()
        self._sealed: str | None = sealed

    def __bool__(self) -> bool:
        return bool(self.values)

    @property
    def sealed(self) -> str:
        if self._sealed is None:
            self._sealed = seal(sorted(self.values))
        return self._sealed

    def add(self, values: Iterable[str]) -> None:
        new = {each for each in values if len(each) >= SHORTEST_SECRET} - self.values - {MASK}
        if new:
            self.values |= new | {quote(each, safe="") for each in new}
            self._sealed = None

    def add_all_in(self, output: Json) -> None:
        self.add(_texts(output))

    def struck(self, value: Any) -> Any:
        """With each secret masked where it stands."""
        if not self.values:
            return value
        if isinstance(value, dict):
            return {key: self.struck(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.struck(item) for item in value]
        return (
            strike(value, [each for each in self.values if each in value])
            if isinstance(value, str)
            else value
        )

    def shown(self, value: Json, label: str, *, is_secure: bool) -> Any:
        if is_secure or len(self.values) > MOST_SEARCHED:
            return {label: MASK}
        return self.struck(value)


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key, member in value.items():
            if key not in _COMMON_FIELDS:
                yield from _texts(member)
