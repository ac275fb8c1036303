"""Replaces the dynamic values in a definition's `typeProperties` with what they stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from factories.calendars.windows import Window
from factories.definitions.errors import Unsupported
from factories.definitions.node import Json, Node
from factories.definitions.resources import AdfVersion
from factories.definitions.times import format_time
from factories.definitions.views import Dataset, Typed
from factories.expressions import slice_language
from factories.expressions.dotnet_dates import format_date

T = TypeVar("T", bound=Typed)

_INTERPOLATION = re.compile(r"(?<!@)@\{")


@dataclass(frozen=True)
class Scope:
    """What expressions can read."""

    adf_version: AdfVersion
    window: Window | None = None


def is_dynamic(node: Node, adf_version: AdfVersion) -> bool:
    value = node.value
    if adf_version == 1:
        return isinstance(value, str) and value.startswith("$$")
    if not isinstance(value, str):
        return node.is_a("Expression")
    if value.startswith("@"):
        return value != "@" and not value.startswith("@@")
    return bool(_INTERPOLATION.search(value))


def dynamic_nodes(node: Node, adf_version: AdfVersion) -> Iterator[Node]:
    if is_dynamic(node, adf_version):
        yield node
    elif isinstance(node.value, dict | list) and not node.is_a("SecureString"):
        for child in node.items() if isinstance(node.value, list) else node.members().values():
            yield from dynamic_nodes(child, adf_version)


def bind(typed: T, scope: Scope) -> T:
    """A copy with the same places, in which nothing is left to evaluate."""
    settings = typed.type_properties
    if not settings.present:
        return typed
    value = evaluate(settings, scope)
    if isinstance(typed, Dataset) and scope.window:
        value = _fill_partitions(Node(value, settings.place), scope.window)
    return typed.with_type_properties(value)


def evaluate(node: Node, scope: Scope) -> Json:
    if is_dynamic(node, scope.adf_version):
        if scope.adf_version == 2:
            raise Unsupported(node.place, "@ expressions", "Write the value itself.")
        return _evaluate_for_slice(node, scope.window)
    if isinstance(node.value, list):
        return [evaluate(item, scope) for item in node.items()]
    if isinstance(node.value, dict) and not node.is_a("SecureString"):
        return {key: evaluate(member, scope) for key, member in node.members().items()}
    if isinstance(node.value, str) and scope.adf_version == 2:
        return node.value[1:] if node.value.startswith("@@") else node.value.replace("@@{", "@{")
    return node.value


def varies_by_slice(dataset: Dataset) -> bool:
    settings = dataset.type_properties
    return bool(settings.get("partitionedBy").items()) or any(dynamic_nodes(settings, 1))


def _evaluate_for_slice(node: Node, window: Window | None) -> Json:
    if window is None:
        return node.value
    try:
        value = slice_language.evaluate(node.text(), window)
    except ValueError as error:
        raise node.error(str(error)) from None
    return format_time(value) if isinstance(value, datetime) else value


def _fill_partitions(settings: Node, window: Window) -> Json:
    members = {key: member.value for key, member in settings.members().items()}
    for partition in settings.get("partitionedBy").items():
        spec = partition.get("value")
        edge = spec.get("date").choice(("SliceStart", "SliceEnd"))
        pattern = spec.get("format")
        try:
            text = format_date(window.start if edge == "SliceStart" else window.end, pattern.text())
        except ValueError as error:
            raise pattern.error(str(error)) from None
        placeholder = re.compile(re.escape("{" + partition.get("name").text() + "}"), re.IGNORECASE)
        for key, value in members.items():
            if key.casefold() in ("folderpath", "filename") and isinstance(value, str):
                members[key] = text.join(placeholder.split(value))
    return members
