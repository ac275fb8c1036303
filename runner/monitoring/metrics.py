"""What Prometheus is told. Each scrape reads the database, so any server can answer."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.db.models import Count
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from factories.definitions.resources import Kind
from factories.models import Factory
from factories.versions import published_definitions
from runner.engine.decide import UNFINISHED, Status
from runner.monitoring.figures import unfinished_runs
from runner.monitoring.health import health_of
from runner.monitoring.models import Delivery, Fate, Total
from runner.monitoring.tallies import FAILED_TO_START
from runner.scheduling.outlook import late

LATE_AFTER = timedelta(minutes=5)

_ENDINGS = (Status.SUCCEEDED, Status.FAILED, Status.CANCELLED)

Samples = Iterable[tuple[tuple[str, ...], float]]


class FactoryCollector(Collector):
    def __init__(self, factories: Iterable[Factory], environment: str) -> None:
        self._factories = {factory.pk: factory for factory in factories}
        self._environment = environment

    def collect(self) -> Iterator[Metric]:
        if self._factories:
            yield from self._of_ended_runs()
            yield from self._of_the_present()
            yield from self._of_health()

    def _of_ended_runs(self) -> Iterator[Metric]:
        runs, seconds, rows, firings, last = (Counter[tuple[str, ...]]() for _ in range(5))
        # A series that first appears at 1 shows no increase, so a first failure would be missed.
        for factory in self._factories.values():
            for pipeline in published_definitions(factory).of_kind(Kind.PIPELINE):
                runs.update({(factory.name, pipeline.name, status): 0 for status in _ENDINGS})
        totals = Total.objects.filter(factory__in=self._factories, environment=self._environment)
        for total in totals.defer("last_message"):
            whose = (self._factories[total.factory_id].name, total.name)
            if total.kind == Kind.TRIGGER:
                status = Status.FAILED if total.status == FAILED_TO_START else total.status
                firings[*whose, status] += total.runs
                continue
            key = (*whose, total.status)
            runs[key] += total.runs
            seconds.update({key: total.seconds})
            rows[whose] += total.rows
            if total.last_ended_at:
                last[key] = max(last[key], int(total.last_ended_at.timestamp()))
        labels = "factory pipeline status"
        yield _counter("pipeline_runs", "Runs that have ended.", labels, runs.items())
        yield _counter("pipeline_run_seconds", "Their durations.", labels, seconds.items())
        yield _counter("rows_copied", "By runs that have ended.", "factory pipeline", rows.items())
        yield _gauge(
            "pipeline_last_run_timestamp_seconds", "When the last ended.", labels, last.items()
        )
        yield _counter(
            "trigger_runs", "Those that have ended.", "factory trigger status", firings.items()
        )

    def _of_the_present(self) -> Iterator[Metric]:
        factories, environment = self._factories.values(), self._environment
        active = {factory.name: unfinished_runs(factory, environment) for factory in factories}
        yield _gauge(
            "pipeline_runs_unfinished",
            "Runs that have not ended.",
            "factory status",
            (
                ((name, each), counts[each])
                for name, counts in active.items()
                for each in UNFINISHED
            ),
        )
        overdue = Counter[tuple[str, ...]]()
        for factory in factories:
            for each in late(factory, environment, LATE_AFTER):
                overdue[factory.name, each.resource.kind, each.resource.name] += each.count
        yield _gauge(
            "late",
            "Slices, windows and times that have been due for five minutes and have not begun.",
            "factory kind name",
            overdue.items(),
        )
        retried = Delivery.objects.filter(
            environment=environment, fate=Fate.PENDING, due_at__isnull=False
        )
        unsent = dict(retried.values_list("factory").annotate(Count("pk")))
        yield _gauge(
            "alert_messages_pending",
            "Messages that wait to be sent, or to be tried again.",
            "factory",
            (((factory.name,), unsent.get(factory.pk, 0)) for factory in factories),
        )

    def _of_health(self) -> Iterator[Metric]:
        health = health_of(self._environment)
        parts = (((part,), is_up) for part, is_up in health.parts.items())
        yield _gauge("up", "1 if that part is well, as at /health.", "part", parts)
        crews = {("scheduler",): health.schedulers, ("worker",): health.workers}
        alive = ((duty, len(crew.alive)) for duty, crew in crews.items())
        yield _gauge("processes", "Those that have reported in the last minute.", "duty", alive)
        yield _gauge("worker_threads", "Of the live workers.", "", [((), health.workers.threads)])
        queues = {(each.name,): health.queue_of(pk) for pk, each in self._factories.items()}
        waiting = ((key, queue.waiting) for key, queue in queues.items())
        yield _gauge("queue_waiting", "Activities that wait for a worker.", "factory", waiting)
        running = ((key, queue.running) for key, queue in queues.items())
        yield _gauge("queue_running", "Activities that a worker has.", "factory", running)
        ages = ((key, queue.oldest_wait.total_seconds()) for key, queue in queues.items())
        yield _gauge("queue_oldest_seconds", "How long the oldest has waited.", "factory", ages)


def _counter(name: str, meaning: str, labels: str, samples: Samples) -> Metric:
    return _filled(CounterMetricFamily(f"headrace_{name}", meaning, labels=labels.split()), samples)


def _gauge(name: str, meaning: str, labels: str, samples: Samples) -> Metric:
    return _filled(GaugeMetricFamily(f"headrace_{name}", meaning, labels=labels.split()), samples)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, samples: Samples) -> Metric:
    for labels, value in sorted(samples):
        family.add_metric([str(label) for label in labels], value)
    return family
