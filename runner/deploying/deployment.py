"""One deployment: what it would do, and doing it."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from django.conf import settings

from factories.changes import Change, changes_between
from factories.definitions.errors import DefinitionError
from factories.definitions.node import JsonObject
from factories.definitions.periods import with_properties
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.stored_secrets import with_stored_secrets
from factories.environments.environment import DEFAULT_QUEUE, Environment
from factories.environments.stored import environment_of, revised, store_environment, text_of
from factories.models import Factory, Version
from factories.publishing import publish_definitions, release_of, renames_to_follow
from factories.validation.report import validate
from factories.versions import definitions_of, published_definitions
from runner.catalog import CATALOG
from runner.deploying.missing import missing_secrets
from runner.engine.queues import queues_in
from runner.monitoring.health import workers_of
from runner.scheduling.operations import backlogs
from runner.scheduling.renames import consequences
from runner.scheduling.triggers.control import started_keys


@dataclass(frozen=True)
class Deployment:
    factory: Factory
    environment_name: str
    """The server's."""
    sent: Definitions
    culture: str
    settings: JsonObject | None
    """None leaves the server's environment as it is."""
    variables: Mapping[str, str]

    @cached_property
    def definitions(self) -> Definitions:
        published = published_definitions(self.factory)
        kept = (_as_kept(each, published.get(each.key)) for each in self.sent)
        return Definitions(self.sent.adf_version, kept)

    @cached_property
    def environment(self) -> Environment:
        stored = self._stored
        sent = stored if self.settings is None else revised(stored, self.settings, self.variables)
        return sent.after(stored, self.definitions)

    @property
    def changes_environment(self) -> bool:
        return self.environment != self._stored

    @cached_property
    def errors(self) -> list[str]:
        found = [f"{e.place}: {e.message}" for e in validate(self.definitions, CATALOG).errors]
        try:
            self.environment.require_fit(self.definitions, CATALOG)
        except DefinitionError as error:
            found.append(str(error))
        return found

    @property
    def mark(self) -> str:
        """It changes if someone else publishes, or changes the environment."""
        state = [str(self.factory.published_id), self._stored.settings]
        return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:32]

    def plan(self) -> JsonObject:
        changes = changes_between(published_definitions(self.factory), self.definitions, {})
        lacking = missing_secrets(self.definitions, self.environment, settings.HEADRACE_PERMISSIONS)
        return {
            "changes": [
                {"resource": str(c.resource.root.place), "action": c.action} for c in changes
            ],
            "environmentChanges": self._environment_changes(),
            "errors": self.errors,
            "missingSecrets": lacking,
            "runtimesWithoutWorker": self._unstaffed(),
            "notes": [] if self.errors else self._notes(changes),
        }

    def apply(self, author: str) -> Version:
        """It needs the factory's lock, held since before the plan was made."""
        if self.changes_environment:
            store_environment(self.factory, self.environment)
        elif list(self.environment.retired) != list(self._stored.retired):
            text = text_of(self.factory, self.environment_name)
            store_environment(self.factory, self.environment, text)
        if self.culture:
            Factory.objects.filter(pk=self.factory.pk).update(culture=self.culture)
        return publish_definitions(
            self.factory,
            self.definitions,
            CATALOG,
            author=author,
            environment=self.environment_name,
        )

    @cached_property
    def _stored(self) -> Environment:
        return environment_of(self.factory, self.environment_name)

    def _environment_changes(self) -> list[str]:
        old, new = self._stored, self.environment
        keys = dict.fromkeys([*new.settings, *old.settings])
        return [
            *(key for key in keys if old.settings.get(key) != new.settings.get(key)),
            *(f"${{{n}}}" for n, value in new.variables.items() if old.variables.get(n) != value),
            *(["culture"] if self.culture not in ("", self.factory.culture) else []),
        ]

    def _unstaffed(self) -> list[str]:
        if not settings.HEADRACE_BROKER_URL:
            return []
        workers = workers_of(self.environment_name)
        queues = queues_in(self.definitions, self.environment)
        return [queue or DEFAULT_QUEUE for queue in sorted(queues) if not workers.takes(queue)]

    def _notes(self, changes: list[Change]) -> list[str]:
        factory, name = self.factory, self.environment_name
        renames, release = renames_to_follow(factory, name), release_of(factory, name)
        running = definitions_of(release.version_id) if release else Definitions(2, [])
        here = changes_between(running, self.definitions, renames)
        notes = [each.words for each in consequences(factory, name, here, self.definitions)]
        started = started_keys(factory, name)
        for change in (each for each in changes if each.resource.kind is Kind.TRIGGER):
            if change.action == "new":
                notes.append(f"The trigger {change.resource.name} comes in stopped.")
            elif change.after and change.resource.key in started:
                notes.append(f"The trigger {change.resource.name} stays started.")
        for backlog in backlogs(factory, name, self.definitions, renames):
            if backlog.due and not backlog.producer.is_paused:
                pipeline = backlog.producer.pipeline
                notes.append(f"{pipeline} starts at once on its due slices: {backlog.due:,}.")
        return notes


def _as_kept(sent: Resource, stored: Resource | None) -> Resource:
    """In version 1 a pause is in the definition, but it is the server's state."""
    kept = with_stored_secrets(sent, stored, CATALOG)
    with suppress(DefinitionError):
        if stored and sent.kind is Kind.PIPELINE:
            was, asked = (each.properties.get("isPaused") for each in (stored, sent))
            if was.present and was.flag() != (asked.present and asked.flag()):
                return with_properties(kept, isPaused=was.flag())
    return kept
