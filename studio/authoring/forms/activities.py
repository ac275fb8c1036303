"""An activity's tabs."""

from contextlib import suppress
from typing import Any

from factories.catalog import Declaration
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, Node
from factories.definitions.policies import RunPolicy, SlicePolicy
from factories.definitions.resources import Kind, Reference
from factories.definitions.slicing import SliceInput
from factories.definitions.views import Activity
from runner.activities.base import WorkerActivityType
from runner.copy.settings import CopySettings, Sink, Source
from runner.copy.sides import Role, traits_of
from studio.authoring.flows.activity import flow_parts
from studio.authoring.forms import lists
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.data_buttons import preview_button
from studio.authoring.forms.derived import derive
from studio.authoring.forms.mapping import mapping_parts
from studio.authoring.forms.parts import Part, Tab, more, op


def activity_tabs(controls: Controls, activity: Activity) -> list[Tab]:
    document, declaration = controls.document, None
    with suppress(DefinitionError):
        declaration = document.catalog.find(activity)
    tabs = [Tab("General", _general(controls, activity, declaration))]
    dynamic = controls.having(takes_expressions=True)
    if declaration is None:
        tabs.append(Tab("Settings", [controls.json(activity.type_properties, "Settings")]))
    elif declaration.settings is CopySettings:
        tabs += _copy_tabs(dynamic, activity)
    else:
        tabs.append(Tab("Settings", _settings(dynamic, activity, declaration)))
    if document.adf_version == 1:
        return [*tabs, Tab("Datasets", _slice_datasets(controls, activity))]
    return [*tabs, Tab("User properties", [_user_properties(dynamic, activity)])]


def _general(
    controls: Controls, activity: Activity, declaration: Declaration[Any] | None
) -> list[Part]:
    node, is_sliced = activity.node, controls.document.adf_version == 1
    name = node.get("name")
    parts = [
        controls.text(name, "Name", op=op("rename-activity", name.place.path), waits=True),
        controls.text(node.get("description"), "Description"),
    ]
    if not is_sliced:
        help = "An inactive activity does not run, and is not validated."
        parts.append(
            controls.choice(node.get("state"), "Activity state", help, ["Inactive"], "Active")
        )
        if str(node.get("state").value).lower() == "inactive":
            marks = ("Failed", "Skipped")
            parts.append(
                controls.choice(node.get("onInactiveMarkAs"), "Mark it as", "", marks, "Succeeded")
            )
    if is_sliced or node.get("policy").present or isinstance(declaration, WorkerActivityType):
        policy = SlicePolicy if is_sliced else RunPolicy
        example: Json = dict.fromkeys((each.name for each in policy.fields()), 0)
        parts += derive(controls, policy, node.get("policy"), example)
    return parts


def _dataset_traits(controls: Controls, reference: Node) -> set[str]:
    name = Reference(Kind.DATASET, reference).name_node.value
    dataset = controls.definitions.find(Kind.DATASET, name) if isinstance(name, str) else None
    traits = traits_of(dataset, controls.definitions, controls.document.catalog)
    # The older types hold in the source or sink what the newer hold in its store's settings.
    is_legacy = traits & {"AzureBlob", "FileShare", "AzureDataLakeStoreFile", "AmazonS3Object"}
    return traits - {"files"} | {"legacy"} if is_legacy else traits


def _settings(controls: Controls, activity: Activity, declaration: Declaration[Any]) -> list[Part]:
    template = declaration.templates.get(controls.document.adf_version, {})
    node, parts = activity.type_properties, []
    if "linkedServiceName" in template or activity.node.get("linkedServiceName").present:
        service = activity.node.get("linkedServiceName")
        parts.append(controls.reference(service, Kind.LINKED_SERVICE, "Linked service"))
    if activity.node.is_a("ExecuteDataFlow") and isinstance(node.value, dict):
        rest = derive(controls, declaration.settings, node, without=["dataflow"])
        return [*parts, *flow_parts(controls, node.get("dataflow")), *rest]
    traits = {"activity", declaration.names[0]}
    if isinstance(node.value, dict):
        traits |= _dataset_traits(controls, node.get("dataset"))
    # The child's parameters stand under the choice of the child.
    elsewhere = ["parameters"] * activity.node.is_a("ExecutePipeline")
    example = template.get("typeProperties")
    parts += derive(controls.having(traits), declaration.settings, node, example, without=elsewhere)
    if activity.node.is_a("Lookup") and isinstance(node.value, dict):
        paths = [each.path for each in parts]
        dataset = node.get("dataset")
        below = paths.index(dataset.place.path) + 1 if dataset.place.path in paths else 0
        parts[below:below] = preview_button(_dataset_traits(controls, dataset))
    return parts


def _copy_tabs(controls: Controls, activity: Activity) -> list[Tab]:
    node = activity.type_properties
    if part := controls.special(node, "Settings", shape=dict):
        return [Tab("Settings", [part])]
    return [
        Tab("Source", _side(controls, activity, "source")),
        Tab("Sink", _side(controls, activity, "sink")),
        Tab("Mapping", mapping_parts(controls, activity)),
        Tab(
            "Settings",
            derive(controls, CopySettings, node, without=("source", "sink", "translator")),
        ),
    ]


def _side(controls: Controls, activity: Activity, role: Role) -> list[Part]:
    listed = activity.node.get("inputs" if role == "source" else "outputs")
    reference = next(iter(listed.items()), Node(None, listed.place / 0))
    settings = Source if role == "source" else Sink
    traits = _dataset_traits(controls, reference)
    node = activity.type_properties.get(role)
    is_blank = isinstance(node.value, dict) and set(node.value) <= {"type"}
    return [
        controls.reference(reference, Kind.DATASET, f"{role.capitalize()} dataset"),
        *(preview_button(traits) if role == "source" else []),
        *([] if is_blank and not traits else derive(controls.having(traits), settings, node)),
    ]


def _slice_datasets(controls: Controls, activity: Activity) -> list[Part]:
    def listed(key: str, label: str, help: str) -> Part:
        node, forms = activity.node.get(key), []
        for each in node.items():
            forms.append([controls.reference(each, Kind.DATASET, "Dataset")])
            if key == "inputs" and isinstance(each.value, dict):
                range_parts = derive(controls, SliceInput, each, without=["name"])
                forms[-1] += more(
                    "Range", range_parts, each.place.path, is_open=len(each.value) > 1
                )
        return lists.items(node, label, help, forms, {"name": ""})

    return [
        listed("inputs", "Inputs", "Each slice waits for these."),
        listed("outputs", "Outputs", "The first one's availability sets the schedule."),
    ]


def _user_properties(controls: Controls, activity: Activity) -> Part:
    node, fixed = activity.node.get("userProperties"), controls.having(takes_expressions=False)
    lines = [
        lists.row(
            each,
            [
                fixed.text(each.get("name"), "Name", keeps=True),
                controls.text(each.get("value"), "Value", keeps=True),
            ],
            str(each.get("name").value),
        )
        for each in node.items()
    ]
    add = op("append", node.place.path, value={"name": "", "value": ""})
    return lists.rows(node, "User properties", "They are recorded with each run of it.", lines, add)
