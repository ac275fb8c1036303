from typing import NoReturn

from django.http import HttpRequest

from factories.definitions.resources import AdfVersion
from studio.access import oauth
from studio.access.roles import Role
from studio.access.rules import Open
from studio.api import (
    callbacks,
    events,
    factories,
    gateways,
    periods,
    resources,
    runs,
    slices,
    triggers,
    windows,
)
from studio.api.calls import not_found
from studio.api.routing import route
from studio.api.shapes import COLLECTIONS

READER, OPERATOR, CONTRIBUTOR = Role.READER, Role.OPERATOR, Role.CONTRIBUTOR

PROVIDER = r"providers/Microsoft\.DataFactory"
GROUP = "subscriptions/{subscription}/resourceGroups/{group}/" + PROVIDER
EITHER = "{family:factories|datafactories}"
V1 = GROUP + "/{family:datafactories}/{factory_name}"
V2 = GROUP + "/{family:factories}/{factory_name}"
V1_DATASET = V1 + "/{collection:datasets|tables}/{name}"
V2_TRIGGER = V2 + "/triggers/{name}"
V1_GATEWAY = V1 + "/{collection:gateways}/{name}"


def unknown(request: HttpRequest, rest: str) -> NoReturn:
    raise not_found(f"Headrace has no {request.method} at this address.")


tokens = [
    route("{tenant}/oauth2/token", "token-v1", POST=(Open.ANYONE, oauth.token)),
    route(r"{tenant}/oauth2/v2\.0/token", "token-v2", POST=(Open.ANYONE, oauth.token)),
    route(
        r"{tenant}/v2\.0/\.well-known/openid-configuration",
        "discovery",
        GET=(Open.ANYONE, oauth.discovery),
    ),
]

either_version = [
    route(
        f"subscriptions/{{subscription}}/{PROVIDER}/{EITHER}",
        "api-all-factories",
        GET=(Open.SIGNED_IN, factories.list_factories),
    ),
    route(f"{GROUP}/{EITHER}", "api-factories", GET=(Open.SIGNED_IN, factories.list_factories)),
    route(
        f"{GROUP}/{EITHER}/{{factory_name}}",
        "api-factory",
        GET=(READER, factories.get_factory),
        PUT=(CONTRIBUTOR, factories.put_factory),
        PATCH=(CONTRIBUTOR, factories.patch_factory),
        DELETE=(CONTRIBUTOR, factories.remove_factory),
    ),
    route(
        V1_GATEWAY,
        "v1-gateway",
        GET=(READER, resources.get_resource),
        PUT=(CONTRIBUTOR, gateways.put_gateway),
        DELETE=(CONTRIBUTOR, resources.delete_resource),
    ),
]
_PREFIXES: dict[AdfVersion, str] = {1: V1, 2: V2}
for version, factory in _PREFIXES.items():
    collection = f"{factory}/{{collection:{'|'.join(COLLECTIONS[version])}}}"
    either_version += [
        route(collection, f"v{version}-resources", GET=(READER, resources.list_resources)),
        route(
            collection + "/{name}",
            f"v{version}-resource",
            GET=(READER, resources.get_resource),
            PUT=(CONTRIBUTOR, resources.put_resource),
            DELETE=(CONTRIBUTOR, resources.delete_resource),
        ),
    ]

version_1 = [
    route(
        V1 + "/datapipelines/{name}/{verb:pause|resume}",
        "v1-pause",
        POST=(OPERATOR, periods.pause_or_resume),
    ),
    route(V1 + "/datapipelines/{name}/update", "v1-period", POST=(CONTRIBUTOR, periods.set_period)),
    route(V1_DATASET + "/slices", "v1-slices", GET=(READER, slices.list_slices)),
    route(V1_DATASET + "/slices/setstatus", "v1-set-status", PUT=(OPERATOR, slices.set_status)),
    route(V1_DATASET + "/sliceruns", "v1-slice-runs", GET=(READER, slices.list_runs)),
    route(V1 + "/runs/{run_id}", "v1-run", GET=(READER, slices.get_run)),
    route(V1 + "/runs/{run_id}/logInfo", "v1-log", GET=(READER, slices.get_log_address)),
    *(
        route(
            f"{V1}{scope}/activitywindows",
            f"v1-{name}-windows",
            POST=(READER, windows.list_windows),
        )
        for name, scope in {
            "factory": "",
            "resource": "/{collection:datasets|tables|datapipelines}/{name}",
            "activity": "/{collection:datapipelines}/{name}/activities/{activity}",
        }.items()
    ),
    route(V1 + "/gateways/{name}/listauthkeys", "v1-keys", POST=(CONTRIBUTOR, gateways.list_keys)),
    route(
        V1 + "/gateways/{name}/regenerateauthkey",
        "v1-new-key",
        POST=(CONTRIBUTOR, gateways.regenerate_key),
    ),
]

version_2 = [
    route(V2 + "/pipelines/{name}/createRun", "v2-create-run", POST=(OPERATOR, runs.create_run)),
    route(V2 + "/pipelineruns/{run_id}", "v2-run", GET=(READER, runs.get_run)),
    route(V2 + "/pipelineruns/{run_id}/cancel", "v2-cancel", POST=(OPERATOR, runs.cancel)),
    route(
        V2 + "/pipelineruns/{run_id}/queryActivityruns",
        "v2-activity-runs",
        POST=(READER, runs.query_activity_runs),
    ),
    route(V2 + "/queryPipelineRuns", "v2-runs", POST=(READER, runs.query_runs)),
    route(V2 + "/queryTriggerRuns", "v2-trigger-runs", POST=(READER, triggers.query_runs)),
    route(V2 + "/querytriggers", "v2-triggers", POST=(READER, triggers.query_triggers)),
    route(V2_TRIGGER + "/{verb:start|stop}", "v2-switch", POST=(OPERATOR, triggers.start_or_stop)),
    route(
        V2_TRIGGER + "/{verb:subscribeToEvents|unsubscribeFromEvents|getEventSubscriptionStatus}",
        "v2-subscription",
        POST=(READER, triggers.subscription),
    ),
    route(
        V2_TRIGGER + "/triggerRuns/{run_id}/{verb:rerun|cancel}",
        "v2-trigger-run",
        POST=(OPERATOR, triggers.rerun_or_cancel),
    ),
]

_unknown = dict.fromkeys(("GET", "PUT", "PATCH", "POST", "DELETE"), (Open.SIGNED_IN, unknown))

urlpatterns = [
    *either_version,
    *version_1,
    *version_2,
    route("subscriptions/{rest:.*}", "api-unknown", **_unknown),
    route("callbacks/{token}", "callback", POST=(Open.ANYONE, callbacks.receive)),
    route("events/{name}", "events", POST=(Open.ANYONE, events.receive)),
    route("events/{name}/{topic}", "topic-events", POST=(Open.ANYONE, events.receive)),
    *tokens,
]
