"""From a `Settings` declaration to its controls."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Any

from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Field, Settings
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Kind
from factories.definitions.times import format_timespan
from runner.copy.sides import query_key
from studio.authoring.forms import lists
from studio.authoring.forms.controls import Controls, spelled_out
from studio.authoring.forms.looks import OLDER, Look, label_for, look_of
from studio.authoring.forms.parts import Part, group, more

FEW = 6
"""A declaration with no more keys than this has none folded away."""

_PLACEHOLDERS = {"time": "yyyy-mm-ddThh:mm:ssZ", "time span": "d.hh:mm:ss"}


@dataclass
class _Found:
    main: list[Part] = field(default_factory=list)
    rest: list[Part] = field(default_factory=list)
    kept: list[Part] = field(default_factory=list)
    is_rest_set: bool = False


def derive(
    controls: Controls,
    settings: type[Settings],
    node: Node,
    template: Json = None,
    *,
    only: Collection[str] = (),
    without: Collection[str] = (),
) -> list[Part]:
    """The keys that `template` has come first. With `only`, undeclared keys are left out too."""
    if part := controls.special(node, label_for(str(node.place.path[-1])), shape=dict):
        return [part]
    found = _Found()
    _collect(controls, settings, node, template, found, only, without)
    path = node.place.path
    return [
        *found.main,
        *more("More settings", found.rest, path, is_open=found.is_rest_set or not found.main),
        *more("Other keys, which are kept", found.kept, path, is_open=False),
    ]


def _collect(
    controls: Controls,
    settings: type[Settings],
    node: Node,
    template: Json,
    found: _Found,
    only: Collection[str] = (),
    without: Collection[str] = (),
) -> None:
    declared = [
        f for f in settings.fields() if f.name not in without and (not only or f.name in only)
    ]
    # What a choice is set to decides which of its neighbours apply.
    controls = controls.having(_choices_made(declared, node))
    example = Node(template if isinstance(template, dict) else {}, node.place)
    honoured = [each for each in declared if each.support == "honoured"]
    # A path's parts keep the declared order, whichever of them the template has.
    is_top = str(node.place.path[-1]).lower() == "typeproperties"
    order = {key.casefold(): place for place, key in enumerate(example.members()) if is_top}
    for each in sorted(honoured, key=lambda f: order.get(f.name.casefold(), len(order))):
        value, look = each.find(node), look_of(each.name, node.place.path)
        if not value.present and each.name == "sqlReaderQuery":
            is_postgres = "PostgreSqlV2" in controls.traits
            value = node.get("query" if is_postgres else query_key(str(node.get("type").value)))
        is_set = value.value not in (None, {}, [])
        # The traits are those of stores and datasets, which say nothing of an activity's own keys.
        is_own = is_top and "activity" in controls.traits and not each.inner and look is not OLDER
        if look.control == "none" or not (is_set or is_own or _applies(look, controls)):
            continue
        if look.control == "flat" and each.inner and not controls.special(value, "", shape=dict):
            _collect(controls, each.inner, value, example.get(each.name).value, found)
            continue
        is_needed = each.required and each.kind not in ("any", "object", "list")
        is_main = (
            look.is_main or is_needed or example.get(each.name).present or len(honoured) <= FEW
        )
        is_main &= not look.is_rare
        if node.get("connectionString").present:
            is_main = each.name == "connectionString"
        (found.main if is_main else found.rest).append(_control(controls, each, value, look))
        found.is_rest_set |= is_set and not is_main
    known = {
        n.casefold()
        for f in settings.fields()
        if f.support == "honoured"
        for n in (f.name, *f.older_names)
    }
    notes = {each.name.casefold(): each.help for each in declared}
    for key, member in node.members().items() if not only else ():
        if key.casefold() not in {*known, "type", *map(str.casefold, without)}:
            plain = controls.having(takes_expressions=False)
            found.kept.append(plain.json(member, key, notes.get(key.casefold(), "")))


def _choices_made(declared: list[Field[Any]], node: Node) -> set[str]:
    made = set()
    for each in declared:
        with suppress(DefinitionError):
            if each.kind == "choice":
                made.add(str(each.read(node)))
    return made


def _applies(look: Look, controls: Controls) -> bool:
    needs = [set(each.split("+")) for each in look.only.split()]
    return not needs or any(each <= controls.traits for each in needs)


def _control(controls: Controls, declared: Field[Any], node: Node, look: Look) -> Part:
    label, help = look.label or label_for(declared.name), declared.help.replace("`", "")
    if look.control == "characters":
        # An empty control removes its key.
        help = help.replace("Empty means none.", "For no character, write none.")
    default = _spelled(declared.fallback)
    match look.control or declared.kind:
        case _ if declared.is_secret:
            return controls.secret(node, label, help)
        case "dataset" | "linkedService" | "trigger" | "credential" | "pipeline" as kind:
            values = (
                controls.document.at(node.place.path[:-1]).get("parameters")
                if kind == "pipeline"
                else None
            )
            return controls.reference(
                node, Kind(kind), label, help, values=values, is_optional=kind == "credential"
            )
        case "variable":
            names = controls.document.shown.properties.get("variables").members()
            fixed = controls.having(takes_expressions=False)
            offered = [*names, "pipelineReturnValue"]
            return fixed.choice(node, label, help, offered, blank=None, unknown="{} (not declared)")
        case "zone":
            return controls.choice(node, label, help, _zones(), blank="UTC")
        case "connection string":
            return controls.connection_string(node, label, help)
        case "boolean":
            fallback = declared.fallback
            return controls.flag(
                node, label, help, fallback if isinstance(fallback, bool) else None
            )
        case "choice":
            blank = None if declared.required else f"Default ({default})" if default else "Default"
            return controls.choice(node, label, help, declared.choices, blank)
        case "pairs" | "secret pairs":
            return lists.pairs(controls, node, label, help, is_secret=look.control != "pairs")
        case "typed pairs":
            return lists.typed_pairs(controls, node, label, help)
        case "list" if declared.inner:
            return _items(controls, declared.inner, node, label, help)
        case "list" if declared.choices:
            return controls.checks(node, label, help, declared.choices)
        case "list" | "numbers":
            return controls.words(node, label, help, look.control or "words")
        case "object" if declared.inner:
            return group(label, derive(controls, declared.inner, node), node.place.path, help)
        case "object" | "json":
            return controls.special(node, label, help, dict) or controls.json(node, label, help)
        case control:
            readings = {"integer": "number", "number": "number", "characters": "characters"}
            return controls.text(
                node,
                label,
                help,
                readings.get(control, "text"),
                is_code=control == "code",
                placeholder=default or _PLACEHOLDERS.get(declared.kind, ""),
                hints=look.hints,
            )


def _items(controls: Controls, settings: type[Settings], node: Node, label: str, help: str) -> Part:
    if part := controls.special(node, label, help, list):
        return part
    items = [derive(controls, settings, each) for each in node.items()]
    new: JsonObject = {
        each.name: [] if each.name == "activities" else each.choices[0] if each.choices else ""
        for each in settings.fields()
        if each.required and (each.kind in ("text", "choice") or each.name == "activities")
    }
    return lists.items(node, label, help, items, new)


def _spelled(default: object) -> str:
    if isinstance(default, timedelta):
        return format_timespan(default)
    return spelled_out(str(default)) if isinstance(default, str | int) else ""


@cache
def _zones() -> list[str]:
    from tzlocal.windows_tz import win_tz

    return sorted(win_tz)
