"""A new step or row begins with columns that are there, so that it is valid if it can be."""

import copy
import re

from factories.definitions.editing import free_name
from studio.authoring.document import OpenDocument
from studio.authoring.flows.script import FlowScript
from studio.authoring.flows.statements import BETWEEN, as_name
from studio.authoring.flows.view import FlowView


def filled(template: str, document: OpenDocument, script: FlowScript, inputs: list[str]) -> str:
    # The document itself must not remember how it looked before the edit.
    view = FlowView(copy.copy(document))
    columns = view.reachable(inputs[:1])
    step = script.step(next(iter(document.selection.chosen), ""))
    taken = [each.name for each in (*(c for _, c in columns), *(step.terms() if step else ()))]
    mapped: dict[str, str] = {}
    for text, column in columns:
        # After a join, two may have one name.
        name = free_name(column.name, [*taken, *mapped]) if column.name in mapped else column.name
        mapped[name] = text if text == as_name(name) else f"{as_name(name)} = {text}"
    first = columns[0][0] if columns else "id"
    words = {
        "NAME": free_name("column", taken),
        "COLUMN": first,
        "ARRAY": next((text for text, each in columns if each.type.endswith("[]")), first),
        "EVERY": f"{BETWEEN}     ".join(mapped.values()) or "each(match(true()))",
        **_keys(view, inputs),
    }
    return re.sub("NAME|COLUMN|ARRAY|EVERY|LEFT|RIGHT", lambda m: words.get(m[0], "id"), template)


def _keys(view: FlowView, inputs: list[str]) -> dict[str, str]:
    if len(inputs) < 2:
        return {}
    left, right = ({c.name: c.stream for c in view.columns(name)} for name in inputs[:2])
    shared = [each for each in left if each in right]
    keys = [next(iter(shared or each), "id") for each in (left, right)]
    # As in ADF's studio, a column goes by the step that made it, if that tells the sides apart.
    origins = [left.get(keys[0], ""), right.get(keys[1], "")]
    sides = origins if all(origins) and origins[0] != origins[1] else inputs
    return {w: f"{s}@{as_name(k)}" for w, s, k in zip(("LEFT", "RIGHT"), sides, keys, strict=False)}
