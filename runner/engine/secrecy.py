"""The secret values that a run has met, which are masked wherever they turn up again."""

import json
from collections.abc import Collection, Iterable, Iterator
from json.encoder import encode_basestring
from typing import Any
from urllib.parse import quote

from factories.definitions.connection_strings import MASK
from factories.definitions.masking import SHORTEST_SECRET, strike
from factories.definitions.node import Json
from factories.sealing import seal, unseal

MOST_EFFORT = 2_000_000_000
"""Characters times secrets. A value that would cost more to search is hidden whole."""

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
        text = _as_text(value)
        present = [each for each in self.values if _as_text(each)[1:-1] in text]
        return struck_from(value, present) if present else value

    def shown(self, value: Json, label: str, *, is_secure: bool) -> Any:
        if is_secure or (self.values and len(_as_text(value)) * len(self.values) > MOST_EFFORT):
            return {label: MASK}
        return self.struck(value)


def struck_from(value: Any, secrets: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: struck_from(member, secrets) for key, member in value.items()}
    if isinstance(value, list):
        return [struck_from(item, secrets) for item in value]
    return strike(value, secrets) if isinstance(value, str) else value


def _as_text(value: Json) -> str:
    return (
        encode_basestring(value)
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )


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
