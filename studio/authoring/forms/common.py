"""The parts that the forms of several kinds of resource share."""

from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from factories.definitions.views import Typed
from factories.drafts.copies import IN_FOLDERS
from studio.authoring.forms import lists
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.derived import derive
from studio.authoring.forms.parts import Part, Tab

_READ_AS = {
    Kind.PIPELINE: "pipeline().parameters.NAME",
    Kind.DATASET: "dataset().NAME",
    Kind.LINKED_SERVICE: "linkedService().NAME",
}


def name_control(controls: Controls) -> Part:
    document = controls.document
    help = "Saving a new name changes all that refers to it." if document.opened_as else ""
    return controls.text(document.shown.root.get("name"), "Name", help, keeps=True)


def general(controls: Controls) -> list[Part]:
    document = controls.document
    properties = document.shown.properties
    parts = [controls.text(properties.get("description"), "Description")]
    if document.adf_version == 2 and document.kind in IN_FOLDERS:
        folder = properties.get("folder")
        help = "Such as Sales/Daily."
        parts.append(
            controls.special(folder, "Folder", shape=dict)
            or controls.text(folder.get("name"), "Folder", help)
        )
    if document.adf_version == 2:
        parts.append(controls.words(properties.get("annotations"), "Annotations"))
    return parts


def parameters_tab(controls: Controls) -> list[Tab]:
    document = controls.document
    help = f"Expressions read them as {_READ_AS[document.kind]}."
    part = lists.declarations(
        controls, document.shown.properties.get("parameters"), "parameter", help
    )
    return [Tab("Parameters", [part])] if document.adf_version == 2 else []


def typed_settings(controls: Controls, typed: Typed) -> list[Part]:
    """Its `typeProperties`: by their declaration or, if there is none, as JSON."""
    document = controls.document
    with suppress(DefinitionError):
        if declaration := document.catalog.find(typed):
            template = declaration.templates.get(document.adf_version, {}).get("typeProperties")
            dynamic = controls.having(takes_expressions=document.kind is not Kind.TRIGGER)
            return derive(dynamic, declaration.settings, typed.type_properties, template)
    return [
        controls.text(typed.node.get("type"), "Type", keeps=True, waits=True),
        controls.json(typed.type_properties, "Settings"),
    ]
