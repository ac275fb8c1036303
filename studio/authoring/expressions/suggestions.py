"""What can be written in an expression: all of it for the list, and what fits at the cursor."""

import re
from contextlib import suppress
from dataclasses import dataclass

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from factories.expressions import slice_language
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import evaluate_text
from factories.expressions.functions.base import FUNCTIONS
from factories.expressions.values import kind_of
from factories.validation.outline import Placed
from studio.authoring.expressions.samples import NoSample, Samples

_USUAL_OUTPUTS = {
    "copy": ("rowsRead", "rowsCopied", "filesWritten", "dataRead", "copyDuration"),
    "lookup": ("firstRow", "value", "count"),
    "filter": ("Value", "FilteredItemsCount"),
    "script": ("resultSets", "recordsAffected", "outputParameters"),
    "executepipeline": ("pipelineRunId", "pipelineReturnValue"),
    "delete": ("filesDeleted",),
    "validation": ("exists",),
}
_TEXT = r"'(?:[^']|'')*'"
_CHAIN = re.compile(rf"(\w+\((?:{_TEXT})?\)(?:\??\.\w+|\??\[(?:{_TEXT}|\d+)\])*)\??\.(\w*)\Z")
_NAMING = re.compile(r"\b(activity|variables)\(\s*'((?:[^']|'')*)\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Suggestion:
    label: str
    text: str
    detail: str = ""
    back: int = 0
    """How far before the end of the text the cursor goes."""


def groups_of(samples: Samples) -> dict[str, list[Suggestion]]:
    document = samples.document
    if document.adf_version == 1:
        names = ("SliceStart", "SliceEnd", "WindowStart", "WindowEnd")
        functions = [
            Suggestion(n, f"{n}()", usage, 1) for n, usage in slice_language.usages().items()
        ]
        return {"The slice": [Suggestion(n, n) for n in names], "Functions": functions}
    groups: dict[str, list[Suggestion]] = {}
    with suppress(DefinitionError):
        groups = _own_groups(samples)
    groups["Functions"] = [
        Suggestion(each.name, f"{each.name}()", each.usage, bool(each.parameters))
        for each in sorted(FUNCTIONS.values(), key=lambda each: each.name.lower())
    ]
    return {title: members for title, members in groups.items() if members}


def _own_groups(samples: Samples) -> dict[str, list[Suggestion]]:
    document = samples.document
    declared = document.shown.properties.get("parameters").members()
    if document.kind is Kind.TRIGGER:
        given = samples.trigger()["outputs"]
        found = _members("trigger()", ["scheduledTime", "startTime"])
        found += _members("trigger().outputs", list(given) if isinstance(given, dict) else [])
        with suppress(ExpressionError):
            found += _members("triggerBody()", list(samples.trigger_body()))
        return {"The trigger": found}
    if document.kind is not Kind.PIPELINE:
        return {"Parameters": _members(f"{document.kind}()", list(declared))}
    variables = document.shown.properties.get("variables").members()
    outputs = [
        Suggestion(
            f"{each.activity.name}{member}",
            f"activity({_quoted(each.activity.name)}).output{member}",
            "output",
        )
        for each in _upstream(samples)
        for member in ("", *map(_step, _output_keys(samples, each)[:8]))
    ]
    return {
        "Loop": [Suggestion("item()", "item()", samples.loop.activity.name)]
        if samples.loop
        else [],
        "Activity outputs": outputs,
        "Parameters": _members("pipeline().parameters", list(declared)),
        "Variables": [Suggestion(name, f"variables({_quoted(name)})") for name in variables],
        "Global parameters": _members(
            "pipeline().globalParameters", list(samples.global_parameters())
        ),
        "System variables": _members("pipeline()", list(samples.system())[:8]),
    }


def complete(samples: Samples, before: str) -> tuple[int, list[Suggestion]]:
    """Where in `before` the completed word starts, and what it could be."""
    if samples.document.adf_version == 2:
        with suppress(DefinitionError):
            if match := _NAMING.search(before):
                variables = samples.document.shown.properties.get("variables").members()
                is_activity = match[1].lower() == "activity"
                names = [p.activity.name for p in _upstream(samples)] if is_activity else variables
                return match.start(2), [Suggestion(name, _quoted(name)[1:-1]) for name in names]
            if match := _CHAIN.search(before[-1000:]):
                return len(before) - len(match[2]), _keys_of(samples, match[1])
    word = re.search(r"[\w.]*\Z", before[-200:])
    if before.count("'") % 2 or not word or not re.search(r"@|\$\$", before):
        return len(before), []
    return len(before) - len(word[0]), [s for group in groups_of(samples).values() for s in group]


def _keys_of(samples: Samples, chain: str) -> list[Suggestion]:
    for each in _upstream(samples):
        call = f"activity({_quoted(each.activity.name)})".lower()
        keys = {call: ["output", "status", "error"], f"{call}.output": _output_keys(samples, each)}
        if chain.lower() in keys:
            return [Suggestion(key, key) for key in keys[chain.lower()] if key.isidentifier()]
    with suppress(ExpressionError, NoSample):
        if isinstance(value := evaluate_text(f"@{chain}", samples), dict):
            return [Suggestion(k, k, kind_of(v)) for k, v in value.items() if k.isidentifier()][
                :200
            ]
    return []


def _upstream(samples: Samples) -> list[Placed]:
    """The activities that this one may read, nearest first."""
    reader, outline = samples.reader, samples.outline
    if not reader or not outline:
        return []
    found = [reader, *reader.containers()]
    own = len(found)
    for each in found:
        found += [parent for parent, _ in each.parents if parent not in found]
    inner = [each for each in outline if each.container is reader and reader.kind == "until"]
    return inner + found[own:]


def _output_keys(samples: Samples, placed: Placed) -> list[str]:
    settings = placed.activity.type_properties
    usual = list(_USUAL_OUTPUTS.get(placed.kind, ()))
    if placed.kind == "lookup":
        is_many = str(settings.get("firstRowOnly").value).lower() == "false"
        usual = usual[1:] if is_many else usual[:1]
    elif placed.kind == "getmetadata" and isinstance(
        fields := settings.get("fieldList").value, list
    ):
        usual = list(map(str, fields))
    with suppress(NoSample):
        if isinstance(output := samples.activity(placed.activity.name)["output"], dict):
            return list(dict.fromkeys([*usual, *output]))
    return usual


def _members(owner: str, names: list[str]) -> list[Suggestion]:
    return [Suggestion(name, owner + _step(name), owner) for name in names]


def _step(name: str) -> str:
    return f".{name}" if name.isascii() and name.isidentifier() else f"[{_quoted(name)}]"


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"
