from django.urls import path

from studio.monitoring import runs, slices

urlpatterns = [
    path("", runs.run_list, name="runs"),
    path("runs/<uuid:run_id>/", runs.run_page, name="run"),
    path("runs/<uuid:run_id>/cancel/", runs.cancel, name="cancel"),
    path("slices/", slices.dataset_list, name="slices"),
    path("slices/<name>/", slices.dataset_page, name="dataset-slices"),
    path("slices/<name>/<start>/", slices.slice_page, name="slice"),
    path("slices/<name>/<start>/rerun/", slices.rerun, name="rerun-slice"),
]
