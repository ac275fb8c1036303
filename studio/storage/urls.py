from django.urls import path

from studio.storage import views

urlpatterns = [
    path("", views.overview, name="storage"),
    path("<name>/", views.browse, name="browse"),
]
