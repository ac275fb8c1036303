"""Which source column goes to which sink column. It works on names, so Validate uses it too."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from factories.definitions.errors import did_you_mean
from runner.copy.translator import MappedColumn, Mapping
from runner.errors import Failure

_MOST_NAMES_SHOWN = 12


class MappingFault(Failure):
    def __init__(self, code: str, message: str, mapping: Mapping | None = None) -> None:
        super().__init__(code, message)
        self.mapping = mapping


@dataclass(frozen=True)
class Pair:
    source: int
    """The source column's index."""
    sink: str
    mapping: Mapping | None = None


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(f"'{name[:200]}'" for name in names[:_MOST_NAMES_SHOWN])
    spare = len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {spare} more" if spare > 0 else shown


class Names(tuple[str, ...]):
    """The names of a source's or a sink's columns, indexed so that wide rows stay quick."""

    @cached_property
    def _by_fold(self) -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for index, name in enumerate(self):
            indexes.setdefault(fold(name), []).append(index)
        return indexes

    def alike(self, name: str) -> list[int]:
        """The indexes of the names that are the same but for case or spaces."""
        return self._by_fold.get(fold(name), [])

    def fitting(self, name: str) -> list[int]:
        """The indexes of the names that are the same or, failing that, alike."""
        alike = self.alike(name)
        return [index for index in alike if self[index] == name] or alike

    def find(self, name: str, side: str, mapping: Mapping | None = None) -> int:
        found = self.fitting(name)
        if len(found) == 1:
            return found[0]
        if found:
            message = f"'{name}' fits {len(found)} columns of the {side}: {listing(self)}."
        else:
            message = f"the {side} has no column '{name}'. It has {listing(self)}."
            message += did_you_mean(name, self)
        if side == "source":
            raise MappingFault("UserErrorInvalidColumnMappingColumnNotFound", message, mapping)
        raise MappingFault("UserErrorInvalidColumnName", message, mapping)

    def find_all(self, wanted: Iterable[str], side: str, label: str, setting: str) -> list[int]:
        """For names that a setting lists."""
        try:
            return [self.find(name, side) for name in wanted]
        except MappingFault as fault:
            raise Failure(fault.code, f"{label}: {fault.message} Check {setting}.") from None


def pair_columns(
    source: Sequence[str],
    sink: Sequence[str] | None,
    mappings: Sequence[Mapping],
    *,
    positions: Sequence[Sequence[str]] = (),
) -> list[Pair]:
    """`sink` is None for a new file, which takes any names.

    `positions` are lists of sink columns to pair by position, if the names do not match.
    """
    if mappings:
        pairs = _mapped(Names(source), None if sink is None else Names(sink), mappings)
    elif sink is None:
        return [Pair(index, name) for index, name in enumerate(source)]
    else:
        pairs = _unmapped(source, Names(sink), positions)
    seen = set()
    for pair in pairs:
        if pair.sink in seen:
            raise MappingFault(
                "UserErrorInvalidColumnMappingDuplicateColumn",
                f"two columns would go to the sink's column '{pair.sink}'.",
                pair.mapping,
            )
        seen.add(pair.sink)
    return pairs


def _index(column: MappedColumn, names: Names, side: str, mapping: Mapping) -> int:
    if column.ordinal is None or (column.key and names.fitting(column.key)):
        return names.find(column.key, side, mapping)
    if column.ordinal > len(names):
        raise MappingFault(
            "UserErrorInvalidColumnMappingColumnNotFound",
            f"the mapping asks for column {column.ordinal}, and the {side} has {len(names)}.",
            mapping,
        )
    return column.ordinal - 1


def _mapped(source: Names, sink: Names | None, mappings: Sequence[Mapping]) -> list[Pair]:
    if sink is None and all(mapping.sink.ordinal for mapping in mappings):
        mappings = sorted(mappings, key=lambda mapping: mapping.sink.ordinal or 0)
        for position, mapping in enumerate(mappings, 1):
            if mapping.sink.ordinal != position:
                raise MappingFault(
                    "UserErrorInvalidColumnMapping",
                    f"the sink's ordinals must run from 1 to {len(mappings)}, each used once.",
                    mapping,
                )
    pairs = []
    for position, mapping in enumerate(mappings):
        index = _index(mapping.source, source, "source", mapping)
        if sink is None:
            name = mapping.sink.key or f"Prop_{position}"
        else:
            name = sink[_index(mapping.sink, sink, "sink", mapping)]
        pairs.append(Pair(index, name, mapping))
    return pairs


def _unmapped(source: Sequence[str], sink: Names, positions: Sequence[Sequence[str]]) -> list[Pair]:
    if not all(sink.fitting(name) for name in source):
        for listed in map(Names, positions):
            # A name that stands elsewhere in the sink shows that the order is not the same.
            in_place = all(
                not sink.fitting(name) or listed.fitting(name) == [index]
                for index, name in enumerate(source)
            )
            if len(listed) == len(source) and in_place:
                return [Pair(index, name) for index, name in enumerate(listed)]
    return [Pair(index, sink[sink.find(name, "sink")]) for index, name in enumerate(source)]
