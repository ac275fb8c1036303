"""Alert rules, and the history of their messages."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.versions import published_definitions
from runner.monitoring.alerts import rules
from runner.monitoring.alerts.history import UNDELIVERED, deliveries_of
from runner.monitoring.alerts.wording import conditions_of, summary_of
from runner.monitoring.health import workers_of
from runner.monitoring.models import AlertRule
from studio.access.audit import audit
from studio.access.proxies import absolute_url
from studio.monitoring.alert_forms import RuleForm

PAGE_SIZE = 25


def overview(request: HttpRequest, factory: Factory) -> HttpResponse:
    environment = current_environment()
    deliveries = deliveries_of(factory, environment)
    if "undelivered" in request.GET:
        deliveries = deliveries.filter(UNDELIVERED)
    published = {r.name.casefold() for r in published_definitions(factory).of_kind(Kind.PIPELINE)}
    listed = factory.alert_rules.filter(environment=environment).order_by("name", "pk")
    rows = [
        (rule, conditions_of(rule), [n for n in rule.pipelines if n.casefold() not in published])
        for rule in listed.annotate(waiting=Sum("alerts__count"))
    ]
    context = {
        "factory": factory,
        "rules": rows,
        "page": Paginator(deliveries, PAGE_SIZE).get_page(request.GET.get("page")),
        "lacks_mail": not settings.HEADRACE_MAIL and any(rule.recipients for rule, _, _ in rows),
        "lacks_workers": bool(rows) and not workers_of(environment).takes(""),
    }
    return render(request, "monitoring/alerts.html", context)


def edit(request: HttpRequest, factory: Factory, rule_id: int | None = None) -> HttpResponse:
    if rule_id is None:
        rule = AlertRule(factory=factory, environment=current_environment(), on_failure=True)
    else:
        rule = _rule(factory, rule_id)
    form = RuleForm(rule, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        context = {"factory": factory, "form": form, "has_mail": bool(settings.HEADRACE_MAIL)}
        status = 422 if form.is_bound else 200
        return render(request, "monitoring/alert_rule.html", context, status=status)
    rule.server_url = absolute_url(request, "")[:300]
    rules.save_rule(form.filled_rule(), form.cleaned_data["webhook"])
    note = " (a new URL)" if form.cleaned_data["webhook"] else ""
    deed = "created" if rule_id is None else "changed"
    audit(request, factory, f"{deed} the alert rule", summary_of(rule) + note)
    messages.success(request, "The rule is saved.")
    return redirect("alerts", factory.name)


def delete(request: HttpRequest, factory: Factory, rule_id: int) -> HttpResponse:
    rule = _rule(factory, rule_id)
    rules.delete_rule(rule)
    audit(request, factory, "deleted the alert rule", rule)
    return redirect("alerts", factory.name)


def test(request: HttpRequest, factory: Factory, rule_id: int) -> HttpResponse:
    rule = _rule(factory, rule_id)
    if rules.send_test(rule, request.user.get_username()):
        audit(request, factory, "tested the alert rule", rule)
        messages.success(request, "A test is on its way. The history shows how it fares.")
    else:
        messages.error(request, "The last test has not been sent yet.")
    return redirect("alerts", factory.name)


def _rule(factory: Factory, rule_id: int) -> AlertRule:
    return get_object_or_404(factory.alert_rules, environment=current_environment(), pk=rule_id)
