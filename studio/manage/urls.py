from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.manage import connections, environment, history, readiness, transfer, views, workers

urlpatterns = [
    path("", allow(GET=(Role.READER, connections.linked_services)), name="manage"),
    path(
        "linked-services/<name>/test/",
        allow(POST=(Role.OPERATOR, connections.test)),
        name="test-saved-connection",
    ),
    path("readiness/", allow(GET=(Role.OPERATOR, readiness.page)), name="readiness"),
    path(
        "readiness/fixtures/",
        allow(POST=(Role.CONTRIBUTOR, readiness.make_fixtures)),
        name="make-fixtures",
    ),
    path("transfer/", allow(GET=(Role.READER, transfer.page)), name="transfer"),
    path("transfer/import/", allow(POST=(Role.CONTRIBUTOR, transfer.upload)), name="import"),
    path("transfer/export/", allow(GET=(Role.READER, transfer.download)), name="export"),
    path(
        "environment/",
        allow(GET=(Role.OWNER, environment.page), POST=(Role.OWNER, environment.page)),
        name="environment",
    ),
    path("workers/", allow(GET=(Role.READER, workers.page)), name="workers"),
    path("versions/", allow(GET=(Role.READER, history.versions)), name="versions"),
    path("versions/<int:number>/", allow(GET=(Role.READER, history.version)), name="version"),
    path(
        "versions/<int:number>/restore/",
        allow(
            GET=(Role.CONTRIBUTOR, history.review_restoring),
            POST=(Role.CONTRIBUTOR, history.restore_version),
        ),
        name="restore",
    ),
    path(
        "settings/",
        allow(
            GET=(Role.READER, views.factory_settings),
            POST=(Role.CONTRIBUTOR, views.factory_settings),
        ),
        name="factory-settings",
    ),
]
