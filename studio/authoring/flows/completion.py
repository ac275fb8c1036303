"""What can be written in an expression of the chosen step."""

import json
from dataclasses import astuple

from runner.dataflows.syntax import is_cache
from studio.authoring.expressions.suggestions import Suggestion
from studio.authoring.flows.statements import as_name
from studio.authoring.flows.view import FlowView


def words_for(view: FlowView) -> str:
    """For the browser, as a JSON list of `[label, text, detail, back]`."""
    # It loads DuckDB, which no other page of Author needs.
    from runner.dataflows.functions import FUNCTIONS

    step, script = view.chosen, view.script
    words = [
        Suggestion(column.name, text, column.type)
        for text, column in view.reachable(step.inputs if step else ())
    ]
    words += [Suggestion(p.name, f"${as_name(p.name)}", str(p.type)) for p in script.parameters]
    for cache in (each for each in script.steps if is_cache(each) and each is not step):
        name, has_keys = cache.name, cache.option("keys") is not None
        words += [
            Suggestion(name, f"{name}#{verb}()", "cache", int(has_keys))
            for verb in (("lookup", "mlookup") if has_keys else ("output", "outputs"))
        ]
    words += [
        Suggestion(each.name, f"{each.name}()", each.arity, int(each.most > 0))
        for _, each in sorted(FUNCTIONS.items())
        if each.name.isidentifier()
    ]
    return json.dumps(list(map(astuple, words)))
