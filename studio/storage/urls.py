from django.urls import path

from studio.access.roles import Role
from studio.access.rules import Route, allow
from studio.storage import changes, queries, views

# Operators may see data. Changing it, and any SQL at all, is for those who could write a pipeline
# that does the same.
LOOK, CHANGE = Role.OPERATOR, Role.CONTRIBUTOR

urlpatterns = [
    path("", allow(GET=(LOOK, views.overview)), name="storage"),
    path("<name>/", allow(GET=(LOOK, views.browse)), name="browse"),
    path("<name>/download/", allow(GET=(LOOK, views.download)), name="download"),
    path(
        "<name>/upload/",
        Route(
            {"GET": (CHANGE, changes.is_taken), "PUT": (CHANGE, changes.upload)}, streams_puts=True
        ),
        name="upload",
    ),
    path("<name>/folder/", allow(POST=(CHANGE, changes.create_folder)), name="create-folder"),
    path("<name>/delete/", allow(POST=(CHANGE, changes.delete)), name="delete-file"),
    path(
        "<name>/edit/",
        allow(GET=(CHANGE, changes.edit), POST=(CHANGE, changes.edit)),
        name="edit-file",
    ),
    path(
        "<name>/query/",
        allow(GET=(CHANGE, queries.query), POST=(CHANGE, queries.query)),
        name="query",
    ),
]
