"""The address that events are posted to, and the keys that let them in."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from factories.database import writing
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.models import EventKey
from runner.scheduling.triggers.events import new_key
from studio.access.audit import audit
from studio.access.proxies import absolute_url


def event_keys(request: HttpRequest, factory: Factory) -> HttpResponse:
    keys = EventKey.objects.filter(factory=factory, environment=current_environment())
    key = None
    if (number := request.POST.get("revoke", "")).isdecimal():
        with writing():
            get_object_or_404(keys, pk=number[:18]).delete()
        audit(request, factory, "revoked", f"event key {number}")
        return redirect("event-keys", factory.name)
    if request.method == "POST":
        key = new_key(factory, current_environment())
        audit(request, factory, "made", f"event key {keys.latest('pk').pk}")
    context = {
        "factory": factory,
        "keys": keys.order_by("pk"),
        "new_key": key,
        "address": absolute_url(request, f"/events/{factory.name}"),
    }
    response = render(request, "monitoring/event_keys.html", context)
    response["Cache-Control"] = "no-store"
    return response
