from django.contrib.auth.views import LoginView, LogoutView
from django.urls import URLPattern, path

from studio.access import control, oidc, views
from studio.access.roles import Role
from studio.access.rules import Open, allow

_sign_in = (Open.ANYONE, LoginView.as_view(template_name="access/sign_in.html"))
_link = (Open.ANYONE, views.sign_in_by_link)
_account = (Open.SIGNED_IN, views.account)

urlpatterns = [
    path("sign-in/", allow(GET=_sign_in, POST=_sign_in), name="sign-in"),
    path(
        "sign-in/<int:user_id>/<token>",
        allow(GET=_link, POST=_link),
        name="sign-in-link",
    ),
    path("sign-in/oidc/", allow(GET=(Open.ANYONE, oidc.begin)), name="oidc"),
    path("sign-in/oidc/return/", allow(GET=(Open.ANYONE, oidc.finish)), name="oidc-return"),
    path("sign-out/", allow(POST=(Open.ANYONE, LogoutView.as_view())), name="sign-out"),
    path("account/", allow(GET=_account, POST=_account), name="account"),
]

# These are served both for one factory and for all.
control_patterns: list[URLPattern] = [
    path(
        "access/",
        allow(GET=(Role.OWNER, control.overview), POST=(Role.OWNER, control.change)),
        name="access",
    ),
    path("audit/", allow(GET=(Role.OWNER, control.audit_log)), name="audit"),
]
