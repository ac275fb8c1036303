from django.urls import path

from studio.access.roles import Role
from studio.access.rules import allow
from studio.git import setup, views

_ACTIONS = {
    "create": views.create,
    "remove": views.remove,
    "commit": views.commit,
    "revert": views.revert,
    "bring": views.bring,
    "fetch": views.fetch,
    "pull": views.pull,
    "push": views.push,
    "update": views.update,
    "deliver": views.deliver,
}

urlpatterns = [
    path("git/", allow(GET=(Role.READER, views.page)), name="git"),
    path("git/switch/", allow(POST=(Role.READER, views.switch)), name="git-switch"),
    *(
        path(f"git/{name}/", allow(POST=(Role.CONTRIBUTOR, view)), name=f"git-{name}")
        for name, view in _ACTIONS.items()
    ),
    path(
        "manage/git/",
        allow(GET=(Role.OWNER, setup.setup), POST=(Role.OWNER, setup.setup)),
        name="git-setup",
    ),
    path(
        "manage/git/disconnect/", allow(POST=(Role.OWNER, setup.disconnect)), name="git-disconnect"
    ),
]
