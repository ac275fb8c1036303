"""What `headrace deploy` calls: once for the plan, and again to apply it."""

import re
from typing import cast

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse

from factories.database import writing
from factories.definitions.archives import MOST_BYTES, MOST_VALUES_IN_ALL
from factories.definitions.errors import Place
from factories.definitions.json_text import MAX_DEPTH, decode, parse_value
from factories.definitions.names import named_resource
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import AdfVersion, Definitions, Kind, Resource
from factories.environments.checking import checked
from factories.environments.environment import LOCAL
from factories.environments.stored import current_environment
from factories.lifecycle import BadFactoryName, create_factory
from factories.models import CULTURE, Factory
from runner.deploying.deployment import Deployment
from studio.access.audit import audit
from studio.access.roles import Role
from studio.access.rules import require_role
from studio.api.calls import ApiError, reading_body


def deploy(request: HttpRequest, factory_name: str, factory: Factory | None) -> HttpResponse:
    """Without `apply`, which takes the plan's `mark`, nothing is changed."""
    body = _body(request)
    adf_version = cast(AdfVersion, int(body.get("adfVersion").choice(["1", "2"])))
    sent = Definitions(adf_version, map(_resource, body.get("resources").items()))
    is_new, mark = factory is None, body.get("apply").value
    with writing():
        factory = _target(factory_name, factory, adf_version)
        deployment = _deployment(factory, sent, body)
        # Even the same value, or the answer would tell whether a guess at it was right.
        if sent_names := [name for name, value in deployment.variables.items() if value]:
            names = ", ".join(sent_names)
            deed = f"The server keeps the values of unset variables. Sending one ({names})"
            require_role(request, Role.OWNER, deed)
        if deployment.changes_environment:
            require_role(request, Role.OWNER, "Changing the environment")
        reply = {"factory": factory.name, "isNew": is_new, **deployment.plan()}
        if mark is None:
            transaction.set_rollback(True)
            return JsonResponse({**reply, "mark": deployment.mark, "version": None})
        if mark != deployment.mark:
            raise ApiError(409, "Conflict", "The factory has changed since the plan. Deploy again.")
        if deployment.errors:
            raise ApiError(400, "BadRequest", f"Nothing was deployed. {deployment.errors[0]}")
        version = deployment.apply(request.user.get_username())
        audit(request, factory, "deployed", version)
    return JsonResponse({**reply, "version": version.number})


def _body(request: HttpRequest) -> Node:
    content = request.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise ApiError(413, "RequestTooLarge", f"The body is over {MOST_BYTES // 2**20} MB.")
    with reading_body():
        # Each document stands three levels down.
        body = parse_value(decode(content), most_values=MOST_VALUES_IN_ALL, depth=MAX_DEPTH + 3)
    return Node(body, Place("The body"))


def _resource(node: Node) -> Resource:
    kind = Kind(node.get("kind").choice(list(Kind)))
    document: JsonObject = node.get("document").as_dict()
    return named_resource(kind, document, Place(f"{kind}/{node.get('name').text()}"))


def _target(name: str, factory: Factory | None, adf_version: AdfVersion) -> Factory:
    try:
        factory = factory or create_factory(name, adf_version)
    except BadFactoryName as error:
        raise ApiError(400, "BadRequest", f"{error} --name gives it another.") from None
    factory.lock()
    if factory.folder:
        raise ApiError(
            409, "Conflict", f"'{factory}' is served from a folder. Change that instead."
        )
    if factory.adf_version != adf_version:
        message = f"'{factory}' is ADF version {factory.adf_version}, and this is {adf_version}."
        raise ApiError(409, "Conflict", message)
    return factory


def _deployment(factory: Factory, sent: Definitions, body: Node) -> Deployment:
    own, given = current_environment(), body.get("environment")
    culture = body.get("culture").text() if body.get("culture").value else ""
    if culture and not re.fullmatch(CULTURE, culture):
        raise body.get("culture").error("Write a culture's name, such as en-GB or de-DE.")
    if not given.present:
        return Deployment(factory, own, sent, culture, None, {})
    name = given.get("name").text()
    if (own == LOCAL or settings.HEADRACE_ENV) and name != own:
        message = f"This server runs the environment '{own}', not '{name}'."
        raise ApiError(409, "Conflict", message)
    variables = {key: each.text() for key, each in given.get("variables").members().items()}
    return Deployment(
        factory, own, sent, culture, checked(own, given.get("settings").value), variables
    )
