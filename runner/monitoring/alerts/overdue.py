"""The alerts that the passing of time raises: a run goes on too long, or has not begun.

Each rule remembers the time up to which it has looked. A look takes only what has crossed the
rule's limit since, so nothing is told twice and nothing from before the rule is told at all.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Q

from factories import clock
from factories.definitions.resources import Kind
from factories.models import Factory
from runner.engine.decide import UNFINISHED
from runner.models import PipelineRun
from runner.monitoring import links
from runner.monitoring.alerts.wording import cause, minutes_in_words, run_in_words, when
from runner.monitoring.endings import UNWATCHED
from runner.monitoring.models import Alert, AlertRule, Event
from runner.monitoring.turns import turn
from runner.scheduling.outlook import not_begun

BETWEEN_LOOKS = timedelta(seconds=30)
RULES_IN_A_PASS = 10


def rules_to_look_at(environment: str) -> list[AlertRule]:
    rules = AlertRule.objects.filter(
        Q(long_minutes__isnull=False) | Q(late_minutes__isnull=False),
        environment=environment,
        is_enabled=True,
        factory__in=Factory.objects.served(),
        watched_until__lte=clock.now() - BETWEEN_LOOKS,
    )
    return list(rules.select_related("factory").order_by("watched_until")[:RULES_IN_A_PASS])


def look_at(rule: AlertRule) -> None:
    now = clock.now()
    alerts = [*_long_runs(rule, now), *_late_starts(rule, now)]
    with turn(rule.environment):
        # Another scheduler may have looked meanwhile, or someone may have changed the rule.
        unchanged = AlertRule.objects.filter(pk=rule.pk, watched_until=rule.watched_until)
        if unchanged.update(watched_until=now):
            Alert.objects.bulk_create(alerts)


def _long_runs(rule: AlertRule, now: datetime) -> Iterator[Alert]:
    if not rule.long_minutes:
        return
    limit = timedelta(minutes=rule.long_minutes)
    crossed = PipelineRun.objects.filter(
        factory=rule.factory_id,
        environment=rule.environment,
        status__in=UNFINISHED,
        started_at__gt=rule.watched_until - limit,
        started_at__lte=now - limit,
    )
    runs = list(crossed.exclude(purpose__in=UNWATCHED))
    parents = PipelineRun.objects.filter(pk__in=crossed.values("parent"), ended_at=None)
    told = {pk for pk, name in parents.values_list("pk", "pipeline_name") if rule.covers(name)}
    for run in runs:
        if rule.covers(run.pipeline_name) and run.parent_id not in told:
            what = run_in_words(run.pipeline_name, run.only_activity, run.window)
            yield Alert(
                rule=rule,
                event=Event.LONG,
                kind=Kind.PIPELINE,
                name=run.pipeline_name,
                title=f"{what} is taking over {minutes_in_words(rule.long_minutes)}",
                detail=f"It began at {when(run.started_at)}, and has not ended.",
                run_id=run.pk,
                path=links.run_path(rule.factory, run.pk),
            )


def _late_starts(rule: AlertRule, now: datetime) -> Iterator[Alert]:
    if not rule.late_minutes:
        return
    limit = timedelta(minutes=rule.late_minutes)
    crossed = not_begun(rule.factory, rule.environment, rule.watched_until - limit, now - limit)
    for each in crossed:
        if rule.covers(*each.pipelines):
            kind, name = each.resource.kind, each.resource.name
            yield Alert(
                rule=rule,
                event=Event.LATE,
                kind=kind,
                name=name,
                count=each.count,
                title=f"The {kind} {name} is over {minutes_in_words(rule.late_minutes)} late",
                detail=cause(f"It was due at {when(each.due)}, and has not begun. {each.reason}"),
                path=links.expected_path(rule.factory, each),
            )
