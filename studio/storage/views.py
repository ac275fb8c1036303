from itertools import accumulate
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from factories.definitions.resources import Definitions, Kind, Resource
from factories.models import Factory
from runner.browsing import Listing, browsable, look_at_path, look_at_table, opened, service_type_of
from runner.environments import connector_for, current_environment
from runner.errors import Failure
from runner.stores.base import Store
from runner.stores.files import FileStore
from runner.stores.tables import TableName, TableStore
from studio.frame.requests import draft_of


def overview(request: HttpRequest, factory: Factory) -> HttpResponse:
    services = _stores(draft_of(request, factory).definitions())
    return render(request, "storage/browse.html", {"factory": factory, "services": services})


def browse(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    definitions = draft_of(request, factory).definitions()
    service = definitions.find(Kind.LINKED_SERVICE, name)
    if service is None or service_type_of(service):
        raise Http404
    connector = connector_for(factory, current_environment(), definitions)
    context: dict[str, Any] = {
        "factory": factory,
        "services": _stores(definitions),
        "service_name": service.name,
        "warnings": connector.warnings,
    }
    try:
        with opened(connector, service) as store:
            context["stand_in"] = store.stand_in
            _look(request, browsable(store), context)
    except Failure as failure:
        context["failure"] = failure.message
    return render(request, "storage/browse.html", context)


def _stores(definitions: Definitions) -> list[Resource]:
    return [each for each in definitions.of_kind(Kind.LINKED_SERVICE) if not service_type_of(each)]


def _look(request: HttpRequest, store: Store, context: dict[str, Any]) -> None:
    if isinstance(store, FileStore):
        parts = [part for part in request.GET.get("path", "").split("/") if part]
        context["trail"] = list(zip(parts, accumulate(parts, "{}/{}".format), strict=True))
        found = look_at_path(store, "/".join(parts))
        context["listing" if isinstance(found, Listing) else "file"] = found
    elif isinstance(store, TableStore) and "table" in request.GET:
        context["table"] = TableName(request.GET.get("schema") or None, request.GET["table"])
        context["preview"] = look_at_table(store, context["table"])
    elif isinstance(store, TableStore):
        context["tables"] = store.tables()
