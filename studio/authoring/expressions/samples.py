"""Values to try an expression on: those of the last debug run, or else the defaults.

They are the values that Monitor shows. With the real ones, `base64(...)` would give a secret away.
"""

from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from uuid import UUID

from factories import clock
from factories.calendars.windows import Window
from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError, JsonPath
from factories.definitions.masking import mask
from factories.definitions.node import Json, JsonObject
from factories.definitions.parameters import initial_variables, parameter_values
from factories.definitions.resources import Kind
from factories.definitions.times import format_time
from factories.definitions.triggers import BLOB_CREATED
from factories.definitions.views import Pipeline
from factories.environments.stored import current_environment
from factories.expressions.binding import Scope, evaluate
from factories.expressions.context import Context, named
from factories.expressions.values import find_key
from factories.validation.outline import Outline, Placed
from runner.engine.reading import trigger_values
from runner.engine.state import RunState
from runner.models import PipelineRun, Purpose, TriggerRun
from runner.scheduling.triggers.events import blob_body
from studio.authoring.document import OpenDocument, is_within


class Samples(Context):
    def __init__(self, document: OpenDocument, path: JsonPath) -> None:
        self.document = document
        self.path = path

    @cached_property
    def run(self) -> PipelineRun | None:
        if self.document.kind is not Kind.PIPELINE:
            return None
        runs = self.document.draft.factory.runs.filter(
            environment=current_environment(),
            pipeline_name=self.document.opened_as,
            purpose=Purpose.DEBUG,
        )
        return runs.order_by("started_at").last()

    @cached_property
    def outline(self) -> Outline | None:
        with suppress(DefinitionError):
            if self.document.kind is Kind.PIPELINE:
                return Outline.of(Pipeline.of(self.document.shown))
        return None

    @cached_property
    def reader(self) -> Placed | None:
        """The activity that the expression is in."""
        around = [p for p in self.outline or () if is_within(self.path, p.activity.node.place.path)]
        return max(around, key=lambda each: len(each.activity.node.place.path), default=None)

    @cached_property
    def _declared(self) -> JsonObject:
        declared = self.document.shown.properties.get("parameters")
        values, state = parameter_values(declared, {}), self.run and RunState(self.run)
        for name in values if state else ():
            if state and (key := find_key(state.parameters, name)):
                is_secure = declared.get(name).is_a("SecureString")
                values[name] = MASK if is_secure else state.secrets.struck(state.parameters[key])
        return values

    def parameters(self) -> JsonObject:
        return self._declared if self.document.kind is Kind.PIPELINE else {}

    def dataset(self) -> JsonObject:
        return self._declared if self.document.kind is Kind.DATASET else super().dataset()

    def linked_service(self) -> JsonObject:
        is_service = self.document.kind is Kind.LINKED_SERVICE
        return self._declared if is_service else super().linked_service()

    def global_parameters(self) -> JsonObject:
        found = self.document.definitions.find(Kind.GLOBAL_PARAMETERS, "default")
        declared = mask(found, self.document.catalog).properties.members() if found else {}
        return {name: each.get("value").value for name, each in declared.items()}

    def system(self) -> JsonObject:
        run_id = str(self.run.pk if self.run else UUID(int=0))
        return {
            "DataFactory": self.document.draft.factory.name,
            "Pipeline": self.document.shown.name,
            "RunId": run_id,
            "GroupId": run_id,
            "TriggerType": "Manual",
            "TriggerId": run_id.replace("-", ""),
            "TriggerName": "Sandbox",
            "TriggerTime": format_time(self.run.started_at if self.run else clock.now()),
            "TriggeredByPipelineName": None,
            "TriggeredByPipelineRunId": None,
        }

    def variable(self, name: str) -> Json:
        initial = initial_variables(Pipeline.of(self.document.shown))
        value, state = named("variable", name, initial), self.run and RunState(self.run)
        if state and self.run and self.run.attempts_begun:
            key = find_key(state.plan.initial_variables, name)
            value = state.secrets.struck(state.variable(key)) if key else value
        return value

    def activity(self, name: str) -> JsonObject:
        known = {each.activity.name: each.activity.name for each in self.outline or ()}
        name = named("activity", name, known)
        attempts = self.run.attempts.filter(name=name, ended_at__isnull=False) if self.run else None
        attempt = attempts.order_by("position").last() if attempts is not None else None
        if attempt is None:
            raise NoSample(f"'{name}' has no output yet. Debug the pipeline to see this value.")
        return {"status": attempt.status, "output": attempt.output, "error": attempt.error}

    def item(self) -> Json:
        loop = self.loop
        if loop is None:
            return super().item()
        outer = Samples(self.document, loop.activity.node.place.path)
        items = evaluate(loop.activity.type_properties.get("items"), Scope(2, context=outer))
        if not isinstance(items, list) or not items:
            raise NoSample(f"'{loop.activity.name}' has no item to try it on.")
        first: Json = items[0]
        return first

    @property
    def loop(self) -> Placed | None:
        """What gives `item()` its value."""
        reader = self.reader
        if (
            reader
            and reader.kind == "filter"
            and "condition" in map(str.lower, map(str, self.path))
        ):
            return reader
        return (
            next((p for p in reader.containers() if p.kind == "foreach"), None) if reader else None
        )

    def trigger(self) -> JsonObject:
        now, kind = clock.now().replace(microsecond=0), self.document.shown.type_name
        fired = TriggerRun(trigger_name=self.document.shown.name, started_at=now)
        if kind == "TumblingWindowTrigger":
            fired.window_start, fired.window_end = sample_window()
        return trigger_values(fired)

    def trigger_body(self) -> JsonObject:
        if self.document.shown.type_name == "CustomEventsTrigger":
            return {"event": {"id": "1", "eventType": "Type", "subject": "subject", "data": {}}}
        if self.document.shown.type_name == "BlobEventsTrigger":
            return blob_body(BLOB_CREATED, "container/folder/file.csv")
        return super().trigger_body()


class NoSample(Exception):
    """The expression may well be right."""


def sample_window() -> Window:
    end = clock.now().replace(minute=0, second=0, microsecond=0)
    return Window(end - timedelta(hours=1), end)
