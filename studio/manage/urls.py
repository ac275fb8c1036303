from django.urls import path

from studio.manage import connections, views

urlpatterns = [
    path("", connections.linked_services, name="manage"),
    path("linked-services/<name>/test/", connections.test, name="test-saved-connection"),
    path("versions/", views.versions, name="versions"),
    path("settings/", views.factory_settings, name="factory-settings"),
]
