"""What changes when a proxy stands in front of the server."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def absolute_url(request: HttpRequest, path: str) -> str:
    public: str = request.META.get("ORIGIN_OF_LINKS") or settings.HEADRACE_PUBLIC_URL
    return (public or f"{request.scheme}://{request.get_host()}") + path


def callback_origin(request: HttpRequest) -> str:
    """A pipeline that calls its own factory has links in Azure's name, but not its callbacks."""
    inherited: str | None = request.META.get("ORIGIN_OF_CALLBACKS")
    return absolute_url(request, "") if inherited is None else inherited


def client_address(request: HttpRequest) -> str | None:
    """Anyone can send X-Forwarded-For, so only what our own proxies added to it is believed."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    found = None
    for hop in [request.META.get("REMOTE_ADDR", ""), *reversed(forwarded)]:
        try:
            found = ip_address(hop.strip())
        except ValueError:
            break
        if not any(found in network for network in settings.HEADRACE_TRUSTED_PROXIES):
            break
    return str(found) if found else None
