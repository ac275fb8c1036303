from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.storage import views

urlpatterns = [
    path("", allow(GET=(Role.OPERATOR, views.overview)), name="storage"),
    path("<name>/", allow(GET=(Role.OPERATOR, views.browse)), name="browse"),
]
