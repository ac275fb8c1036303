"""What one step knows of its run. It reads only the scopes it touches, and writes at its end."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID

from factories.definitions.node import Json, JsonObject, Node
from factories.environments.environment import Environment
from factories.environments.stored import environment_of
from factories.sealing import pack, unpack
from runner.engine.decide import Graph, Status
from runner.engine.loops import Loop
from runner.engine.plan import Plan, plan_of
from runner.engine.recording import BULKY, real_input, real_output, remembered
from runner.engine.secrecy import Secrets
from runner.models import ActivityRun, PipelineRun, RunVariable

RETURN_VALUE = ""
"""The variable that holds it. No declared one has that name."""


@dataclass
class Container:
    attempt: ActivityRun
    loop: Loop

    def scope_key(self, index: int) -> str:
        return f"{self.attempt.pk.hex}/{index}"


@dataclass
class RunScope:
    """One list of activities, in one iteration."""

    key: str
    graph: Graph
    container: Container | None
    index: int
    statuses: dict[str, str]
    """Of the latest attempt of each activity that has begun."""
    not_reused: set[str]
    ids: dict[str, UUID] = field(default_factory=dict)
    """Of the latest attempts that this step has met. `RunState.latest` finds the others."""


class RunState:
    def __init__(self, run: PipelineRun) -> None:
        self.run = run
        self._scopes: dict[str, RunScope] = {}
        self._containers: dict[UUID, Container] = {}
        self._new: dict[UUID, ActivityRun] = {}
        self._changed: dict[UUID, ActivityRun] = {}
        self._variables: dict[str, Json] = {}
        self._changed_variables: set[str] = set()

    @cached_property
    def plan(self) -> Plan:
        return plan_of(self.run)

    @cached_property
    def environment(self) -> Environment:
        return environment_of(self.run.factory, self.run.environment)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.run.sealed_secrets)

    @cached_property
    def parameters(self) -> JsonObject:
        def load() -> tuple[Any, int]:
            return unpack(self.run.packed_parameters), len(self.run.packed_parameters)

        values: JsonObject = remembered((self.run.pk, "parameters"), load)
        return values

    def scope(self, key: str, *, is_empty: bool = False) -> RunScope:
        """`is_empty` spares the query for a scope that is only now beginning."""
        if key not in self._scopes:
            identifier, _, index = key.partition("/")
            container = self.container(UUID(identifier)) if key else None
            graph = (
                self.plan.body(container.attempt.name, container.loop.body)
                if container
                else self.plan.top
            )
            latest = self.run.attempts.filter(scope=key, was_retried=False)
            rows = [] if is_empty else list(latest.values_list("name", "status", "is_reused"))
            statuses = {name: status for name, status, _ in rows}
            fresh = {name for name, _, is_reused in rows if not is_reused}
            self._scopes[key] = RunScope(key, graph, container, int(index or 0), statuses, fresh)
        return self._scopes[key]

    def outer(self, scope: RunScope) -> RunScope | None:
        return self.scope(scope.container.attempt.scope) if scope.container else None

    def is_halted(self, scope: RunScope) -> bool:
        if scope.container:
            return bool(scope.container.attempt.stop_as)
        return self.run.status == Status.CANCELING

    def container(self, attempt_id: UUID) -> Container:
        if attempt_id not in self._containers:
            attempt = self.attempt(attempt_id)
            self._containers[attempt_id] = Container(attempt, Loop(**unpack(attempt.packed_state)))
        return self._containers[attempt_id]

    def open_container(self, attempt: ActivityRun, loop: Loop) -> Container:
        attempt.packed_state = pack(asdict(loop), is_secret=False)
        self._containers[attempt.pk] = Container(attempt, loop)
        return self._containers[attempt.pk]

    def attempt(self, attempt_id: UUID) -> ActivityRun:
        """This step's own copy, if it has one."""
        if container := self._containers.get(attempt_id):
            return container.attempt
        held = self._new.get(attempt_id) or self._changed.get(attempt_id)
        return held or ActivityRun.objects.defer(*BULKY).get(pk=attempt_id)

    def latest(self, scope: RunScope, name: str) -> ActivityRun:
        """The last attempt of an activity that has begun."""
        if name not in scope.ids:
            stored = self.run.attempts.filter(scope=scope.key, name=name, was_retried=False)
            scope.ids[name] = stored.values_list("pk", flat=True).get()
        return self.attempt(scope.ids[name])

    def new_attempt(self, scope_key: str, name: str, type_name: str, **fields: Any) -> ActivityRun:
        self.run.attempts_begun += 1
        position = self.run.attempts_begun
        attempt = ActivityRun(
            run=self.run,
            scope=scope_key,
            name=name,
            type_name=type_name,
            position=position,
            **fields,
        )
        self._new[attempt.pk] = attempt
        return attempt

    def note(self, attempt: ActivityRun) -> None:
        """The attempt has changed."""
        if attempt.pk not in self._new:
            self._changed[attempt.pk] = attempt
        if not attempt.was_retried:
            scope = self.scope(attempt.scope)
            scope.statuses[attempt.name], scope.ids[attempt.name] = attempt.status, attempt.pk
            if not attempt.is_reused:
                scope.not_reused.add(attempt.name)

    def output_of(self, attempt: ActivityRun) -> Json:
        """Of an attempt that has ended."""
        output: Json = remembered((attempt.pk, "output"), lambda: _sized(real_output(attempt)))
        return output

    def items_of(self, container: Container) -> list[Json]:
        def load() -> tuple[Any, int]:
            declared = self.plan.activities[container.attempt.name].type_properties
            settings = Node(real_input(container.attempt).get("typeProperties"), declared.place)
            return _sized(settings.get(container.loop.items_key).value)

        items: list[Json] = remembered((container.attempt.pk, "items"), load)
        return items

    def variable(self, name: str) -> Json:
        """`name` is as it is declared."""
        if name not in self._variables:
            stored = self.run.variables.filter(name=_digest(name)).first()
            self._variables[name] = (
                unpack(stored.packed_value) if stored else self.plan.initial_variables.get(name)
            )
        return self._variables[name]

    def set_variable(self, name: str, value: Json) -> None:
        self._variables[name] = value
        self._changed_variables.add(name)

    def save(self) -> None:
        for container in self._containers.values():
            container.attempt.packed_state = pack(asdict(container.loop), is_secret=False)
        for attempt in self._changed.values():
            attempt.save(force_update=True)
        ActivityRun.objects.bulk_create(self._new.values())
        for name in self._changed_variables:
            packed = pack(self._variables[name], is_secret=bool(self.secrets))
            if not self.run.variables.filter(name=_digest(name)).update(packed_value=packed):
                RunVariable.objects.create(run=self.run, name=_digest(name), packed_value=packed)
        self.run.sealed_secrets = self.secrets.sealed
        self.run.save(
            update_fields=[
                *("status", "message", "ended_at", "return_value", "sealed_secrets"),
                *("attempts_begun", "rows_copied", "pending_scopes", "due_at"),
            ]
        )
        self._new, self._changed, self._changed_variables = {}, {}, set()


def _sized(value: Json) -> tuple[Json, int]:
    return value, len(json.dumps(value))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()
