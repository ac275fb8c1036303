"""How long the whole server keeps its history."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.environments.stored import current_environment
from runner.monitoring.retention import (
    MOST_DAYS,
    cutoff_for,
    expired_by,
    retention_days,
    set_retention,
)
from studio.access.audit import audit
from studio.wording import counted


class RetentionForm(forms.Form):
    days = forms.IntegerField(label="Days to keep", min_value=1, max_value=MOST_DAYS)


def retention(request: HttpRequest) -> HttpResponse:
    """A number is first only reviewed. The page that shows its cost has the button that saves."""
    environment = current_environment()
    if "forever" in request.POST:
        return _save(request, environment, None)
    given = request.POST if request.method == "POST" else request.GET or None
    current = retention_days(environment)
    form = RetentionForm(given, initial={"days": current})
    context = {"form": form, "current": current}
    if form.is_valid():
        days = form.cleaned_data["days"]
        if request.method == "POST":
            return _save(request, environment, days)
        review = {"days": days, "cutoff": cutoff_for(days), "lost": expired_by(environment, days)}
        return render(request, "manage/retention.html", {**context, "review": review})
    return render(request, "manage/retention.html", context)


def _save(request: HttpRequest, environment: str, days: int | None) -> HttpResponse:
    set_retention(environment, days)
    span = counted(days, "day") if days else "ever"
    audit(request, None, "set history to be kept for", f"{span}, in the environment {environment}")
    messages.success(request, f"History is now kept for {span}.")
    return redirect("retention")
