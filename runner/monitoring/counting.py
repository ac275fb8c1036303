"""Taking in what has ended. Its flag, its tallies and its alerts share one transaction, so it
counts once, whatever crashes and however many schedulers there are.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from runner.models import PipelineRun, SliceCheck, TriggerRun
from runner.monitoring import endings, tallies
from runner.monitoring.alerts import outcomes
from runner.monitoring.models import Alert, AlertRule
from runner.monitoring.turns import turn, unless_held

BATCH = 300


def count_endings(environment: str, most: int = BATCH) -> int:
    """One batch. Returns how many it took."""
    # What has ended never changes, so the reading needs no lock.
    runs = endings.ended_runs(environment, most)
    firings = endings.ended_trigger_runs(environment, most)
    checks = list(endings.failed_checks(environment).filter(is_counted=False)[:most])
    if not (runs or firings or checks):
        return 0
    with turn(environment):
        our_runs = _claim(PipelineRun.objects.all(), (run.id for run in runs))
        our_firings = _claim(TriggerRun.objects.all(), (firing.pk for firing, _ in firings))
        our_checks = _claim(SliceCheck.objects.all(), (check.pk for check in checks))
        runs = [run for run in runs if run.id in our_runs and run.purpose not in endings.UNWATCHED]
        firings = [pair for pair in firings if pair[0].pk in our_firings]
        checks = [check for check in checks if check.pk in our_checks]

        tallies.add_runs(environment, runs)
        tallies.add_trigger_runs(environment, firings)
        rules = list(AlertRule.objects.filter(environment=environment, is_enabled=True))
        Alert.objects.bulk_create(outcomes.alerts_about(rules, runs, firings, checks))
    return len(our_runs) + len(our_firings) + len(our_checks)


def _claim(rows: QuerySet[Any], ids: Iterable[object]) -> set[object]:
    flags = unless_held(rows.filter(pk__in=list(ids))).values_list("pk", "is_counted")
    ours = {pk for pk, is_counted in flags if not is_counted}
    rows.filter(pk__in=ours).update(is_counted=True)
    return ours
