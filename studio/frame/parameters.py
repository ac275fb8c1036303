"""Asking for a pipeline's parameters, before Debug or a rerun."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.http import HttpRequest

from factories.definitions.node import Json
from factories.definitions.parameters import recorded_parameters
from factories.definitions.views import Pipeline

_PREFIX = "parameter:"


@dataclass(frozen=True)
class ParameterField:
    name: str
    type_name: str
    value: str
    is_secure: bool


def parameter_fields(
    pipeline: Pipeline, shown: Mapping[str, str], request: HttpRequest
) -> list[ParameterField]:
    """Filled with what was just posted, else with `shown`, else with the defaults."""
    values = {**recorded_parameters(pipeline, {}), **shown}
    fields = []
    for name, declaration in pipeline.node.get("parameters").members().items():
        is_secure, value = declaration.is_a("SecureString"), values.get(name, "")
        if not is_secure:
            value = request.POST.get(_PREFIX + name, value)
        fields.append(ParameterField(name, str(declaration.get("type").value), value, is_secure))
    return fields


def posted_parameters(request: HttpRequest, shown: Mapping[str, str]) -> dict[str, Json]:
    """Only those that differ from what the form showed, so that a mask never becomes a value."""
    posted = {
        key.removeprefix(_PREFIX): str(value).replace("\r\n", "\n")
        for key, value in request.POST.items()
        if key.startswith(_PREFIX)
    }
    return {
        name: value
        for name, value in posted.items()
        if value != shown.get(name, "").replace("\r\n", "\n")
    }
