"""Making, changing and removing the arrows between activities."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from factories.definitions.editing import put, remove
from factories.definitions.errors import DefinitionError
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Activity
from studio.authoring.canvas.outline import Outline
from studio.authoring.document import OpenDocument
from studio.authoring.operations.base import operation
from studio.monitoring.drawing.diagrams import CONDITIONS


def dependency(name: str, conditions: Sequence[str]) -> JsonObject:
    return {"activity": name, "dependencyConditions": list(conditions)}


def drop_dependencies(
    content: JsonObject, activity: Activity, is_dropped: Callable[[str], bool]
) -> None:
    """`is_dropped` takes a name in folded case."""
    with suppress(DefinitionError):
        for entry in reversed(activity.node.get("dependsOn").items()):
            if is_dropped(str(entry.get("activity").value).casefold()):
                remove(content, entry)


@operation("connect")
def connect(document: OpenDocument, request: Node) -> None:
    """`to` then waits for `from` to end with `condition`. It may take the place of `replaces`."""
    if document.adf_version == 1:
        raise request.error("Version 1 joins activities by their datasets.")
    activities = Outline(document).shown.activities
    source, target = (_one(activities, request.get(end)) for end in ("from", "to"))
    condition = request.get("condition").choice(list(CONDITIONS))
    needs = [n for n in target.depends_on if n.activity.casefold() == source.name.casefold()]
    if not needs:
        _refuse_circle(activities, source, target)
        listed = target.node.get("dependsOn")
        place = listed.place / len(listed.items())
        put(document.content, Node(None, place), dependency(source.name, [condition]))
        return
    replaced = request.get("replaces").value
    need = next((each for each in needs if replaced in each.conditions), needs[0])
    wanted = need.conditions - {replaced} | {condition}
    if wanted != need.conditions:
        conditions = [each for each in CONDITIONS if each in wanted]
        put(document.content, need.node.get("dependencyConditions"), conditions)


@operation("disconnect")
def disconnect(document: OpenDocument, request: Node) -> None:
    """`from` need not be there."""
    target = _one(Outline(document).shown.activities, request.get("to"))
    source = request.get("from").text().casefold()
    condition = request.get("condition").choice(list(CONDITIONS))
    for need in reversed(target.depends_on):
        if need.activity.casefold() == source and condition in need.conditions:
            if left := [each for each in CONDITIONS if each in need.conditions - {condition}]:
                put(document.content, need.node.get("dependencyConditions"), left)
            else:
                remove(document.content, need.node)


def _one(activities: list[Activity], name: Node) -> Activity:
    found = [each for each in activities if each.name.casefold() == name.text().casefold()]
    if len(found) > 1:
        raise name.error(f"Several activities are named '{name.text()}'. Rename one of them.")
    if not found:
        raise name.error(f"There is no activity named '{name.text()}' in this list.")
    return found[0]


def _refuse_circle(activities: list[Activity], source: Activity, target: Activity) -> None:
    by_name = {each.name.casefold(): each for each in activities}
    ways, seen = [[source]], {source.name}
    for way in ways:
        if way[0] is target:
            circle = " → ".join(each.name for each in [*way, target])
            raise target.node.error(f"That arrow would make a circle: {circle}.")
        with suppress(DefinitionError):
            for need in way[0].depends_on:
                if (earlier := by_name.get(need.activity.casefold())) and earlier.name not in seen:
                    seen.add(earlier.name)
                    ways.append([earlier, *way])
