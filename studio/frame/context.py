"""What the frame shows on every page."""

from django.conf import settings
from django.http import HttpRequest


def mode(request: HttpRequest) -> dict[str, bool]:
    return {"is_local": settings.HEADRACE_LOCAL}
