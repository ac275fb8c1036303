from django.urls import URLPattern, URLResolver, include, path

from studio.frame import views

in_a_factory: list[URLPattern | URLResolver] = [
    path("", views.home, name="home"),
    path("author/", include("studio.authoring.urls")),
    path("monitor/", include("studio.monitoring.urls")),
    path("storage/", include("studio.storage.urls")),
    path("manage/", include("studio.manage.urls")),
]

urlpatterns = [
    path("", views.start, name="start"),
    path("", include("studio.access.urls")),
    path("factories/", views.factories, name="factories"),
    path("factories/<slug:factory_name>/", include(in_a_factory)),
]
