"""A factory's settings."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.database import writing
from factories.environments.stored import current_environment
from factories.models import CULTURE, Factory
from runner.monitoring.retention import retention_days
from studio.access.audit import audit


class SettingsForm(forms.Form):
    culture = forms.RegexField(
        CULTURE,
        max_length=32,
        required=False,
        help_text="How text such as 03/04/2024 or 1,234 is read where a mapping does not say, "
        "such as en-GB or de-DE. With none, a copy fails on such text rather than guess.",
        error_messages={"invalid": "Write a culture's name, such as en-GB or de-DE."},
    )


def factory_settings(request: HttpRequest, factory: Factory) -> HttpResponse:
    # A folder's settings are in its headrace.toml.
    posted = request.POST if request.method == "POST" and not factory.folder else None
    form = SettingsForm(posted, initial={"culture": factory.culture}, label_suffix="")
    if form.is_valid():
        with writing():
            Factory.objects.filter(pk=factory.pk).update(**form.cleaned_data)
        audit(request, factory, "set the culture to", form.cleaned_data["culture"] or "none")
        messages.success(request, "The settings are saved.")
        return redirect("factory-settings", factory.name)
    context = {
        "factory": factory,
        "form": form,
        "database": connection.display_name,
        "has_broker": bool(settings.HEADRACE_BROKER_URL),
        "threads": settings.HEADRACE_WORKER_THREADS,
        "retention_days": retention_days(current_environment()),
        "file_roots": settings.HEADRACE_FILE_ROOTS,
    }
    return render(request, "manage/settings.html", context)
