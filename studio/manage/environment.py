"""The settings and secrets of the environment that this server runs a factory in."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions
from factories.environments.stored import (
    current_environment,
    environment_of,
    parsed,
    revised,
    store_environment,
    text_of,
)
from factories.models import Factory
from runner.catalog import CATALOG
from runner.deploying.missing import missing_secrets
from runner.environments import connector_for
from studio.access.audit import audit
from studio.access.rules import Denied
from studio.frame.requests import draft_of


def page(request: HttpRequest, factory: Factory) -> HttpResponse:
    draft, name, refusal = draft_of(request, factory), current_environment(), ""
    factory, definitions = draft.factory, draft.definitions()
    if request.method == "POST":
        try:
            _save(request, factory, definitions)
            return redirect("environment", factory.name)
        except DefinitionError as error:
            refusal = str(error)
    environment = environment_of(factory, name)
    permissions = connector_for(factory, name, definitions).permissions
    context = {
        "factory": factory,
        "text": request.POST.get("text", text_of(factory, name)),
        "stored_text": request.POST.get("stored_text", text_of(factory, name)),
        "variables": [
            (n, n not in environment.unset_variables) for n in environment.variable_names
        ],
        "missing": missing_secrets(definitions, environment, permissions),
        "refusal": refusal,
        "name": name,
    }
    return render(request, "manage/environment.html", context, status=422 if refusal else 200)


def _save(request: HttpRequest, factory: Factory, definitions: Definitions) -> None:
    if factory.folder:
        raise Denied(409, "Conflict", "A served folder's environments are in its headrace.toml.")
    name = current_environment()
    text, begun_from = (
        request.POST.get(key, "").replace("\r\n", "\n") for key in ("text", "stored_text")
    )
    values = {
        key.removeprefix("variable-"): request.POST.get(key, "").replace("\r\n", "\n")
        for key in request.POST
        if key.startswith("variable-")
    }
    with writing():
        factory.lock()
        stored = environment_of(factory, name)
        if begun_from.strip() != text_of(factory, name).strip():
            raise stored.node.error(
                "Someone has changed it since you opened this page. Copy your text, and open the "
                "page again."
            )
        environment = revised(stored, parsed(name, text), values).after(stored, definitions)
        environment.require_fit(definitions, CATALOG)
        store_environment(factory, environment, text)
        given = [each for each in environment.variable_names if values.get(each)]
        audit(request, factory, "changed the environment", ", ".join([name, *given]))
    messages.success(request, "The environment is saved. Activities use it from now on.")
