from django.urls import URLPattern, URLResolver, include, path

from studio.access.roles import Role
from studio.access.rules import Open, allow
from studio.access.urls import control_patterns
from studio.api import deployments
from studio.api.routing import route
from studio.frame import views
from studio.manage.retention import retention
from studio.monitoring import probes

in_a_factory: list[URLPattern | URLResolver] = [
    path("", allow(GET=(Role.READER, views.home)), name="home"),
    path("author/", include("studio.authoring.urls")),
    path("", include("studio.wizard.urls")),
    path("", include("studio.git.urls")),
    path("monitor/", include("studio.monitoring.urls")),
    path("storage/", include("studio.storage.urls")),
    path("manage/", include("studio.manage.urls")),
    path("manage/", include(control_patterns)),
]

urlpatterns = [
    path("", allow(GET=(Open.SIGNED_IN, views.start)), name="start"),
    path("", include("studio.access.urls")),
    path("", include(control_patterns)),
    path(
        "factories/",
        allow(GET=(Open.SIGNED_IN, views.factories), POST=(Role.CONTRIBUTOR, views.factories)),
        name="factories",
    ),
    path("factories/<slug:factory_name>/", include(in_a_factory)),
    path(
        "retention/",
        allow(GET=(Role.OWNER, retention), POST=(Role.OWNER, retention)),
        name="retention",
    ),
    route("health", "health", GET=(Open.ANYONE, probes.health)),
    route(
        f"health/{{part:{'|'.join(probes.PARTS)}}}", "health-of", GET=(Open.ANYONE, probes.health)
    ),
    route("metrics", "metrics", GET=(Open.SIGNED_IN, probes.metrics)),
    route("deployments/{factory_name}", "deploy", True, PUT=(Role.CONTRIBUTOR, deployments.deploy)),
    path("", include("studio.api.urls")),
]
