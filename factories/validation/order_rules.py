"""The rules of `dependsOn`, and of the names that it goes by."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from factories.definitions.errors import did_you_mean
from factories.definitions.views import Dependency
from factories.validation.findings import Finding
from factories.validation.outline import Outline, Placed

_SKIPPED = frozenset({"Skipped"})
_RAN = frozenset({"Succeeded", "Failed"})

Needs = dict[Placed, frozenset[str]]
"""How earlier activities must have ended, for one to run."""


def check_names(outline: Outline) -> Iterator[Finding]:
    for first, *others in outline.by_name.values():
        for placed in others:
            rule = "" if placed.siblings is first.siblings else ", and span all containers"
            message = f"Two activities are named '{placed.activity.name}'. Names ignore case{rule}."
            yield Finding.of(placed.activity.node.get("name").error(message))


def check_order(members: list[Placed]) -> Iterator[Finding]:
    for placed in members:
        for dependency in placed.activity.depends_on:
            if dependency.activity.casefold() not in placed.siblings:
                near = did_you_mean(dependency.activity, (each.activity.name for each in members))
                message = f"There is no activity named '{dependency.activity}' beside it.{near}"
                yield Finding.of(dependency.node.get("activity").error(message))
    graph = {placed: [parent for parent, _ in placed.parents] for placed in members}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as cycle:
        circle = [placed.activity for placed in cycle.args[1]]
        names = " → ".join(activity.name for activity in circle)
        message = f"These activities wait for each other: {names}."
        yield Finding.of(circle[0].node.get("dependsOn").error(message))
    else:
        yield from _check_conditions(order)


def _check_conditions(order: list[Placed]) -> Iterator[Finding]:
    """Only a warning: ADF publishes such an activity, and skips it."""
    needs_of: dict[Placed, Needs] = {}
    for placed in order:
        needs: Needs = {}
        for parent, dependency in placed.parents:
            allowed = _statuses(dependency)
            inherited = {} if "Skipped" in allowed else needs_of[parent]
            for each, statuses in (*inherited.items(), (parent, allowed)):
                needs[each] = needs[each] & statuses if each in needs else statuses
        # One parent's needs were checked before, and cannot clash with its own status.
        suspects = needs if len(placed.parents) > 1 else [parent for parent, _ in placed.parents]
        reason = next(filter(None, (_clash(each, needs) for each in suspects)), "")
        if reason and placed.is_active:
            yield Finding.warning(
                placed.activity.node.get("dependsOn").place,
                f"'{placed.activity.name}' can never run, because {reason}. "
                "Every entry of 'dependsOn' must hold at once.",
            )
        needs_of[placed] = needs if placed.is_active and not reason else {}


def _clash(earlier: Placed, needs: Needs) -> str:
    name, statuses = earlier.activity.name, needs[earlier]
    if not statuses:
        return f"it needs '{name}' to end in two different ways"
    if not earlier.is_active:
        return ""
    if statuses == {"Succeeded"} and earlier.kind == "fail":
        return f"it needs '{name}' to succeed, and a Fail activity never does"
    if statuses == _SKIPPED and all(
        needs.get(parent, _RAN | _SKIPPED if parent.parents or not parent.is_active else _RAN)
        <= _statuses(dependency)
        for parent, dependency in earlier.parents
    ):
        return f"it needs '{name}' to be skipped, and nothing would skip it"
    return ""


def _statuses(dependency: Dependency) -> frozenset[str]:
    conditions = dependency.conditions
    return (conditions | _RAN) - {"Completed"} if "Completed" in conditions else conditions
