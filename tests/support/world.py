"""The real engine and scheduler on a clock and a queue that the test moves by hand."""

import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from factories import clock
from factories.definitions.resources import Kind
from factories.drafts.personal import PersonalDraft
from factories.environments.environment import LOCAL
from factories.lifecycle import create_factory
from factories.publishing import publish
from runner.catalog import CATALOG
from runner.engine.nudges import sent_through
from runner.engine.runs import start_pipeline
from runner.engine.timers import fire_due_timers
from runner.engine.worker import do_job
from runner.models import Purpose
from runner.scheduling.loop import released_schedules
from runner.scheduling.passes import start_due_work
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from runner.scheduling.triggers.passes import fire_due_triggers
from tests.support.documents import text_of


def eventually(probe, seconds=60):
    """Wait for another thread or process. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


class World:
    def __init__(self):
        self.now = datetime(2024, 1, 2, tzinfo=UTC)
        self.environment = LOCAL
        self.nudges = []
        self.factory = None

    def draft(self, owner="author"):
        self.factory.refresh_from_db()
        return PersonalDraft(self.factory, CATALOG, owner)

    def save(self, *resources, adf_version=2, owner="author"):
        self.factory = self.factory or create_factory("test-factory", adf_version)
        draft = self.draft(owner)
        for each in resources:
            stored = draft.definitions().find(each.kind, each.name)
            opened = {"opened_as": stored.name, "tag": draft.tag(stored)} if stored else {}
            draft.save(each.kind, text_of(each), **opened)
        return draft

    def publish(self, *resources, adf_version=1):
        draft = self.save(*resources, adf_version=adf_version)
        return publish(draft, author="author", environment=self.environment)

    def start(self, *resources):
        """Debug the last resource, which is a pipeline."""
        return start_pipeline(
            self.save(*resources).snapshot("author"),
            resources[-1].name,
            environment=self.environment,
            purpose=Purpose.DEBUG,
            invoked_by="author",
        )

    def run(self, *resources):
        run = self.start(*resources)
        self.settle()
        run.refresh_from_db()
        return run

    def tick(self, **passing):
        """Move the clock, then let the scheduler make one pass."""
        self.now += timedelta(**passing)
        fire_due_timers(self.environment)
        fired = fire_due_triggers(self.environment)
        return any([fired, *map(start_due_work, released_schedules(self.environment))])

    def work(self):
        while self.nudges:
            do_job(*self.nudges.pop(0), threading.Event())

    def settle(self, **passing):
        """Do all that can be done without the clock moving again."""
        self.tick(**passing)
        idle_passes = 0
        while idle_passes < 8:
            had_work = bool(self.nudges)
            self.work()
            idle_passes = 0 if self.tick() or had_work else idle_passes + 1

    def put(self, path, text):
        file = self.factory.files / "local/storage/lake" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def written(self, folder):
        """The names of all that is in that folder of the stand-in, staged files included."""
        root = self.factory.files / ".headrace/storage/lake" / folder
        return sorted(path.name for path in root.rglob("*") if path.is_file())

    def slices(self, name):
        schedule = Schedule.released(self.factory, self.environment)
        return DatasetSlices(schedule, schedule.production.definitions.require(Kind.DATASET, name))

    def states(self, name):
        slices = self.slices(name)
        found = slices.states(slices.indexes)
        return ["/".join(filter(None, [each.state, each.substate])) for each in found]


@pytest.fixture
def world(transactional_db, settings, tmp_path):
    settings.HEADRACE_HOME = tmp_path / "home"
    settings.HEADRACE_LOCAL = True
    world = World()
    with clock.using(lambda: world.now), sent_through(lambda *job: world.nudges.append(job)):
        yield world
