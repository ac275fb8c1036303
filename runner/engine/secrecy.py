"""The secret values that a run has met, which are masked wherever they turn up again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any
from urllib.parse import quote

from factories.definitions.connection_strings import MASK
from factories.definitions.editing import with_texts
from factories.definitions.masking import SHORTEST_SECRET, strike
from factories.definitions.node import Json
from factories.sealing import seal, unseal

FEW = 50
"""So many are looked for one by one. A secure Lookup can bring thousands."""

# Every output has these, and hiding their values would garble the rest of the run.
_COMMON_FIELDS = {
    "effectiveIntegrationRuntime",
    "billingReference",
    "ADFWebActivityResponseHeaders",
}


class Secrets:
    def __init__(self, sealed: str) -> None:
        self.values: set[str] = set()
        self._lengths_by_start: dict[str, set[int]] = defaultdict(set)
        self._keep(unseal(sealed) if sealed else ())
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
            self._keep(new | {quote(each, safe="") for each in new})
            self._sealed = None

    def struck(self, value: Any) -> Any:
        """With each secret masked where it stands."""
        if not self.values:
            return value
        return with_texts(value, lambda text: strike(text, self._found_in(text)))

    def shown(self, value: Json, label: str, *, is_secure: bool) -> Any:
        return {label: MASK} if is_secure else self.struck(value)

    def _keep(self, values: Iterable[str]) -> None:
        for each in values:
            self.values.add(each)
            self._lengths_by_start[each[:SHORTEST_SECRET]].add(len(each))

    def _found_in(self, text: str) -> Collection[str]:
        if len(self.values) <= FEW:
            return [each for each in self.values if each in text]
        return self.values.intersection(
            text[at : at + length]
            for at in range(len(text))
            for length in self._lengths_by_start.get(text[at : at + SHORTEST_SECRET], ())
        )


def struck_from(value: Any, secrets: Collection[str]) -> Any:
    return with_texts(value, lambda text: strike(text, secrets))


def texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        for key, member in value.items():
            if key not in _COMMON_FIELDS:
                yield from texts_in(member)
