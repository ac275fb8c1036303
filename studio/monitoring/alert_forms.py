"""The form of an alert rule."""

import re
from typing import Any

from django import forms

from factories.definitions.connection_strings import MASK
from factories.definitions.resources import Kind
from factories.versions import published_definitions
from runner.monitoring.alerts.mail_server import PLAIN_ADDRESS
from runner.monitoring.alerts.rules import SETTINGS
from runner.monitoring.models import AlertRule, Channel
from runner.outbound.urls import Url

MOST_RECIPIENTS = 50
MOST_MINUTES = 365 * 24 * 60

_FORMATS = [("", "None"), *(each for each in Channel.choices if each[0] != Channel.MAIL)]


class RuleForm(forms.Form):
    name = forms.CharField(max_length=100)
    is_enabled = forms.BooleanField(required=False)
    scope = forms.ChoiceField(choices=[("all", "all"), ("some", "some")])
    pipelines = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    on_failure = forms.BooleanField(required=False)
    on_zero_rows = forms.BooleanField(required=False)
    on_long = forms.BooleanField(required=False)
    long_minutes = forms.IntegerField(required=False, min_value=1, max_value=MOST_MINUTES)
    on_late = forms.BooleanField(required=False)
    late_minutes = forms.IntegerField(required=False, min_value=1, max_value=MOST_MINUTES)

    recipients = forms.CharField(required=False, widget=forms.Textarea(attrs={"rows": 1}))
    webhook_format = forms.ChoiceField(choices=_FORMATS, required=False)
    # It is never sent back to the browser, not even beside an error.
    webhook = forms.CharField(
        required=False,
        max_length=4000,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )

    def __init__(self, rule: AlertRule, posted: Any = None) -> None:
        initial = {name: getattr(rule, name) for name in SETTINGS} | {
            "scope": "some" if rule.pipelines else "all",
            "on_long": bool(rule.long_minutes),
            "long_minutes": rule.long_minutes or 60,
            "on_late": bool(rule.late_minutes),
            "late_minutes": rule.late_minutes or 15,
            "recipients": ", ".join(rule.recipients),
        }
        super().__init__(posted, initial=initial)
        self.rule = rule
        published = [r.name for r in published_definitions(rule.factory).of_kind(Kind.PIPELINE)]
        choices = {name: f"{name} (not published)" for name in rule.pipelines}
        choices |= {name: name for name in published}
        self.fields["pipelines"].choices = sorted(choices.items())  # type: ignore[attr-defined]
        if rule.webhook_origin:
            self.fields["webhook"].widget.attrs["placeholder"] = f"{rule.webhook_origin}/{MASK}"

    def clean_recipients(self) -> list[str]:
        # A list that is pasted from a mail program has `Name <address>; Name <address>`.
        text = re.sub(
            r'(?:"[^"]*"\s*|[^,;<>@\n]*)<([^<>]*)>',
            r" \1 ",
            self.cleaned_data["recipients"][:20_000],
        )
        addresses = list(dict.fromkeys(filter(None, re.split(r"[\s,;]+", text))))
        if len(addresses) > MOST_RECIPIENTS:
            raise forms.ValidationError(f"A rule has at most {MOST_RECIPIENTS} addresses.")
        for address in addresses:
            if not PLAIN_ADDRESS.fullmatch(address):
                raise forms.ValidationError(f"'{address}' is not an e-mail address.")
        return addresses

    def clean_webhook(self) -> Url | None:
        text = self.cleaned_data["webhook"]
        if not text or text == f"{self.rule.webhook_origin}/{MASK}":
            return None
        try:
            url = Url.parse(text)
        except ValueError as error:
            raise forms.ValidationError(str(error).split(" Use Basic")[0]) from None
        if MASK in text or len(url.origin) > 300:
            raise forms.ValidationError("Paste the whole URL, as its service gave it.")
        return url

    def clean(self) -> None:
        data = self.cleaned_data
        for kind in ("long", "late"):
            field = f"{kind}_minutes"
            if not data[f"on_{kind}"]:
                data[field] = None
            elif field in data and not data[field]:
                self.add_error(field, "Say after how many minutes.")
        if not any(data[f"on_{kind}"] for kind in ("failure", "zero_rows", "long", "late")):
            self.add_error("on_failure", "Choose at least one thing to alert on.")
        if data.get("scope") == "all":
            data["pipelines"] = []
        elif data.get("pipelines") == []:
            self.add_error("pipelines", "Choose at least one pipeline.")
        self._check_destinations(data)
        if data.get("webhook") and self.errors:
            self.add_error("webhook", "Paste the URL again: a secret is never sent back to a page.")

    def _check_destinations(self, data: dict[str, Any]) -> None:
        if not {"recipients", "webhook", "webhook_format"} <= data.keys():
            return
        if data["webhook"] and not data["webhook_format"]:
            self.add_error("webhook_format", "Choose what is at this URL.")
        elif data["webhook_format"] and not (data["webhook"] or self.rule.sealed_webhook):
            self.add_error("webhook", "Paste the webhook's URL.")
        elif not (data["recipients"] or data["webhook_format"]):
            self.add_error("recipients", "Give an e-mail address, a webhook, or both.")

    def filled_rule(self) -> AlertRule:
        for name in self.cleaned_data.keys() & SETTINGS:
            setattr(self.rule, name, self.cleaned_data[name])
        return self.rule
