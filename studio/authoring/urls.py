from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.authoring import actions, arranging, conflicts, desk, finding, plan, views
from studio.authoring.canvas import debug_keeping, debug_views
from studio.authoring.data import views as data
from studio.authoring.expressions import views as builder
from studio.authoring.flows.preview import preview_step

urlpatterns = [
    path("", allow(GET=(Role.READER, views.overview)), name="author"),
    # It stores nothing, and readers need it to look around.
    path("edit/", allow(POST=(Role.READER, desk.edit)), name="apply-edit"),
    path("marks/", allow(POST=(Role.CONTRIBUTOR, views.marks)), name="marks"),
    path("keys/", allow(POST=(Role.CONTRIBUTOR, views.keys)), name="json-keys"),
    path("compare/", allow(POST=(Role.CONTRIBUTOR, conflicts.compare)), name="compare"),
    path("expression/", allow(POST=(Role.CONTRIBUTOR, builder.builder)), name="expression"),
    path("value/", allow(POST=(Role.CONTRIBUTOR, builder.value)), name="expression-value"),
    path(
        "completions/",
        allow(POST=(Role.CONTRIBUTOR, builder.completions)),
        name="expression-completions",
    ),
    path("browse-data/", allow(POST=(Role.CONTRIBUTOR, data.browse)), name="browse-data"),
    path("preview-data/", allow(POST=(Role.CONTRIBUTOR, data.preview)), name="preview-data"),
    path("preview-step/", allow(POST=(Role.CONTRIBUTOR, preview_step)), name="preview-step"),
    path(
        "import-schema/", allow(POST=(Role.CONTRIBUTOR, data.import_schema)), name="import-schema"
    ),
    path(
        "import-mapping/",
        allow(POST=(Role.CONTRIBUTOR, data.import_mapping)),
        name="import-mapping",
    ),
    path("save/", allow(POST=(Role.CONTRIBUTOR, actions.save)), name="save"),
    path("delete/", allow(POST=(Role.CONTRIBUTOR, actions.delete)), name="delete"),
    path("discard/", allow(POST=(Role.CONTRIBUTOR, actions.discard)), name="discard"),
    path("keep-mine/", allow(POST=(Role.CONTRIBUTOR, actions.keep_mine)), name="keep-mine"),
    path("validate/", allow(POST=(Role.CONTRIBUTOR, actions.validate)), name="validate"),
    path(
        "test-connection/",
        allow(POST=(Role.CONTRIBUTOR, actions.test_connection)),
        name="test-connection",
    ),
    path("debug/", allow(POST=(Role.CONTRIBUTOR, actions.debug)), name="debug"),
    path("debug/<uuid:run_id>/", allow(GET=(Role.READER, debug_views.pane)), name="debug-pane"),
    path(
        "debug/<uuid:run_id>/breakpoints/",
        allow(POST=(Role.CONTRIBUTOR, debug_views.breakpoints)),
        name="debug-breakpoints",
    ),
    path(
        "debug/<uuid:run_id>/resume/",
        allow(POST=(Role.CONTRIBUTOR, debug_views.resume)),
        name="debug-resume",
    ),
    path(
        "debug/<uuid:run_id>/alone/",
        allow(POST=(Role.CONTRIBUTOR, debug_views.alone)),
        name="debug-alone",
    ),
    path(
        "debug/<uuid:run_id>/pin/",
        allow(POST=(Role.CONTRIBUTOR, debug_keeping.pin)),
        name="debug-pin",
    ),
    path(
        "debug/<uuid:run_id>/test/",
        allow(POST=(Role.CONTRIBUTOR, debug_keeping.save_test)),
        name="debug-test",
    ),
    # These two store nothing.
    path("search/", allow(POST=(Role.READER, finding.hits)), name="search"),
    path("where-used/", allow(POST=(Role.READER, finding.where_used)), name="where-used"),
    path("folders/", allow(POST=(Role.CONTRIBUTOR, finding.folders)), name="folders"),
    path("move/", allow(POST=(Role.CONTRIBUTOR, arranging.move)), name="move"),
    path("clone/", allow(POST=(Role.CONTRIBUTOR, arranging.clone)), name="clone"),
    path("ahead/", allow(POST=(Role.CONTRIBUTOR, plan.validate_ahead)), name="validate-ahead"),
    path("unpublished/", allow(GET=(Role.READER, plan.unpublished)), name="unpublished"),
    path("review/", allow(POST=(Role.CONTRIBUTOR, actions.review)), name="review"),
    path("publish/", allow(POST=(Role.CONTRIBUTOR, actions.publish_draft)), name="publish"),
    path("new/<kind>/<type_name>/", allow(GET=(Role.CONTRIBUTOR, views.new)), name="new"),
    path("<kind>/<name>/", allow(GET=(Role.READER, views.edit)), name="edit"),
]
