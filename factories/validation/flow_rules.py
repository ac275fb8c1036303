"""Version 2's rules for variables, containers and sizes."""

import json
from collections.abc import Iterator

from factories.definitions.errors import did_you_mean
from factories.definitions.node import Node
from factories.definitions.views import Pipeline
from factories.expressions.binding import is_dynamic
from factories.expressions.values import find_key
from factories.validation.findings import Finding
from factories.validation.outline import Outline, Placed

_LOOPS = ("foreach", "until")
_BRANCHES = ("ifcondition", "switch")


def check_variable_setter(placed: Placed, pipeline: Pipeline) -> Iterator[Finding]:
    if placed.kind not in ("setvariable", "appendvariable"):
        return
    settings = placed.activity.type_properties
    node = settings.get("variableName")
    if _is_true(settings.get("setSystemVariable")) or not node.present or is_dynamic(node, 2):
        return
    name, declared = node.text(), pipeline.node.get("variables").members()
    key = find_key(declared, name)
    if key is None:
        raise node.error(f"There is no variable '{name}'.{did_you_mean(name, declared)}")
    if placed.kind == "appendvariable":
        if not declared[key].is_a("Array"):
            yield Finding.warning(node.place, f"'{key}' is not an Array, so appending will fail.")
    elif loop := next(filter(_is_parallel, placed.containers()), None):
        yield Finding.warning(
            node.place,
            f"The iterations of '{loop.activity.name}' run at once and share '{key}', so each may "
            "read another's value. Set 'isSequential', or move the work to a child pipeline.",
        )


def _is_true(node: Node) -> bool:
    return str(node.value).lower() == "true"


def _is_parallel(placed: Placed) -> bool:
    settings = placed.activity.type_properties
    is_single = _is_true(settings.get("isSequential")) or settings.get("batchCount").value in (
        1,
        "1",
    )
    return placed.kind == "foreach" and not is_single


def check_azure_limits(outline: Outline) -> Iterator[Finding]:
    """Headrace has none of these limits, but the factory may have to deploy to Azure too."""
    node = outline.pipeline.node
    size = len(json.dumps(node.value, ensure_ascii=False, separators=(",", ":")))
    parameters = node.get("parameters")
    yield from _over(node.get("activities"), sum(map(len, outline.lists)), 120, "activities")
    yield from _over(parameters, len(parameters.members()), 50, "parameters")
    yield from _over(node, size // 1024, 200, "KB in a pipeline")
    for placed in outline:
        activity, settings = placed.activity, placed.activity.type_properties
        yield from _over(activity.node.get("name"), len(activity.name), 55, "characters in a name")
        if placed.kind == "switch":
            cases = settings.get("cases")
            yield from _over(cases, len(cases.items()), 25, "cases")
        if placed.kind == "foreach" and isinstance(
            (batch := settings.get("batchCount")).value, int
        ):
            yield from _over(batch, batch.integer(), 50, "iterations at once")
        if placed.container and not _may_hold(placed.container.kind, placed.kind):
            outer = placed.container.activity
            yield Finding.warning(
                activity.node.get("type").place,
                f"Azure would refuse {activity.type_name} inside {outer.type_name} "
                f"('{outer.name}'). Headrace runs it. For Azure, move it to a child pipeline.",
            )


def _may_hold(outer: str, inner: str) -> bool:
    return outer in _LOOPS if inner in _BRANCHES else inner not in (*_LOOPS, "validation")


def _over(node: Node, count: int, most: int, things: str) -> Iterator[Finding]:
    if count > most:
        yield Finding.warning(
            node.place,
            f"Azure would refuse more than {most} {things}, and this has {count:,}. "
            "Headrace runs it.",
        )
