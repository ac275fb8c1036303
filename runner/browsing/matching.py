"""Pairing a source's columns with a sink's, where their names leave no doubt."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from factories.definitions.errors import Place
from factories.definitions.node import Json, JsonObject, Node
from runner.copy.mapping import fold
from runner.formats.json_paths import JsonPath

KEYS = ("name", "path", "ordinal")


def title_of(column: Json) -> str:
    """What a person calls one side of a mapping."""
    node = Node(column if isinstance(column, dict) else {}, Place(""))
    name, path, ordinal = (node.get(key).value for key in KEYS)
    return str(path or name or (f"Column {ordinal}" if ordinal else ""))


def plain_name(column: JsonObject) -> str:
    """For a path, its keys with underscores between."""
    with suppress(ValueError):
        if Node(column, Place("")).get("path").value:
            return "_".join(map(str, JsonPath.parse(title_of(column)).steps))
    return title_of(column)


def is_among(column: Json, others: Sequence[Json]) -> bool:
    return _identity(column) in map(_identity, others)


def left_out(columns: Sequence[JsonObject], used: Sequence[Json]) -> list[JsonObject]:
    known = {title_of(each) for each in columns}
    exact = {title_of(each) for each in used}
    loose = {_identity(each) for each in used if title_of(each) not in known}
    return [
        each
        for position, each in enumerate(columns, 1)
        if title_of(each) not in exact and not {_identity(each), f"column {position}"} & loose
    ]


def _identity(column: Json) -> str:
    title = title_of(column)
    with suppress(ValueError):
        if isinstance(column, dict) and column.get("path"):
            title = JsonPath.parse(title).column_name
    return fold(title)


@dataclass(frozen=True)
class Matching:
    pairs: list[tuple[JsonObject, JsonObject]]
    sources_left: list[JsonObject]
    sinks_left: list[JsonObject]


def match_columns(sources: Sequence[JsonObject], sinks: Sequence[JsonObject]) -> Matching:
    """The same name first, then one that differs in case, then one that differs in spacing too."""
    partners: dict[int, int] = {}
    keys: list[Callable[[str], str]] = [str, fold, lambda name: re.sub(r"[\s_]", "", fold(name))]
    for key in keys:
        groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (columns, taken) in enumerate(
            [(sources, set(partners)), (sinks, set(partners.values()))]
        ):
            for index, column in enumerate(columns):
                if index not in taken:
                    groups[key(plain_name(column))][side].append(index)
        partners |= {a[0]: b[0] for a, b in groups.values() if len(a) == len(b) == 1}
    used = set(partners.values())
    return Matching(
        [(sources[index], sinks[partners[index]]) for index in sorted(partners)],
        [each for index, each in enumerate(sources) if index not in partners],
        [each for index, each in enumerate(sinks) if index not in used],
    )


def mirrored(
    sources: Sequence[JsonObject], *, as_paths: bool, taken: Sequence[Json] = ()
) -> Matching:
    """For a sink that takes any columns: a new file, or a table that is yet to be made."""
    names, pairs = {_identity(each) for each in taken}, []
    for each in sources:
        name = plain_name(each)
        while fold(name) in names:
            name += "_"
        names.add(fold(name))
        sink: JsonObject = {"path": str(JsonPath((name,)))} if as_paths else {"name": name}
        pairs.append((each, sink))
    return Matching(pairs, [], [])
