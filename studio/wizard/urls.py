from django.urls import path

from studio.access.roles import Role
from studio.access.rules import Route, View, allow
from studio.wizard import views


def _form(view: View) -> Route:
    return allow(GET=(Role.CONTRIBUTOR, view), POST=(Role.CONTRIBUTOR, view))


urlpatterns = [
    path("copy-data/", _form(views.copy_data), name="copy-data"),
    path("templates/", allow(GET=(Role.CONTRIBUTOR, views.gallery)), name="gallery"),
    path("templates/<key>/", _form(views.use_template), name="use-template"),
]
