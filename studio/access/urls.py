from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from studio.access import views

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="access/sign_in.html"), name="sign-in"),
    path("sign-in/<int:user_id>/<token>", views.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", views.account, name="account"),
]
