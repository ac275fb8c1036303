"""What the frame shows on every page."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from studio.access.grants import role_of
from studio.access.roles import Role
from studio.frame.requests import signed_in


def frame(request: HttpRequest) -> dict[str, Any]:
    """`may` only hides what would be refused. The access check is in the routes."""
    held = request.META.get("ROLE") or 0
    needs = {"operate": Role.OPERATOR, "author": Role.CONTRIBUTOR, "administer": Role.OWNER}
    return {
        "is_local": settings.HEADRACE_LOCAL,
        "environment_name": settings.HEADRACE_ENV,
        "oidc_label": settings.HEADRACE_OIDC and settings.HEADRACE_OIDC.label,
        "may": {
            **{ability: held >= role for ability, role in needs.items()},
            # It costs a query, so only a template that asks pays for it.
            "own_server": lambda: role_of(signed_in(request), None) is Role.OWNER,
        },
    }
