"""How django-axes answers a name that has failed to sign in too often."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

LOCKED_OUT = "There were too many failed sign-ins. Try again in 15 minutes."


def locked_out(request: HttpRequest, *response_and_credentials: object) -> HttpResponse:
    if "grant_type" in request.POST:
        reply = {"error": "invalid_client", "error_description": LOCKED_OUT}
        response: HttpResponse = JsonResponse(reply, status=429)
    else:
        context = {"title": "Please wait", "explanation": LOCKED_OUT}
        response = render(request, "frame/problem.html", context, status=429)
    response["Retry-After"] = int(settings.AXES_COOLOFF_TIME.total_seconds())
    return response
