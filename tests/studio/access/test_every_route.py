"""Walks every URL pattern as every kind of caller. A new route fails until it is listed here."""

import re
import uuid

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path

from factories.lifecycle import create_factory
from studio.access import grants
from studio.access.roles import Role
from studio.access.rules import Route
from studio.api.routing import ApiRoute
from tests.support.api import Api

ANYONE, SIGNED_IN = -1, 0
LEAST_ROLE = {
    ANYONE: """
        GET,POST:sign-in GET,POST:sign-in-link POST:sign-out POST:token-v1 POST:token-v2
        GET:health GET:health-of GET:oidc GET:oidc-return
        GET:discovery POST:callback POST:events POST:topic-events
    """,
    SIGNED_IN: """
        GET:start GET:factories GET,POST:account GET:api-all-factories GET:api-factories
        GET,PUT,PATCH,POST,DELETE:api-unknown GET:metrics
    """,
    Role.READER: """
        GET:git POST:git-switch
        GET:transfer GET:export GET:workers
        POST:search POST:where-used GET:unpublished GET:version
        GET:debug-pane GET:dashboard GET:alerts POST:apply-edit
        GET:home GET:author GET:edit GET:runs GET:run GET:slices GET:dataset-slices GET:slice
        GET:pipeline-runs GET:export-runs GET:run-card GET:lineage
        GET:attempt GET:manage GET:versions GET:factory-settings
        GET:api-factory GET:v1-gateway GET:v1-resources GET:v1-resource GET:v2-resources
        GET:v2-resource GET:v1-slices GET:v1-slice-runs GET:v1-run GET:v1-log GET:v2-run
        POST:v1-factory-windows POST:v1-resource-windows POST:v1-activity-windows
        POST:v2-activity-runs POST:v2-runs POST:v2-trigger-runs POST:v2-triggers
        POST:v2-subscription GET:triggers GET:trigger GET:window GET:trigger-runs GET:trigger-run
    """,
    Role.OPERATOR: """
        POST:test-alert-rule GET:download
        GET:readiness
        GET,POST:run-now POST:pause POST:bulk-runs
        GET,POST:change-range POST:fire-trigger POST:switch-triggers POST:act-on-trigger-run
        POST:v2-switch POST:v2-trigger-run
        POST:cancel GET:storage GET:browse POST:test-saved-connection
        GET,POST:rerun POST:v1-pause PUT:v1-set-status POST:v2-create-run POST:v2-cancel
    """,
    Role.CONTRIBUTOR: """
        POST:git-create POST:git-remove POST:git-commit POST:git-revert POST:git-bring
        POST:git-fetch POST:git-pull POST:git-push POST:git-update POST:git-deliver
        POST:import PUT:deploy
        POST:make-fixtures
        POST:validate-ahead POST:folders POST:move POST:clone GET,POST:restore
        GET,PUT:upload POST:create-folder POST:delete-file GET,POST:edit-file GET,POST:query
        GET,POST:copy-data GET:gallery GET,POST:use-template
        POST:browse-data POST:preview-data POST:import-schema POST:import-mapping
        POST:preview-step
        GET,POST:new-alert-rule GET,POST:alert-rule POST:delete-alert-rule
        POST:debug-breakpoints POST:debug-resume POST:debug-alone POST:debug-pin POST:debug-test
        GET,POST:active-period GET,POST:event-keys
        POST:json-keys POST:compare POST:expression POST:expression-value
        POST:expression-completions
        POST:factories GET:new POST:marks POST:save POST:delete POST:discard POST:keep-mine
        POST:validate POST:test-connection POST:debug POST:review POST:publish POST:factory-settings
        PUT,PATCH,DELETE:api-factory PUT,DELETE:v1-gateway PUT,DELETE:v1-resource
        PUT,DELETE:v2-resource POST:v1-period POST:v1-keys POST:v1-new-key
    """,
    Role.OWNER: """
        GET,POST:access GET:audit GET,POST:retention GET,POST:environment
        GET,POST:git-setup POST:git-disconnect
    """,
}
EXPECTED = {
    (name, method): least
    for least, listed in LEAST_ROLE.items()
    for methods, name in (entry.split(":") for entry in listed.split())
    for method in methods.split(",")
}
SAMPLES = {
    "factory_name": "test-factory",
    "run_id": str(uuid.uuid4()),
    "attempt_id": str(uuid.uuid4()),
    "user_id": "1",
    "rule_id": "1",
    "number": "1",
    "kind": "pipeline",
}


def routes(patterns=None, prefix=""):
    """Each pattern, with an address that it matches."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
            continue
        text = (
            (prefix + str(pattern.pattern)).removeprefix("^").removesuffix("/?$").replace("\\", "")
        )
        text = re.sub(r"\(\?P<\w+>(\w+)[\w|]*\)", r"\1", text)
        text = re.sub(r"\(\?P(<\w+>).*?\)", r"\1", text)
        yield (
            pattern,
            "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda part: SAMPLES.get(part[1], "x"), text),
        )


def test_every_route_has_a_rule_and_is_listed():
    assert [
        address for pattern, address in routes() if not isinstance(pattern.callback, Route)
    ] == []
    found = {(pattern.name, method) for pattern, _ in routes() for method in pattern.callback.rules}
    assert found == set(EXPECTED)


def callers():
    yield "stranger", None, None
    yield "no role", None, "nowhere"
    yield "owner of another factory", Role.OWNER, "elsewhere"
    for role in Role:
        yield f"{role.label} here", role, "here"
        yield f"{role.label} on all", role, "everywhere"


@pytest.mark.parametrize(("who", "role", "scope"), list(callers()), ids=lambda value: str(value))
def test_each_caller_gets_through_just_where_it_should(world, who, role, scope):
    world.save()
    factory = {"here": world.factory, "elsewhere": create_factory("another", 2)}.get(scope)
    person, program = Client(), Client()
    if scope:
        user = grants.create_user("person", "test")
        api = Api(role=role or Role.READER, factory=factory)
        grants.set_role(user, factory, role, "test")
        grants.set_role(grants.require_user("robot"), factory, role, "test")
        program = api.client
    # Deleting the factory comes last, since it takes the grants on it along.
    calls = [(method, *route) for route in routes() for method in route[0].callback.rules]
    for method, pattern, address in sorted(
        calls, key=lambda call: (call[0], call[1].name) == ("DELETE", "api-factory")
    ):
        assert get_resolver().resolve(address).url_name == pattern.name
        if scope:
            person.force_login(user, "django.contrib.auth.backends.ModelBackend")
        client = program if isinstance(pattern.callback, ApiRoute) else person
        reply = client.generic(method, address, headers={"HX-Request": "true"})
        is_in_scope = scope == "everywhere" or (scope == "here" and "test-factory" in address)
        held = ANYONE if not scope else role if is_in_scope else SIGNED_IN
        refusal = None if held >= EXPECTED[pattern.name, method] else 403 if scope else 401
        # These take an event key and nothing else, which none of the callers has.
        refusal = 401 if pattern.name in ("events", "topic-events") else refusal
        assert reply.status_code < 500 or (reply.status_code, pattern.name) == (503, "health")
        assert (reply.status_code if reply.status_code in (401, 403) else None) == refusal, (
            method,
            address,
        )


def test_a_session_does_not_open_the_api_nor_a_token_the_studio(world, admin_user):
    world.save()
    api, person = Api(role=Role.OWNER), Client()
    person.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    assert person.get(api.prefix).status_code == 401
    assert api.client.get("/factories/test-factory/").url.startswith("/sign-in/")


def test_a_route_with_no_rule_lets_nobody_in(client, admin_user, settings):
    class WithForgottenRule:
        urlpatterns = (
            *get_resolver().url_patterns,
            path("forgotten/", lambda request: HttpResponse()),
        )

    settings.ROOT_URLCONF = WithForgottenRule
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    assert client.get("/forgotten/").status_code == 403
