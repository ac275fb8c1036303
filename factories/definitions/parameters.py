"""The parameters that a version 2 pipeline declares, and the values that a run gives them."""

import json
from collections.abc import Mapping

from factories.definitions.connection_strings import MASK
from factories.definitions.errors import did_you_mean
from factories.definitions.node import Json
from factories.definitions.views import Pipeline


def recorded_parameters(pipeline: Pipeline, given: Mapping[str, Json]) -> dict[str, str]:
    """Every parameter's value as a run's record shows it: as text, with secure ones masked."""
    section = pipeline.node.get("parameters")
    declared = section.members()
    values = {name: node.get("defaultValue").value for name, node in declared.items()}
    for name, value in given.items():
        if not section.get(name).present:
            raise section.error(f"There is no parameter '{name}'.{did_you_mean(name, declared)}")
        values[str(section.get(name).place.path[-1])] = value
    return {
        name: MASK if declared[name].is_a("SecureString") else _as_text(value)
        for name, value in values.items()
        if value is not None
    }


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
