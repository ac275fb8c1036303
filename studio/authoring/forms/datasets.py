"""A dataset's tabs."""

from factories.definitions.resources import Kind
from factories.definitions.slicing import SlicedDataset
from factories.definitions.views import Dataset
from runner.copy.sides import suits, traits_of
from studio.authoring.forms.common import general, name_control, parameters_tab, typed_settings
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.data_buttons import dataset_buttons
from studio.authoring.forms.derived import derive
from studio.authoring.forms.parts import Tab
from studio.authoring.forms.schemas import schema_parts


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
        dataset_buttons(dataset, traits),
        *typed_settings(controls.having(traits), dataset),
    ]
    tabs = [Tab("Connection", connection)]
    if "Binary" not in traits:
        tabs.append(Tab("Schema", schema_parts(controls, dataset, traits)))
    if document.adf_version == 1:
        keys = [each.name for each in SlicedDataset.fields()]
        tabs.append(Tab("Availability", derive(controls, SlicedDataset, dataset.node, only=keys)))
    return [*tabs, *parameters_tab(controls), Tab("General", general(controls))]
