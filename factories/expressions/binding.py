"""Replaces the dynamic values in a definition with what they stand for."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError, JsonPath, Place
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import AdfVersion
from factories.definitions.times import format_time
from factories.definitions.views import Activity, Dataset, Typed
from factories.expressions import slice_language, sources
from factories.expressions.context import Context
from factories.expressions.dotnet_dates import format_date
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import Evaluation
from factories.expressions.syntax import has_expression
from factories.expressions.values import text_of

T = TypeVar("T", bound=Typed)


@dataclass(frozen=True)
class Scope:
    """What expressions can read: a window in version 1, and a context in version 2."""

    adf_version: AdfVersion
    window: Window | None = None
    context: Context = field(default_factory=Context)


class EvaluationError(DefinitionError):
    """An `@` expression failed. ADF's code for this is InvalidTemplate."""


def is_dynamic(node: Node, adf_version: AdfVersion) -> bool:
    value = node.value
    if adf_version == 1:
        return isinstance(value, str) and value.startswith("$$")
    if isinstance(value, dict):
        type_name, key = sources.wrapper(value)
        if type_name == "securestring":
            return sources.calls_a_function(str(value[key]))
        return type_name == "expression"
    return isinstance(value, str) and has_expression(value)


def dynamic_nodes(node: Node, adf_version: AdfVersion) -> Iterator[Node]:
    if is_dynamic(node, adf_version):
        yield node
    elif isinstance(node.value, dict | list) and not node.is_a("SecureString"):
        for child in node.items() if isinstance(node.value, list) else node.members().values():
            yield from dynamic_nodes(child, adf_version)


def bind(typed: T, scope: Scope, *, keep: Collection[str] = ()) -> T:
    """A copy with the same places, in which all that a run reads is evaluated.

    Inner activities stay as they are, and so do the keys of `typeProperties` named in `keep`.
    Bind only what was never bound: in a result, text that starts with `@` is data.
    """
    if scope.adf_version == 1:
        return _bind_for_slice(typed, scope.window)
    kept = {name.lower() for name in keep}
    if isinstance(typed, Activity):
        kept.update(sources.INNER_LISTS)
    binder, path = _Binder(typed.node.place, scope.context), typed.node.place.path
    members: JsonObject = dict(typed.node.value) if isinstance(typed.node.value, dict) else {}
    for key, value in sources.sections(typed).items():
        is_settings = key.lower() == "typeproperties"
        if is_settings and isinstance(value, dict) and sources.wrapper(value)[0] != "expression":
            members[key] = {
                name: each if name.lower() in kept else binder.value(each, (*path, key, name))
                for name, each in value.items()
            }
        else:
            members[key] = binder.value(value, (*path, key), sources.is_columns(key))
    return replace(typed, node=Node(members, typed.node.place))


def evaluate(node: Node, scope: Scope) -> Json:
    """The node's value with all below it evaluated. Raises DefinitionError."""
    if scope.adf_version == 1:
        return _evaluate_slice_tree(node, scope.window)
    return _Binder(node.place, scope.context).value(node.value, node.place.path)


class _Binder:
    """It walks bare JSON and not nodes, because every activity run comes through here."""

    def __init__(self, place: Place, context: Context) -> None:
        self._resource = place.resource
        self._evaluation = Evaluation(context)

    def value(self, value: Json, path: JsonPath, is_wary: bool = False) -> Json:
        if isinstance(value, str):
            if is_wary and not sources.calls_a_function(value):
                return value
            try:
                return self._evaluation.of_text(value)
            except ExpressionError as error:
                raise EvaluationError(Place(self._resource, path), str(error)) from None
        if isinstance(value, list):
            return [self.value(item, (*path, index), is_wary) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        type_name, key = sources.wrapper(value)
        if type_name == "expression":
            return self.value(value[key], (*path, key))
        if type_name == "securestring":
            return {**value, key: _secret(self.value(value[key], (*path, key), is_wary=True))}
        return {name: self.value(each, (*path, name), is_wary) for name, each in value.items()}


def _secret(value: Json) -> Json:
    if isinstance(value, dict) and (wrapped := sources.wrapper(value))[0] == "securestring":
        return value[wrapped[1]]
    return text_of(value) if isinstance(value, int | float) else value


def _bind_for_slice(typed: T, window: Window | None) -> T:
    settings = typed.type_properties
    if not settings.present:
        return typed
    value = _evaluate_slice_tree(settings, window)
    if isinstance(typed, Dataset) and window:
        value = _fill_partitions(Node(value, settings.place), window)
    return typed.with_type_properties(value)


def _evaluate_slice_tree(node: Node, window: Window | None) -> Json:
    if is_dynamic(node, 1):
        return _evaluate_for_slice(node, window)
    if isinstance(node.value, list):
        return [_evaluate_slice_tree(item, window) for item in node.items()]
    if isinstance(node.value, dict) and not node.is_a("SecureString"):
        return {key: _evaluate_slice_tree(each, window) for key, each in node.members().items()}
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
    members = settings.as_dict()
    for partition in settings.get("partitionedBy").items():
        spec = partition.get("value")
        edge = spec.get("date").choice(("SliceStart", "SliceEnd", "WindowStart", "WindowEnd"))
        pattern = spec.get("format")
        try:
            text = format_date(
                window.start if edge.endswith("Start") else window.end, pattern.text()
            )
        except ValueError as error:
            raise pattern.error(str(error)) from None
        placeholder = re.compile(re.escape("{" + partition.get("name").text() + "}"), re.IGNORECASE)
        for key, value in members.items():
            if key.casefold() in ("folderpath", "filename") and isinstance(value, str):
                members[key] = text.join(placeholder.split(value))
    return members
