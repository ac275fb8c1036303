from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.monitoring import (
    alerts,
    bulk,
    controls,
    dashboard,
    event_keys,
    lineage,
    periods,
    pipelines,
    reruns,
    run_list,
    runs,
    slices,
    timelines,
    trigger_runs,
    triggers,
)

_edit_rule = (Role.CONTRIBUTOR, alerts.edit)
_change_range = (Role.OPERATOR, timelines.change_range)
_period = (Role.CONTRIBUTOR, periods.active_period)
_event_keys = (Role.CONTRIBUTOR, event_keys.event_keys)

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
    path("runs/", allow(GET=(Role.READER, run_list.run_list)), name="runs"),
    path("runs/export/", allow(GET=(Role.READER, run_list.export)), name="export-runs"),
    path("runs/chosen/", allow(POST=(Role.OPERATOR, bulk.act_on_runs)), name="bulk-runs"),
    path("lineage/", allow(GET=(Role.READER, lineage.lineage_page)), name="lineage"),
    path("runs/<uuid:run_id>/card/", allow(GET=(Role.READER, runs.run_card)), name="run-card"),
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
    path("slices/<name>/<start>/", allow(GET=(Role.READER, timelines.slice_page)), name="slice"),
    path("ranges/<name>/", allow(GET=_change_range, POST=_change_range), name="change-range"),
    path("pipelines/<name>/period/", allow(GET=_period, POST=_period), name="active-period"),
    path("triggers/", allow(GET=(Role.READER, triggers.trigger_list)), name="triggers"),
    path("triggers/<name>/", allow(GET=(Role.READER, triggers.trigger_page)), name="trigger"),
    path(
        "triggers/<name>/now/",
        allow(POST=(Role.OPERATOR, triggers.trigger_now)),
        name="fire-trigger",
    ),
    path("triggers/<name>/<start>/", allow(GET=(Role.READER, timelines.slice_page)), name="window"),
    path("switch-triggers/", allow(POST=(Role.OPERATOR, triggers.switch)), name="switch-triggers"),
    path("events/", allow(GET=_event_keys, POST=_event_keys), name="event-keys"),
    path(
        "trigger-runs/",
        allow(GET=(Role.READER, trigger_runs.trigger_run_list)),
        name="trigger-runs",
    ),
    path(
        "trigger-runs/<uuid:run_id>/",
        allow(GET=(Role.READER, trigger_runs.trigger_run_page)),
        name="trigger-run",
    ),
    path(
        "trigger-runs/<uuid:run_id>/act/",
        allow(POST=(Role.OPERATOR, trigger_runs.rerun_or_cancel)),
        name="act-on-trigger-run",
    ),
]
