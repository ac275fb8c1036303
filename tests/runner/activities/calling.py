"""Running the activities that call out, on the real engine."""

import json

from factories.environments.environment import LIVE
from tests.support.documents import pipeline


def activity(type_name, name="Call", *, service=None, rest=None, **settings):
    named = {"linkedServiceName": reference(service)} if service else {}
    return {"name": name, "type": type_name, "typeProperties": settings, **named, **(rest or {})}


def web_activity(url, method="GET", **settings):
    return activity("WebActivity", url=url, method=method, **settings)


def reference(name, kind="LinkedService"):
    return {"referenceName": name, "type": f"{kind}Reference"}


def go_live(world, settings, permissions=None):
    world.environment, settings.HEADRACE_LOCAL = LIVE, False
    if permissions:
        settings.HEADRACE_PERMISSIONS = permissions


def run_one(world, each, *resources):
    return attempt_of(world.run(*resources, pipeline("P", each)))


def attempt_of(run, name="Call"):
    return run.attempts.get(name=name)


def put_secrets(world, secrets):
    world.save()
    (world.factory.files / "local").mkdir(parents=True, exist_ok=True)
    (world.factory.files / "local/secrets.json").write_text(json.dumps(secrets))


def recorded(run):
    """All that is stored of the run, as text."""
    run.refresh_from_db()
    return repr([vars(run), *run.attempts.values()])
