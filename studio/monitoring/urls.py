from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.monitoring import alerts, controls, dashboard, pipelines, reruns, runs, slices

_edit_rule = (Role.CONTRIBUTOR, alerts.edit)

urlpatterns = [
    path("", allow(GET=(Role.READER, dashboard.dashboard)), name="dashboard"),
    path("alerts/", allow(GET=(Role.READER, alerts.overview)), name="alerts"),
    path("alerts/new/", allow(GET=_edit_rule, POST=_edit_rule), name="new-alert-rule"),
    path("alerts/<int:rule_id>/", allow(GET=_edit_rule, POST=_edit_rule), name="alert-rule"),
    path(
        "alerts/<int:rule_id>/delete/",
        allow(POST=(Role.CONTRIBUTOR, alerts.delete)),
        name="delete-alert-rule",
    ),
    path(
        "alerts/<int:rule_id>/test/",
        allow(POST=(Role.OPERATOR, alerts.test)),
        name="test-alert-rule",
    ),
    path("runs/", allow(GET=(Role.READER, runs.run_list)), name="runs"),
    path("runs/<uuid:run_id>/", allow(GET=(Role.READER, runs.run_page)), name="run"),
    path("runs/<uuid:run_id>/cancel/", allow(POST=(Role.OPERATOR, runs.cancel)), name="cancel"),
    path(
        "runs/<uuid:run_id>/rerun/",
        allow(GET=(Role.OPERATOR, reruns.rerun), POST=(Role.OPERATOR, reruns.rerun)),
        name="rerun",
    ),
    path(
        "runs/<uuid:run_id>/<uuid:attempt_id>/",
        allow(GET=(Role.READER, runs.attempt_documents)),
        name="attempt",
    ),
    path(
        "pipelines/<name>/",
        allow(GET=(Role.READER, pipelines.pipeline_page)),
        name="pipeline-runs",
    ),
    path(
        "pipelines/<name>/run/",
        allow(GET=(Role.OPERATOR, controls.run_now), POST=(Role.OPERATOR, controls.run_now)),
        name="run-now",
    ),
    path(
        "pipelines/<name>/pause/",
        allow(POST=(Role.OPERATOR, controls.pause_or_resume)),
        name="pause",
    ),
    path("slices/", allow(GET=(Role.READER, slices.dataset_list)), name="slices"),
    path("slices/<name>/", allow(GET=(Role.READER, slices.dataset_page)), name="dataset-slices"),
    path("slices/<name>/<start>/", allow(GET=(Role.READER, slices.slice_page)), name="slice"),
    path(
        "slices/<name>/<start>/rerun/",
        allow(POST=(Role.OPERATOR, slices.rerun)),
        name="rerun-slice",
    ),
]
