from django.urls import path

from studio.authoring import actions, views

urlpatterns = [
    path("", views.overview, name="author"),
    path("marks/", views.marks, name="marks"),
    path("save/", actions.save, name="save"),
    path("delete/", actions.delete, name="delete"),
    path("discard/", actions.discard, name="discard"),
    path("validate/", actions.validate, name="validate"),
    path("test-connection/", actions.test_connection, name="test-connection"),
    path("debug/", actions.debug, name="debug"),
    path("review/", actions.review, name="review"),
    path("publish/", actions.publish_draft, name="publish"),
    path("new/<kind>/<type_name>/", views.new, name="new"),
    path("<kind>/<name>/", views.edit, name="edit"),
]
