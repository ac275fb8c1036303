from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.manage import connections, views

urlpatterns = [
    path("", allow(GET=(Role.READER, connections.linked_services)), name="manage"),
    path(
        "linked-services/<name>/test/",
        allow(POST=(Role.OPERATOR, connections.test)),
        name="test-saved-connection",
    ),
    path("versions/", allow(GET=(Role.READER, views.versions)), name="versions"),
    path(
        "settings/",
        allow(
            GET=(Role.READER, views.factory_settings),
            POST=(Role.CONTRIBUTOR, views.factory_settings),
        ),
        name="factory-settings",
    ),
]
