"""Which values of a document make a row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from runner.copy.mapping import listing
from runner.errors import Failure
from runner.formats.json_paths import MISSING, JsonPath
from runner.formats.json_values import Document

FLATTENING_FAULT = "SchemaMappingFailedInHierarchicalToTabularStage"


@dataclass
class Flattener:
    """With no `paths`, the first row's keys are the columns."""

    paths: Mapping[str, JsonPath] = field(default_factory=dict)
    collection: JsonPath | None = None
    separator: str = "."
    keeps_objects: bool = False
    """Whether an inner object is one value, not a column for each of its keys."""

    def __post_init__(self) -> None:
        self.names = list(self.paths)
        self.unmatched = set(self.paths)
        """The columns whose path has found nothing so far."""
        self.without_items = 0
        """Documents that gave no row."""
        self.has_rows = False
        self._known: set[str] = set()

    def rows_of(self, document: Document, label: str, number: int) -> list[list[Any]]:
        try:
            return self._rows(document)
        except ValueError as error:
            raise Failure(FLATTENING_FAULT, f"{label}, record {number}: {error}.") from None

    def _rows(self, document: Document) -> list[list[Any]]:
        items = self._items(document)
        self.without_items += not items
        self.has_rows |= bool(items)
        if self.paths:
            return [self._by_path(document, item) for item in items]
        return [self._by_key(document, item) for item in items]

    def _items(self, document: Document) -> list[Any]:
        if self.collection is None:
            return [document]
        found = self.collection.find(document)
        if found is MISSING or found is None:
            return []
        return found if isinstance(found, list) else [found]

    def _by_path(self, document: Document, item: Any) -> list[Any]:
        values = [path.find(document if path.from_root else item) for path in self.paths.values()]
        if self.unmatched:
            self.unmatched -= {
                name for name, value in zip(self.names, values, strict=True) if value is not MISSING
            }
        return [None if value is MISSING else value for value in values]

    def _by_key(self, document: Document, item: Any) -> list[Any]:
        leaves = list(self._leaves(document, (), item))
        values = dict(leaves)
        if len(values) != len(leaves):
            names = [name for name, _ in leaves]
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"two of its values would be the column '{twice}'. Map them by path")
        if not self.names:
            if not values:
                raise ValueError("it is empty, so it names no columns. List them in a mapping")
            self.names, self._known = list(values), set(values)
        for name in [name for name in values if name not in self._known]:
            is_parent = any(known.startswith(name + self.separator) for known in self.names)
            if not (is_parent and values[name] in (None, {})):
                raise ValueError(
                    f"it has the key '{name}', which the "
                    f"first record lacks. That one has {listing(self.names)}. List the columns "
                    "to copy in the translator's 'mappings'"
                )
        return [values.get(name) for name in self.names]

    def _leaves(self, value: Any, steps: tuple[str, ...], item: Any) -> Iterator[tuple[str, Any]]:
        is_collection = self.collection is not None and steps == self.collection.steps
        if is_collection:
            value = item
        on_the_way = self.collection is not None and self.collection.steps[: len(steps)] == steps
        opens = not steps or on_the_way or (value and not self.keeps_objects)
        if isinstance(value, dict) and opens:
            for key, member in value.items():
                yield from self._leaves(member, (*steps, key), item)
        else:
            yield self.separator.join(steps), value
