"""Phrases that alerts share."""

from datetime import UTC, datetime

from factories.calendars.windows import Window
from runner.copy.messages import plain_message
from runner.monitoring.models import AlertRule

LONGEST_CAUSE = 500


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def minutes_in_words(minutes: int) -> str:
    units = ((1440, "day"), (60, "hour"), (1, "minute"))
    size, unit = next(each for each in units if minutes % each[0] == 0)
    return f"{minutes // size:,} {unit}{'' if minutes == size else 's'}"


def run_in_words(pipeline: str, activity: str, window: Window | None) -> str:
    what = f"{activity} in {pipeline}" if activity else pipeline
    return f"{what} (for {when(window.start)})" if window else what


def cause(message: str) -> str:
    """Both ends of a long one: it starts with the activity, and a nested one ends in the reason."""
    text, half = plain_message(message).strip(), LONGEST_CAUSE // 2
    return text if len(text) <= LONGEST_CAUSE else f"{text[:half]} … {text[-half:]}"


def conditions_of(rule: AlertRule) -> list[str]:
    conditions = [
        rule.on_failure and "failures",
        rule.long_minutes and f"longer than {minutes_in_words(rule.long_minutes)}",
        rule.late_minutes and f"late by {minutes_in_words(rule.late_minutes)}",
        rule.on_zero_rows and "zero rows",
    ]
    return [each for each in conditions if isinstance(each, str)]


def summary_of(rule: AlertRule) -> str:
    """For the audit log. It has no secret."""
    name = rule.name if rule.is_enabled else f"{rule.name} (off)"
    scope = ", ".join(rule.pipelines) or "all pipelines"
    destinations = ", ".join(filter(None, [*rule.recipients, rule.webhook_origin]))
    return f"{name}: {', '.join(conditions_of(rule))}; in {scope}; to {destinations}"
