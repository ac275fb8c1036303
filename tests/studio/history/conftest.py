import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from runner.engine.runs import start_pipeline
from runner.models import PipelineRun, Purpose
from studio.access.links import owner_sign_in_path


class Monitor:
    """The owner's view of the test factory's runs."""

    def __init__(self, client, world):
        self.client, self.world = client, world

    def url(self, name, *arguments, **query):
        return reverse(name, args=["test-factory", *arguments], query=query)

    def get(self, name, *arguments, expect=200, **query):
        return self.follow(self.url(name, *arguments, **query), expect)

    def follow(self, address, expect=200):
        reply = self.client.get(html.unescape(address))
        assert reply.status_code == expect, reply.text
        return reply.text

    def words(self, name, *arguments, within="main", **query):
        """What a person reads in the page, or in the section with that id."""
        page = self.get(name, *arguments, **query)
        pattern = r"<main>.*</main>" if within == "main" else rf'<\w+ id="{within}".*?</section>'
        text = re.sub(r"<[^>]*>", " ", re.search(pattern, page, re.DOTALL)[0])
        return " ".join(html.unescape(text).split())

    def listed(self, **query):
        return re.findall(r'<tr id="run-([\w-]+)', self.get("runs", **query))

    def nodes(self, name, *arguments, **query):
        """The state of each box in a diagram, by its name."""
        pattern = r'class="node[^"]*" data-state="([^"]*)".*?<strong>(.*?)</strong>'
        found = re.findall(pattern, self.get(name, *arguments, **query), re.DOTALL)
        return {html.unescape(label.replace("<wbr>", "")): state for state, label in found}

    def queries(self, name, *arguments, **query):
        self.get(name, *arguments, **query)
        with CaptureQueriesContext(connection) as made:
            self.get(name, *arguments, **query)
        return len(made)

    def publish(self, *resources):
        self.world.publish(*resources, adf_version=2)
        self.world.factory.refresh_from_db()

    def run(self, name, *, purpose=Purpose.MANUAL, by="ann", **parameters):
        self.world.tick(seconds=1)
        run = start_pipeline(
            self.world.factory.published,
            name,
            environment=self.world.environment,
            purpose=purpose,
            invoked_by=by,
            parameters=parameters,
        )
        self.world.settle()
        run.refresh_from_db()
        return run

    def store(self, count, **fields):
        """Finished runs that all began at this moment."""
        world = self.world
        usual = {"pipeline_name": "P", "purpose": "Manual", "status": "Succeeded"}
        usual |= {"environment": world.environment, "started_at": world.now, "ended_at": world.now}
        return PipelineRun.objects.bulk_create(
            PipelineRun(factory=world.factory, version=world.factory.published, **usual | fields)
            for _ in range(count)
        )


@pytest.fixture
def monitor(client, world):
    client.get(owner_sign_in_path())
    return Monitor(client, world)
