"""The tabs of pipelines, data flows, linked services, triggers and global parameters."""

from contextlib import suppress
from itertools import islice

from factories import clock
from factories.calendars.grid import LATEST
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, Node
from factories.definitions.policies import RunLimits
from factories.definitions.resources import Kind
from factories.definitions.slicing import ScheduledPipeline
from factories.definitions.views import LinkedService, Trigger
from runner.scheduling.preview import firings
from runner.scheduling.triggers.types import TUMBLING_WINDOW
from runner.stores.base import StoreType
from runner.stores.tables import TableStore
from studio.authoring.forms import lists
from studio.authoring.forms.common import general, name_control, parameters_tab, typed_settings
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.derived import derive
from studio.authoring.forms.parts import Part, Tab

NEXT_TIMES = 5


def pipeline_tabs(controls: Controls) -> list[Tab]:
    properties, is_sliced = controls.document.shown.properties, controls.document.adf_version == 1
    settings = ScheduledPipeline if is_sliced else RunLimits
    own = derive(controls, settings, properties, only=[each.name for each in settings.fields()])
    tabs = [Tab("General", [name_control(controls), *general(controls), *own])]
    if not is_sliced:
        help = "Set variable and Append variable change them. Expressions read variables('NAME')."
        variables = lists.declarations(controls, properties.get("variables"), "variable", help)
        tabs += [*parameters_tab(controls), Tab("Variables", [variables])]
    return tabs


def data_flow_tabs(controls: Controls) -> list[Tab]:
    return [Tab("General", [name_control(controls), *general(controls)])]


def service_tabs(controls: Controls) -> list[Tab]:
    service, traits = LinkedService.of(controls.document.shown), []
    with suppress(DefinitionError):
        store = controls.document.catalog.find(service)
        traits += ["database"] * (isinstance(store, StoreType) and store.interface is TableStore)
        if isinstance(store, StoreType) and store.family not in ("", "OData", "Web table"):
            # No 'authenticationType' says which of its keys apply.
            traits += ["database", "ServicePrincipal", "OAuth2ClientCredential"]
        if store and all(each.name != "authenticationType" for each in store.settings.fields()):
            traits += ["Basic"]
        traits += store.names[:1] if store else ()
    connection = [name_control(controls), *typed_settings(controls.having(traits), service)]
    return [
        Tab("Connection", connection),
        *parameters_tab(controls),
        Tab("General", general(controls)),
    ]


def trigger_tabs(controls: Controls) -> list[Tab]:
    trigger = Trigger.of(controls.document.shown)
    parts = [
        name_control(controls),
        *_targets(controls, trigger),
        *typed_settings(controls, trigger),
    ]
    with suppress(DefinitionError):
        coming = firings(
            controls.document.resource, controls.definitions, Window(clock.now(), LATEST)
        )
        times = list(islice(coming, NEXT_TIMES))
        shown = [(each, each.due.astimezone(each.zone).strftime("%a %H:%M %Z")) for each in times]
        parts.append(
            Part("next_times", label="Next times", data={"times": shown}, takes_findings=False)
        )
    return [Tab("Settings", parts), Tab("General", general(controls))]


def _targets(controls: Controls, trigger: Trigger) -> list[Part]:
    def target(node: Node) -> Part:
        reference, values = node.get("pipelineReference"), node.get("parameters")
        return controls.reference(reference, Kind.PIPELINE, "Pipeline", values=values)

    if TUMBLING_WINDOW.describes_type(controls.document.shown):
        return [target(trigger.node.get("pipeline"))]
    node = trigger.node.get("pipelines")
    new: Json = {"pipelineReference": {"referenceName": "", "type": "PipelineReference"}}
    return [lists.items(node, "Pipelines", "", [[target(each)] for each in node.items()], new)]


def global_parameter_tabs(controls: Controls) -> list[Tab]:
    help = "Pipelines read them as pipeline().globalParameters.NAME."
    node = controls.document.shown.properties
    return [
        Tab("Global parameters", [lists.declarations(controls, node, "global parameter", help)])
    ]
