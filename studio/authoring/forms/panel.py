"""The form for whatever is chosen, with each finding beside the control that it is about."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from factories.definitions.errors import DefinitionError, JsonPath
from factories.definitions.resources import Kind
from factories.definitions.views import Dataset, LinkedService, Trigger, Typed
from factories.validation.findings import Finding
from runner.browsing.opening import caveat_of
from studio.authoring.document import OpenDocument, is_within
from studio.authoring.forms.activities import activity_tabs
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.datasets import dataset_tabs
from studio.authoring.forms.parts import Part, Tab
from studio.authoring.forms.resources import (
    data_flow_tabs,
    global_parameter_tabs,
    pipeline_tabs,
    service_tabs,
    trigger_tabs,
)

TABS: dict[Kind, Callable[[Controls], list[Tab]]] = {
    Kind.PIPELINE: pipeline_tabs,
    Kind.DATASET: dataset_tabs,
    Kind.DATA_FLOW: data_flow_tabs,
    Kind.LINKED_SERVICE: service_tabs,
    Kind.TRIGGER: trigger_tabs,
    Kind.GLOBAL_PARAMETERS: global_parameter_tabs,
}
_VIEWS = {Kind.DATASET: Dataset, Kind.LINKED_SERVICE: LinkedService, Kind.TRIGGER: Trigger}


@dataclass
class Panel:
    title: str
    type_label: str = ""
    caveat: str = ""
    """What a person should know before relying on the type."""
    tabs: list[Tab] = field(default_factory=list)
    open_tab: Tab | None = None
    findings: list[Finding] = field(default_factory=list)
    """Those that belong to no control."""
    focus: Part | None = None
    fault: str = ""
    """Why there is no form."""

    @property
    def key(self) -> str:
        """Another sheet is drawn afresh, so that it takes over nothing that was folded or typed."""
        return Part("sheet", label=f"{self.type_label} {self.open_tab and self.open_tab.name}").id


def panel_of(document: OpenDocument) -> Panel:
    """It settles `document.selection`: a jump is made, and a tab that is not there is replaced."""
    selection, focus = document.selection, tuple(document.selection.focus)
    selection.focus = []
    if focus and (holder := document.activity_at(focus)):
        document.choose(holder)
    elif focus:
        selection.chosen = []
    activity = document.chosen_activity(document.shown)
    view = _VIEWS.get(document.kind)
    typed = activity or (view(document.shown.name, document.shown.properties) if view else None)
    panel = Panel(activity.name if activity else document.shown.name, _type_label(document, typed))
    if document.kind is Kind.LINKED_SERVICE:
        panel.caveat = caveat_of(document.shown)
    controls = Controls(document, document.definitions, frozenset({f"v{document.adf_version}"}))
    try:
        panel.tabs = (
            activity_tabs(controls, activity) if activity else TABS[document.kind](controls)
        )
    except DefinitionError as error:
        panel.fault = f"{error.place.json_path}: {error.message}"
        return panel
    for finding in document.findings:
        owner = document.activity_at(finding.place.path) if document.kind is Kind.PIPELINE else None
        if (owner and owner.name) == (activity and activity.name):
            _, part = _nearest(panel.tabs, finding.place.path)
            (part or panel).findings.append(finding)
    named = next((tab for tab in panel.tabs if tab.name == selection.tab), panel.tabs[0])
    jumped_to, panel.focus = _nearest(panel.tabs, focus)
    panel.open_tab = jumped_to or named
    selection.tab = panel.open_tab.name
    return panel


def _nearest(tabs: list[Tab], path: JsonPath) -> tuple[Tab | None, Part | None]:
    """The innermost part that holds the place or, failing that, the first that is inside it."""
    parts = [(tab, p) for tab in tabs for p in tab.walk() if p.path and p.takes_findings and path]
    holding = [each for each in parts if is_within(path, each[1].path)]
    if holding:
        return max(reversed(holding), key=lambda each: len(each[1].path))
    is_section = path and isinstance(path[-1], str) and path[-1].lower() not in ("properties",)
    return next(
        (each for each in parts if is_section and is_within(each[1].path, path)), (None, None)
    )


def _type_label(document: OpenDocument, typed: Typed | None) -> str:
    with suppress(DefinitionError):
        if typed:
            declaration = document.catalog.find(typed)
            return declaration.label if declaration else typed.type_name
    return document.kind.label.capitalize()
