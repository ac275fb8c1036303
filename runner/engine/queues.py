"""Which workers take an activity. A self-hosted runtime or a gateway is a queue of its own."""

from collections.abc import Iterator
from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.references import references_in
from factories.definitions.resources import Definitions, Kind, Reference, Resource
from factories.definitions.views import Activity, Dataset, Pipeline
from factories.environments.environment import DEFAULT_QUEUE, LOCAL, Environment

_AZURES_OWN = "autoresolveintegrationruntime"


def queue_named(runtime: str) -> str:
    """The default queue's name is empty."""
    return "" if runtime.casefold() == DEFAULT_QUEUE else runtime.casefold()


def queue_of(activity: Activity, definitions: Definitions, environment: Environment) -> str:
    """As in ADF, a self-hosted runtime on either side of a copy does the whole of it."""
    if environment.name == LOCAL:
        return ""
    queues = (
        queue_named(environment.queue_for(name) or (name if is_own else DEFAULT_QUEUE))
        for name, is_own in _runtimes(activity, definitions)
    )
    return next(filter(None, queues), "")


def queues_in(definitions: Definitions, environment: Environment) -> dict[str, list[str]]:
    """The pipelines that need each queue."""
    found: dict[str, list[str]] = {}
    for resource in definitions.of_kind(Kind.PIPELINE):
        with suppress(DefinitionError):
            leaves = (a for a in Pipeline.of(resource).all_activities if not a.inner_scopes)
            for queue in {queue_of(each, definitions, environment) for each in leaves}:
                found.setdefault(queue, []).append(resource.name)
    return found


def _runtimes(activity: Activity, definitions: Definitions) -> Iterator[tuple[str, bool]]:
    """Each with whether it is self-hosted. A fault is left for the activity itself to report."""
    for reference in references_in(activity.node):
        with suppress(DefinitionError):
            if reference.kind is Kind.INTEGRATION_RUNTIME:
                yield _runtime(reference, definitions)
            # A Web activity only passes its datasets and linked services on.
            elif not activity.node.is_a("WebActivity"):
                yield from _behind(definitions.follow(reference), definitions)


def _behind(resource: Resource, definitions: Definitions) -> Iterator[tuple[str, bool]]:
    if resource.kind is Kind.DATASET:
        resource = definitions.follow(Dataset.of(resource).linked_service)
    if resource.kind is Kind.LINKED_SERVICE:
        if (gateway := resource.properties.get("typeProperties").get("gatewayName")).value:
            yield gateway.text(), True
        if (via := resource.properties.get("connectVia")).present:
            yield _runtime(Reference(Kind.INTEGRATION_RUNTIME, via), definitions)


def _runtime(reference: Reference, definitions: Definitions) -> tuple[str, bool]:
    """One that is not defined waits for its own worker, rather than run on the wrong network."""
    if resource := definitions.find(Kind.INTEGRATION_RUNTIME, reference.name):
        return resource.name, resource.properties.is_a("SelfHosted")
    return reference.name, reference.name.casefold() != _AZURES_OWN
