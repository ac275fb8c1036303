"""Telling what a JSON file is from what it holds, where no folder's name says so."""

import re
from weakref import WeakKeyDictionary

from factories.definitions.json_files import JsonFile
from factories.definitions.resources import Kind

_KIND_OF_TYPE = {
    "mappingdataflow": Kind.DATA_FLOW,
    "wranglingdataflow": Kind.DATA_FLOW,
    "flowlet": Kind.DATA_FLOW,
    "managed": Kind.INTEGRATION_RUNTIME,
    "selfhosted": Kind.INTEGRATION_RUNTIME,
    "managedidentity": Kind.CREDENTIAL,
    "serviceprincipal": Kind.CREDENTIAL,
}
_COMPUTE = re.compile(r"hdinsight|batch|linkedservice", re.IGNORECASE)
_known: WeakKeyDictionary[JsonFile, Kind | None] = WeakKeyDictionary()


def kind_of(file: JsonFile) -> Kind | None:
    """None if it is no resource. For a file that does not parse, this is a guess from its words."""
    if file not in _known:
        _known[file] = _by_shape(file)
    return _known[file]


def may_be_a_resource(file: JsonFile) -> bool:
    return bool(kind_of(file)) or {"name", "properties"} == set(map(str.lower, file.document))


def kind_in(folder_kind: Kind, file: JsonFile) -> Kind:
    """The folder's, but that converted version 1 projects keep triggers among their pipelines."""
    is_trigger = folder_kind is Kind.PIPELINE and kind_of(file) is Kind.TRIGGER
    return Kind.TRIGGER if is_trigger else folder_kind


def _by_shape(file: JsonFile) -> Kind | None:
    if not file.mentions('"properties"'):
        return None
    if file.fault:
        is_named = file.mentions('"name"') and not file.mentions('"resources"')
        return _guess(file) if is_named else None
    root = file.root
    properties = root.get("properties")
    if not isinstance(properties.value, dict):
        return None
    # One that only lacks its name is reported, not passed over.
    signs = ("activities", "availability", "typeProperties")
    if not (root.get("name").present or any(properties.get(key).present for key in signs)):
        return None
    # Azure's other services, and JSON Schema, also have a name, a type and properties.
    if (
        "microsoft.datafactory"
        not in str(root.get("type").value or "microsoft.datafactory").lower()
    ):
        return None
    if properties.get("activities").present:
        return Kind.PIPELINE
    # A version 1 compute service may name its storage, but only a dataset has a schedule.
    if properties.get("availability").present or isinstance(
        properties.get("linkedServiceName").value, dict
    ):
        return Kind.DATASET
    type_name = properties.get("type").value
    if not isinstance(type_name, str):
        return None
    if type_name.lower().endswith("trigger"):
        return Kind.TRIGGER
    if properties.get("linkedServiceName").present and not _COMPUTE.search(type_name):
        return Kind.DATASET
    return _KIND_OF_TYPE.get(type_name.lower(), Kind.LINKED_SERVICE)


def _guess(file: JsonFile) -> Kind | None:
    if file.mentions('"activities"'):
        return Kind.PIPELINE
    if file.mentions('"availability"'):
        return Kind.DATASET
    return Kind.LINKED_SERVICE if file.mentions('"type"') else None


def is_template(file: JsonFile) -> bool:
    """An ARM template that deploys parts of a factory, or that links to others, which may."""
    is_relevant = file.mentions('"resources"', "microsoft.datafactory/") or file.mentions(
        '"resources"', '"templatelink"', '"factoryname"'
    )
    return is_relevant and bool(
        file.fault or isinstance(file.root.get("resources").value, list | dict)
    )
