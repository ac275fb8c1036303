"""A data flow as ADF's studio saves one."""

import re

from factories.definitions.resources import Kind
from tests.support.documents import resource

_DATASETS = {"source": "In", "sink": "Out"}


def flow(script, name="Flow"):
    """Its sources read the dataset `In`, and its sinks write `Out`."""
    settings = {"sources": [], "sinks": [], "transformations": []}
    for word, text, step in re.findall(r"(?ms)^[^({\n]*?(\w+)\((.*?)~> (\w+)", script):
        entry = {"name": step}
        if word in _DATASETS and "'cache'" not in text:
            entry["dataset"] = {"referenceName": _DATASETS[word], "type": "DatasetReference"}
        settings[f"{word}s" if word in _DATASETS else "transformations"].append(entry)
    settings["scriptLines"] = script.split("\n")
    return resource(Kind.DATA_FLOW, name, {"type": "MappingDataFlow", "typeProperties": settings})
