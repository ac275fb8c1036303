"""A month of history in Django's database. Import it only once Django is set up.

The engine really runs the first slice or window of each pipeline, and the long loop. The other
runs are copies of those rows, since a million real ones would take hours.
"""

import json
import random
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from factories import clock
from factories.definitions.resources import Kind
from factories.definitions.times import format_time
from factories.drafts.personal import PersonalDraft
from factories.environments.environment import LOCAL
from factories.lifecycle import create_factory
from factories.models import Factory
from factories.publishing import publish
from runner.catalog import CATALOG
from runner.engine.nudges import Job, sent_through
from runner.engine.runs import start_pipeline
from runner.engine.timers import fire_due_timers
from runner.engine.worker import do_job
from runner.models import ActivityRun, PipelineRun, Purpose, SliceRange, SliceRun, TriggerRun
from runner.monitoring.alerts.digests import queue_test
from runner.monitoring.alerts.rules import save_rule
from runner.monitoring.counting import count_endings
from runner.monitoring.models import AlertRule, Delivery, Fate
from runner.scheduling.loop import released_schedules
from runner.scheduling.passes import start_due_work
from runner.scheduling.triggers.control import start_trigger
from runner.scheduling.triggers.passes import fire_due_triggers

Json = dict[str, Any]

STEP = timedelta(minutes=15)
MONTH = timedelta(days=29)
SLICED_PIPELINES = 10
TRIGGERED_PIPELINES = 50
ACTIVITIES = 5
FAILING_SHARE = 0.01
MESSAGES = 3000

_EVERY_STEP = {"frequency": "Minute", "interval": 15}
_LAKE = {
    "type": "AzureStorage",
    "typeProperties": {"connectionString": "AccountName=lake;AccountKey=**********"},
}
_CAUSE = "The file 'in/a.csv' has 3 columns in row 2, and 2 in its first row."
_ERROR = {"errorCode": "2200", "message": _CAUSE, "failureType": "UserError", "target": "Load"}


def slices(activity_runs: int) -> Factory:
    """Version 1: each run is one activity. One more pipeline waits for data that never comes."""
    each = activity_runs // SLICED_PIPELINES
    period = {"start": _start_for(each), "end": "2100-01-01T00:00:00Z"}
    documents: dict[tuple[Kind, str], Json] = {(Kind.LINKED_SERVICE, "Lake"): _LAKE}

    def blob(name: str, folder: str, **rest: object) -> None:
        place = {"folderPath": folder, "fileName": "a.csv", "format": {"type": "TextFormat"}}
        documents[Kind.DATASET, name] = {
            "type": "AzureBlob",
            "linkedServiceName": "Lake",
            "typeProperties": place,
            "availability": _EVERY_STEP,
            **rest,
        }

    blob("In", "in", external=True)
    blob("Missing", "missing", external=True)
    for n in range(SLICED_PIPELINES + 1):
        blob(f"Out{n}", f"out/{n}")
        copy = {
            "name": "Load",
            "type": "Copy",
            "inputs": [{"name": "In" if n < SLICED_PIPELINES else "Missing"}],
            "outputs": [{"name": f"Out{n}"}],
            "typeProperties": {"source": {"type": "BlobSource"}, "sink": {"type": "BlobSink"}},
        }
        documents[Kind.PIPELINE, f"P{n}"] = {"activities": [copy], **period}
    factory = _published(1, documents)
    while not SliceRun.objects.exists():
        with _working():
            for schedule in released_schedules(LOCAL):
                start_due_work(schedule)
    _repeat(factory, [(row.run, row, row.dataset_key) for row in SliceRun.objects.all()], each)
    return _with_upkeep(factory)


def triggers(activity_runs: int) -> Factory:
    """Version 2: a tenth are one run's loop, and the rest are tumbling windows' runs."""
    looped = activity_runs // 10
    each = (activity_runs - looped) // (TRIGGERED_PIPELINES * ACTIVITIES)
    documents: dict[tuple[Kind, str], Json] = {(Kind.LINKED_SERVICE, "Lake"): _LAKE}
    for n in range(TRIGGERED_PIPELINES):
        for name, container in (("In", "in"), (f"Out{n}", f"out{n}")):
            place = {
                "type": "AzureBlobStorageLocation",
                "container": container,
                "fileName": "a.csv",
            }
            documents[Kind.DATASET, name] = {
                "type": "DelimitedText",
                "linkedServiceName": _reference("Lake", "LinkedService"),
                "typeProperties": {"location": place},
            }
        sides = {"source": {"type": "DelimitedTextSource"}, "sink": {"type": "DelimitedTextSink"}}
        copy = {
            "name": "Load",
            "type": "Copy",
            "typeProperties": sides,
            "inputs": [_reference("In", "Dataset")],
            "outputs": [_reference(f"Out{n}", "Dataset")],
            "dependsOn": [{"activity": "W0"}],
        }
        waits = [_wait(f"W{place}", 0) for place in range(ACTIVITIES - 1)]
        documents[Kind.PIPELINE, f"P{n}"] = {"activities": [*waits, copy]}
        documents[Kind.TRIGGER, f"T{n}"] = {
            "type": "TumblingWindowTrigger",
            "typeProperties": {**_EVERY_STEP, "startTime": _start_for(each), "maxConcurrency": 1},
            "pipeline": {"pipelineReference": _reference(f"P{n}", "Pipeline")},
        }
    fails_once = _wait("W", f"@div(0, sub(item(), {looped // 2}))")
    loop = {"items": f"@range(0, {looped})", "activities": [fails_once]}
    documents[Kind.PIPELINE, "Loop"] = {
        "activities": [{"name": "Each", "type": "ForEach", "typeProperties": loop}]
    }
    factory = _published(2, documents)
    assert factory.published
    start_pipeline(
        factory.published, "Loop", environment=LOCAL, purpose=Purpose.MANUAL, invoked_by="owner"
    )
    while fire_due_timers(LOCAL):
        pass
    for n in range(TRIGGERED_PIPELINES):
        start_trigger(factory, LOCAL, f"T{n}")
    with _working():
        fire_due_triggers(LOCAL)
    firsts = TriggerRun.objects.filter(status="Succeeded")
    _repeat(factory, [(row.runs.get(), row, row.trigger_key) for row in firsts], each)
    return _with_upkeep(factory)


def _reference(name: str, kind: str) -> Json:
    return {"referenceName": name, "type": f"{kind}Reference"}


def _wait(name: str, seconds: object) -> Json:
    return {"name": name, "type": "Wait", "typeProperties": {"waitTimeInSeconds": seconds}}


def _start_for(windows: int) -> str:
    return format_time(clock.now().replace(minute=0, second=0, microsecond=0) - STEP * windows)


def _published(adf_version: int, documents: dict[tuple[Kind, str], Json]) -> Factory:
    factory = create_factory("bench", adf_version)
    file = factory.files / "local/storage/lake/in/a.csv"
    file.parent.mkdir(parents=True)
    file.write_text("1,a\n2,b\n")
    draft = PersonalDraft(factory, CATALOG, "bench")
    for (kind, name), properties in documents.items():
        draft.save(kind, json.dumps({"name": name, "properties": properties}))
    publish(draft, author="bench", environment=LOCAL)
    factory.refresh_from_db()
    return factory


@contextmanager
def _working() -> Iterator[None]:
    jobs: list[tuple[Job, str]] = []
    with sent_through(lambda *job: jobs.append(job)):
        yield
        while jobs:
            do_job(*jobs.pop(), threading.Event())


class _Copier:
    """It goes around the ORM, which would take most of the time."""

    def __init__(self) -> None:
        self._originals: dict[tuple[type[Model], object], Json] = {}
        self._waiting: defaultdict[str, list[Json]] = defaultdict(list)

    def add(self, row: Model, **changes: object) -> None:
        table, key = row._meta.db_table, (type(row), row.pk)
        if key not in self._originals:
            self._originals[key] = {
                str(field.column): field.get_db_prep_save(getattr(row, field.attname), connection)
                for field in row._meta.concrete_fields
            }
        self._waiting[table].append(self._originals[key] | changes)
        if len(self._waiting[table]) == 20_000:
            self.flush()

    def flush(self) -> None:
        for table, rows in self._waiting.items():
            columns, values = '", "'.join(rows[0]), ", :".join(rows[0])
            insert = f'INSERT INTO {table} ("{columns}") VALUES (:{values})'
            connection.connection.executemany(insert, rows)
        self._waiting.clear()


def _repeat(factory: Factory, firsts: list[tuple[PipelineRun, Any, str]], count: int) -> None:
    """Each first run, its slice or trigger run, and its ledger's key, for `count` windows."""
    chance, copier, began = random.Random(0), _Copier(), clock.now() - MONTH
    # The last always fails, so that pages have the same parts at any size.
    failed = {
        key: [False, *(chance.random() < FAILING_SHARE for _ in range(count - 2)), True]
        for *_, key in firsts
    }
    attempts = {run.pk: list(run.attempts.all()) for run, *_ in firsts}
    origin = firsts[0][1].window.start
    with transaction.atomic():
        for n in range(1, count):
            start, end = _stored(origin + STEP * n), _stored(origin + STEP * (n + 1))
            for run, owner, key in firsts:
                moment = max(began + MONTH * ((n - chance.random()) / count), began)
                took = timedelta(seconds=chance.uniform(2, 9))
                times = {"started_at": _stored(moment), "ended_at": _stored(moment + took)}
                bad = {"status": "Failed"} if failed[key][n] else {}
                own: Json = {"id": (run_id := uuid.uuid4().hex), "group_id": run_id, **times, **bad}
                own["message"] = f"Operation on target Load failed: {_CAUSE}" if bad else ""
                window = {"window_start": start, "window_end": end}
                if isinstance(owner, SliceRun):
                    copier.add(owner, id=None, run_id=run_id, start=start, end=end)
                else:
                    own["trigger_run_id"] = fired = uuid.uuid4().hex
                    occasion = format_time(origin + STEP * n)
                    copier.add(owner, id=fired, occasion=occasion, **window, **times, **bad)
                copier.add(run, **own, **(window if run.window else {}))
                for attempt in attempts[run.pk]:
                    fails = bad and attempt.name == "Load"
                    fault = {**bad, "error": json.dumps(_ERROR)} if fails else {}
                    copier.add(attempt, id=uuid.uuid4().hex, run_id=run_id, **times, **fault)
        copier.flush()
        for key, flags in failed.items():
            _mark(factory, key, origin, [("Failed" if each else "Ready") for each in flags])


def _mark(factory: Factory, key: str, origin: datetime, marks: list[str]) -> None:
    SliceRange.objects.filter(dataset_key=key).delete()
    spans, reached = [("Taken", 0, len(marks))], 0
    for mark, same in groupby(marks):
        spans.append((mark, reached, reached := reached + len(list(same))))
    whose = {"factory": factory, "environment": LOCAL, "dataset_key": key}
    SliceRange.objects.bulk_create(
        SliceRange(**whose, mark=mark, start=origin + STEP * first, end=origin + STEP * stop)
        for mark, first, stop in spans
    )


def _stored(moment: datetime) -> str:
    return str(moment.replace(tzinfo=None))


def _with_upkeep(factory: Factory) -> Factory:
    while count_endings(LOCAL, most=5000):
        pass
    rule = AlertRule(factory=factory, environment=LOCAL, name="On call", on_failure=True)
    rule.recipients = ["ops@example.test"]
    save_rule(rule)
    with transaction.atomic():
        for _ in range(min(MESSAGES, ActivityRun.objects.count() // 100)):
            queue_test(rule, "owner")
        Delivery.objects.update(fate=Fate.SENT, due_at=None, ended_at=clock.now())
    return factory
