"""The parameters and variables that version 2 declares, and the values that a run gives them."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError, did_you_mean
from factories.definitions.node import Json, Node
from factories.definitions.resources import Kind, Reference, Resource
from factories.definitions.views import Pipeline, Typed
from factories.expressions import sources
from factories.expressions.binding import Scope
from factories.expressions.context import StaticContext
from factories.expressions.errors import ExpressionError
from factories.expressions.lenient_json import read_json
from factories.expressions.reads import uses
from factories.expressions.syntax import parse
from factories.expressions.values import KIND_WORDS, find_key, kind_of, shape_of, text_of

_KINDS: dict[str, type] = {
    **dict.fromkeys(("string", "securestring"), str),
    **dict.fromkeys(("int", "integer"), int),
    **dict.fromkeys(("bool", "boolean"), bool),
    "float": float,
    "array": list,
    "object": dict,
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,19}")
_FLOAT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


def parameter_values(declared: Node, given: Mapping[str, Json]) -> dict[str, Json]:
    """Every parameter's value, by its declared name. With no value and no default, it is null."""
    declarations = declared.members()
    values = {name: _default(node) for name, node in declarations.items()}
    seen = set()
    for name, value in given.items():
        key = find_key(declarations, name)
        if key is None:
            near = did_you_mean(name, declarations)
            raise declared.error(f"There is no parameter '{name}'.{near}")
        if key in seen:
            raise declarations[key].error(f"'{key}' is given twice. Names ignore case.")
        seen.add(key)
        values[key] = converted(declarations[key], value)
    return values


def declared_only(declared: Node, given: Mapping[str, Json]) -> dict[str, Json]:
    """For a reference. ADF's studio leaves a value there when its parameter is deleted."""
    names = declared.members()
    return {name: value for name, value in given.items() if find_key(names, name) is not None}


def recorded_parameters(pipeline: Pipeline, given: Mapping[str, Json]) -> dict[str, str]:
    """Every parameter's value as a run's record shows it: as text, with secure ones masked."""
    declared = pipeline.node.get("parameters")
    return {
        name: MASK if declared.get(name).is_a("SecureString") else _as_text(value)
        for name, value in parameter_values(declared, given).items()
        if value is not None
    }


def resource_scope(resource: Resource, reference: Reference, base_scope: Scope) -> Scope:
    """The scope in which to bind a dataset or linked service. `reference` is already evaluated."""
    if base_scope.adf_version == 1:
        return base_scope
    declared = resource.properties.get("parameters")
    given = {name: node.value for name, node in given_by(reference.node).items()}
    for name in unfilled(declared, given):
        if reads_parameter(resource, name):
            raise reference.node.error(explain_unfilled(resource, name))
    values = parameter_values(declared, declared_only(declared, given))
    key = "dataset" if resource.kind is Kind.DATASET else "linkedService"
    return replace(base_scope, context=StaticContext({key: values}, base_scope.context))


def given_by(reference: Node) -> dict[str, Node]:
    return reference.get("parameters").members() if isinstance(reference.value, dict) else {}


def unfilled(declared: Node, given: Mapping[str, object]) -> list[str]:
    """The parameters that have neither a value nor a default."""
    return [
        name
        for name, node in declared.members().items()
        if find_key(given, name) is None and not node.get("defaultValue").present
    ]


def explain_unfilled(resource: Resource, name: str) -> str:
    return (
        f"The {resource.kind.label} '{resource.name}' needs a value for its parameter '{name}', "
        "which has no default."
    )


def reads_parameter(resource: Resource, name: str) -> bool:
    """Whether a dataset or linked service reads that parameter, with no `?` before it."""
    for node in sources.expressions_of(Typed(resource.name, resource.properties)):
        with suppress(ExpressionError):
            for use in uses(parse(node.text())):
                member = use.member(0) if use.function == resource.kind.lower() else None
                if member and not member.is_optional and member.text.lower() == name.lower():
                    return True
    return False


def initial_variables(pipeline: Pipeline) -> dict[str, Json]:
    """Without a default, a variable starts as "", false, [] or 0."""
    return {
        name: _default(node) if node.get("defaultValue").present else (_kind(node) or str)()
        for name, node in pipeline.node.get("variables").members().items()
    }


def checked_variable(pipeline: Pipeline, name: str, value: Json) -> tuple[str, Json]:
    """The declared name, and the value to store. As in ADF, a String takes nothing but text."""
    section = pipeline.node.get("variables")
    declarations = section.members()
    key = find_key(declarations, name)
    if key is None:
        raise section.error(f"There is no variable '{name}'.{did_you_mean(name, declarations)}")
    declaration = declarations[key]
    if _kind(declaration) is str and not isinstance(value, str | None):
        raise _mismatch(declaration, str, value, " Convert it with string(...).")
    return key, converted(declaration, value)


def converted(declaration: Node, value: Json) -> Json:
    """The value in the declared type. Text is parsed, and null stays. Raises DefinitionError."""
    kind = _kind(declaration)
    if isinstance(value, dict) and (wrapped := sources.wrapper(value))[0] == "securestring":
        value = value[wrapped[1]]
    if value is None or kind is None:
        return value
    if kind is str:
        is_vault_secret = Node(value, declaration.place).is_a("AzureKeyVaultSecret")
        return value if is_vault_secret else text_of(value)
    read = _parsed(value.strip(), kind) if isinstance(value, str) else value
    if kind is int and isinstance(read, float) and read.is_integer():
        read = int(read)
    if type(read) is int and not -(2**63) <= read < 2**63:
        raise _mismatch(declaration, kind, value, " It does not fit in 64 bits.")
    # Object is older than Array, and ADF's own tutorials pass lists in it.
    if kind is dict and isinstance(read, list):
        return read
    if kind is float and type(read) is int:
        return float(read)
    if not isinstance(read, kind) or isinstance(read, bool) != (kind is bool):
        raise _mismatch(declaration, kind, value)
    result: Json = read
    return result


def _kind(declaration: Node) -> type | None:
    return _KINDS.get(str(declaration.get("type").value).lower())


def _default(declaration: Node) -> Json:
    """ADF does not check defaults, so one of another type stays as it is. Validate warns."""
    value = declaration.get("defaultValue").value
    try:
        return converted(declaration, value)
    except DefinitionError:
        return value


def _parsed(text: str, kind: type) -> Json:
    """None if the text is not of that kind."""
    if kind is bool:
        return {"true": True, "false": False}.get(text.lower())
    if kind is int:
        return int(text) if _INTEGER.fullmatch(text) else None
    if kind is float:
        return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else None
    try:
        return read_json(text)
    except ExpressionError:
        return None


def _mismatch(declaration: Node, kind: type, value: Json, advice: str = "") -> DefinitionError:
    *_, section, name = declaration.place.path
    noun = "variable" if str(section).lower() == "variables" else "parameter"
    found = shape_of(value) if isinstance(value, str) else kind_of(value)
    if isinstance(value, str) and kind in (list, dict):
        advice = " Write it as JSON, such as " + ('["a", "b"].' if kind is list else '{"a": 1}.')
    return declaration.error(
        f"The {noun} '{name}' has the type {declaration.get('type').value}, "
        f"so it takes {KIND_WORDS[kind]}, not {found}.{advice}"
    )


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
