"""The diagram of a factory's triggers, pipelines and datasets."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from factories.definitions.errors import did_you_mean
from factories.definitions.lineage import Lineage
from factories.definitions.resources import Kind, Resource
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.publishing import release_of
from factories.versions import published_definitions
from runner.engine.decide import Status
from runner.history.standing import Standing, standings
from studio.frame.requests import draft_of
from studio.monitoring.drawing.diagrams import Connection, diagram_of

MOST_DRAWN = 150
MOST_OFFERED = 24
_ARROWS = {
    "reads": ("data", "{1} reads {0}"),
    "writes": ("data", "{0} writes {1}"),
    "starts": ("control", "{0} starts {1}"),
    "calls": ("control", "{0} calls {1}"),
    "waits": ("control", "{1} waits for {0}"),
}
_AT_REST = {Kind.PIPELINE: "No runs", Kind.TRIGGER: "Stopped", Kind.DATASET: "Waiting"}


@dataclass(frozen=True)
class Node:
    resource: Resource
    url: str
    focus_query: str
    standing: Standing | None
    hidden_neighbours: int


def lineage_page(request: HttpRequest, factory: Factory) -> HttpResponse:
    """Of what is published or, before anything is, of the draft."""
    published = factory.published
    lineage = (
        Lineage.of(published_definitions(factory))
        if published
        else Lineage(draft_of(request, factory).definitions())
    )
    states = standings(factory, current_environment(), published) if published else {}
    # What was published in another mode has no slices or triggers in this one.
    is_scheduled = release_of(factory, current_environment()) is not None
    resources, side = lineage.resources, request.GET.get("side", "")
    key, text = request.GET.get("focus", "").casefold(), request.GET.get("q", "").strip()[:300]
    matches = lineage.named(text) if text else []
    focus = matches[0] if len(matches) == 1 else resources.get(key)
    if focus:
        near = lineage.around(focus.key, upstream=side != "down", downstream=side != "up")
        pages = [near[start : start + MOST_DRAWN] for start in range(0, len(near), MOST_DRAWN)]
    else:
        pages = lineage.pages(MOST_DRAWN)
    page = Paginator(pages or [[]], 1).get_page(request.GET.get("page"))
    drawn = dict.fromkeys([*([focus.key] if focus else []), *page[0]])
    nodes = {
        each: Node(
            resources[each],
            _url(factory, resources[each], is_scheduled),
            "?" + urlencode({"focus": each}),
            states.get(each) or _at_rest(factory, resources[each]),
            len(lineage.neighbours(each) - drawn.keys()),
        )
        for each in drawn
    }
    connections = []
    for link in lineage.links:
        if link.source in drawn and link.target in drawn:
            kind, words = _ARROWS[link.verb]
            title = words.format(resources[link.source].name, resources[link.target].name)
            connections.append(Connection(link.source, link.target, kind, title))
    failing = [r for k, r in resources.items() if k in states and states[k].status == Status.FAILED]
    missing = "" if focus or matches else text or request.GET.get("focus", "")[:300]
    context = {
        "factory": factory,
        "diagram": diagram_of(nodes, connections),
        "page": page,
        "total": sum(map(len, pages)),
        "focus": focus,
        "side": side if side in ("up", "down") else "",
        "matches": [] if focus else matches,
        "failing": failing,
        "most_offered": f":{MOST_OFFERED}",
        "missing": missing,
        "suggestion": missing and did_you_mean(missing, [r.name for r in resources.values()]),
    }
    return render(request, "monitoring/lineage.html", context)


def _url(factory: Factory, resource: Resource, is_scheduled: bool) -> str:
    pages = {Kind.PIPELINE: "pipeline-runs", Kind.TRIGGER: "trigger"}
    if factory.adf_version == 1:
        pages = {Kind.PIPELINE: "pipeline-runs", Kind.DATASET: "dataset-slices"}
    if is_scheduled and resource.kind in pages:
        return reverse(pages[resource.kind], args=[factory.name, resource.name])
    return reverse("edit", args=[factory.name, resource.kind, resource.name])


def _at_rest(factory: Factory, resource: Resource) -> Standing | None:
    has_state = factory.published_id and (
        resource.kind is not Kind.DATASET or factory.adf_version == 1
    )
    return Standing(_AT_REST[resource.kind]) if has_state else None
