"""A dataset's tabs."""

from factories.definitions.resources import Kind
from factories.definitions.slicing import SlicedDataset
from factories.definitions.views import Dataset
from runner.copy.sides import suits, traits_of
from studio.authoring.forms.common import general, name_control, parameters_tab, typed_settings
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.derived import derive
from studio.authoring.forms.parts import Tab


def dataset_tabs(controls: Controls) -> list[Tab]:
    document = controls.document
    dataset, catalog = Dataset.of(document.shown), document.catalog
    services = controls.definitions.of_kind(Kind.LINKED_SERVICE)
    service = controls.reference(
        dataset.linked_service.node,
        Kind.LINKED_SERVICE,
        "Linked service",
        among=[each for each in services if suits(dataset, each, catalog)],
    )
    traits = traits_of(document.shown, controls.definitions, catalog)
    if isinstance(dataset.type_properties.value, dict):
        location = dataset.type_properties.get("location")
        located = str(location.get("type").value) if isinstance(location.value, dict) else ""
        traits |= {located, "" if located == "HttpServerLocation" else "path"}
    connection = [
        name_control(controls),
        service,
        *typed_settings(controls.having(traits), dataset),
    ]
    key = (
        "structure"
        if document.adf_version == 1 or dataset.node.get("structure").present
        else "schema"
    )
    tabs = [
        Tab("Connection", connection),
        Tab("Schema", [controls.json(dataset.node.get(key), "Columns")]),
    ]
    if document.adf_version == 1:
        keys = [each.name for each in SlicedDataset.fields()]
        tabs.append(Tab("Availability", derive(controls, SlicedDataset, dataset.node, only=keys)))
    return [*tabs, *parameters_tab(controls), Tab("General", general(controls))]
