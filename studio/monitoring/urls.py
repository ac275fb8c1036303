from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.monitoring import runs, slices

urlpatterns = [
    path("", allow(GET=(Role.READER, runs.run_list)), name="runs"),
    path("runs/<uuid:run_id>/", allow(GET=(Role.READER, runs.run_page)), name="run"),
    path("runs/<uuid:run_id>/cancel/", allow(POST=(Role.OPERATOR, runs.cancel)), name="cancel"),
    path("slices/", allow(GET=(Role.READER, slices.dataset_list)), name="slices"),
    path("slices/<name>/", allow(GET=(Role.READER, slices.dataset_page)), name="dataset-slices"),
    path("slices/<name>/<start>/", allow(GET=(Role.READER, slices.slice_page)), name="slice"),
    path(
        "slices/<name>/<start>/rerun/",
        allow(POST=(Role.OPERATOR, slices.rerun)),
        name="rerun-slice",
    ),
]
