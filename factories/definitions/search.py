"""Finding words anywhere in a factory. It reads masked documents, so it cannot find a secret."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from factories.catalog import Catalog
from factories.definitions.errors import JsonPath
from factories.definitions.masking import masked
from factories.definitions.node import Json
from factories.definitions.resources import Definitions, Kind, Resource, remembered
from factories.definitions.usage import Usage

_BEFORE, _AFTER = 24, 36
_NAMED_BY_KEYS = ("parameters", "variables", "storedprocedureparameters", "headers")


@dataclass(frozen=True)
class Hit(Usage):
    """Its `user` is masked."""

    before: str
    match: str
    after: str


def search(words: str, definitions: Definitions, catalog: Catalog, *, most: int) -> list[Hit]:
    """Letter case is ignored, and any run of spaces and line breaks matches any other."""
    if not words.split():
        return []
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
    ordered = (resource for kind in Kind for resource in definitions.of_kind(kind))
    hits = (hit for resource in ordered for hit in _hits(resource, pattern, catalog))
    return list(islice(hits, most))


def _hits(resource: Resource, pattern: re.Pattern[str], catalog: Catalog) -> Iterator[Hit]:
    shown = masked(resource, catalog)
    for path, text in _texts(shown):
        # The tree finds a resource by its own name.
        if path != ("name",) and (found := pattern.search(text)):
            start, end = max(found.start() - _BEFORE, 0), found.end() + _AFTER
            before = "…" * (start > 0) + text[start : found.start()]
            yield Hit(
                shown, path, before, found[0], text[found.end() : end] + "…" * (end < len(text))
            )


@remembered
def _texts(resource: Resource) -> list[tuple[JsonPath, str]]:
    def walk(value: Json, path: JsonPath) -> Iterator[tuple[JsonPath, str]]:
        if isinstance(value, dict):
            holder = str(path[-1]).lower() if path else ""
            is_global = resource.kind is Kind.GLOBAL_PARAMETERS and len(path) == 1
            for key, each in value.items():
                if is_global or holder in _NAMED_BY_KEYS:
                    yield (*path, key), key
                yield from walk(each, (*path, key))
        elif isinstance(value, list):
            for index, each in enumerate(value):
                yield from walk(each, (*path, index))
        elif value is not None and not isinstance(value, bool):
            yield path, str(value)

    return list(walk(resource.document, ()))
