"""A dataset or an activity's side as it stands in the editor, made ready to be read.

A run would fill in parameters and expressions. Here the person is asked for each, and is offered
the value that the last debug run or the defaults give.
"""

import copy
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from factories import clock
from factories.calendars.windows import Window
from factories.definitions.connection_strings import MASK
from factories.definitions.editing import node_at, put
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_text import dump_document
from factories.definitions.masking import mask
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.parameters import given_by, resource_scope
from factories.definitions.resources import Kind, Reference, Resource
from factories.definitions.slicing import grid_of
from factories.definitions.times import format_time
from factories.definitions.views import Activity, Dataset
from factories.environments.stored import current_environment
from factories.expressions.binding import Scope, bind, dynamic_nodes, evaluate, varies_by_slice
from factories.expressions.values import find_key
from runner.activities.lookup import LookupSource
from runner.browsing.samples import PLAIN_SOURCE
from runner.copy.settings import Source
from runner.copy.sides import Role
from runner.environments import connector_for
from runner.stores.opening import Connector
from studio.authoring.document import OpenDocument
from studio.authoring.expressions.samples import NoSample, Samples

_SLICE = "value:slice"


@dataclass(frozen=True)
class Question:
    key: str
    label: str
    hint: str
    offered: str
    value: str
    is_secure: bool = False

    @classmethod
    def answered(
        cls,
        posted: Mapping[str, str],
        key: str,
        label: str,
        hint: str,
        offered: str,
        is_secure: bool,
    ) -> "Question":
        """A browser changes line ends, which must not count as another value."""
        offered, typed = (
            each.replace("\r\n", "\n") for each in (offered, posted.get(key, offered))
        )
        return cls(key, label, hint, offered, typed, is_secure)

    @property
    def is_changed(self) -> bool:
        return self.value != self.offered


def dataset_reference(activity: Activity, role: Role) -> Reference:
    if activity.node.is_a("Lookup"):
        return Reference(Kind.DATASET, activity.type_properties.get("dataset"))
    listed = activity.inputs if role == "source" else activity.outputs
    if not listed or not listed[0].name_node.value:
        raise activity.node.error(f"Choose a {role} dataset first.")
    return listed[0]


@dataclass
class Subject:
    """Its members raise DefinitionError."""

    document: OpenDocument
    posted: Mapping[str, str]
    role: Role = "source"

    @cached_property
    def _own(self) -> Resource:
        document = self.document
        text = dump_document(document.content)
        return document.draft.read(document.kind, text, opened_as=document.opened_as)

    @cached_property
    def activity(self) -> Activity | None:
        if self.document.kind is Kind.DATASET:
            return None
        if activity := self.document.chosen_activity(self.document.shown):
            return activity
        raise self.document.shown.root.error("Choose an activity first.")

    @cached_property
    def resource(self) -> Resource:
        if self.activity is None:
            return self._own
        return self.document.definitions.follow(dataset_reference(self.activity, self.role))

    @cached_property
    def _samples(self) -> Samples:
        return Samples(self.document, self.activity.node.place.path if self.activity else ())

    @cached_property
    def connector(self) -> Connector:
        draft = self.document.draft
        connector = connector_for(draft.factory, current_environment(), draft.definitions())
        connector.expressions = self._samples
        return connector

    @property
    def questions(self) -> list[Question]:
        if self.document.adf_version == 1:
            has_slices = varies_by_slice(Dataset.of(self.resource)) or self._expressions
            return [self._slice] if has_slices else []
        return [*self._parameters.values(), *(each for _, each in self._source_values)]

    def dataset(self, *, only_its_service: bool = False) -> Dataset:
        resource = self.resource
        if only_its_service:
            kept = ("type", "linkedServiceName", "parameters")
            properties: JsonObject = {key: resource.properties.get(key).value for key in kept}
            resource = Resource(Kind.DATASET, resource.name, {"properties": properties})
        if self.document.adf_version == 1:
            return bind(Dataset.of(resource), Scope(1, self._window))
        stated = self._stated(self._own)
        values: JsonObject = {}
        for name, question in self._parameters.items():
            key = find_key(stated, name)
            if question.is_secure and not question.value:
                # The secret that is saved stands in for an empty field.
                values |= {name: self._sample(stated[key])} if key else {}
            elif question.value or question.is_changed or key:
                values[name] = question.value
            if question.is_secure and question.value:
                self.connector.secrets.add(question.value)
        passed: JsonObject = {"referenceName": resource.name, "parameters": values}
        reference = Reference(Kind.DATASET, Node(passed, resource.root.place))
        scope = resource_scope(resource, reference, Scope(2, context=self._samples))
        return bind(Dataset.of(resource), scope)

    def source(self) -> Source:
        if self.activity is None or self.role == "sink":
            return PLAIN_SOURCE
        path, content = self._side.place.path, copy.deepcopy(self._own.document)
        if self.document.adf_version == 1:
            side = node_at(self._own.root, path)
            return Source(Node(evaluate(side, Scope(1, self._window)), side.place)).verified()
        for node, question in self._source_values:
            value = question.value if question.is_changed else self._sample(node)
            if value is None:
                raise node.error(f"Say what '{question.label}' is: no debug run has shown it yet.")
            put(content, node, value)
        return LookupSource(node_at(Node(content, self._own.root.place), path)).verified()

    @property
    def _side(self) -> Node:
        settings = self.activity.type_properties if self.activity else Node(None, Place(""))
        return settings.get("source")

    @property
    def _expressions(self) -> list[Node]:
        found = dynamic_nodes(self._side, self.document.adf_version)
        return list(found) if self.role == "source" else []

    @cached_property
    def _source_values(self) -> list[tuple[Node, Question]]:
        found = []
        for node in self._expressions:
            way = ".".join(map(str, node.place.path[len(self._side.place.path) :]))
            question = self._ask(f"value:source:{way}", way or "source", "", self._sample(node))
            found.append((node, question))
        return found

    def _stated(self, pipeline: Resource) -> dict[str, Node]:
        if self.activity is None:
            return {}
        path = dataset_reference(self.activity, self.role).node.place.path
        return given_by(node_at(pipeline.root, path))

    @cached_property
    def _parameters(self) -> dict[str, Question]:
        declared = mask(self.resource, self.document.catalog).properties.get("parameters")
        stated, found = self._stated(self.document.shown), {}
        for name, each in declared.members().items():
            key = find_key(stated, name)
            offered = self._sample(stated[key]) if key else each.get("defaultValue").value
            is_secure = each.is_a("SecureString") or MASK in str(offered)
            found[name] = self._ask(
                f"value:{self.role}-parameter:{name}",
                name,
                f"of {self.resource.name}" if self.activity else str(each.get("type").value),
                None if is_secure else offered,
                is_secure,
            )
        return found

    def _sample(self, node: Node) -> Json:
        with suppress(DefinitionError, NoSample):
            return evaluate(node, Scope(2, context=self._samples))
        return None

    def _ask(
        self, key: str, label: str, hint: str, value: Json, is_secure: bool = False
    ) -> Question:
        offered = value if isinstance(value, str) else "" if value is None else json.dumps(value)
        return Question.answered(self.posted, key, label, hint, offered, is_secure)

    @property
    def _slice(self) -> Question:
        now = format_time(clock.now().replace(minute=0, second=0, microsecond=0))
        return self._ask(_SLICE, "Slice", "Any time in it, in UTC", now)

    @property
    def _window(self) -> Window | None:
        if not self.questions:
            return None
        moment, grid = Node(self._slice.value, Place("The slice")).time(), grid_of(self.resource)
        within = Window(moment, moment + timedelta(microseconds=1))
        return next(iter(grid.slices(grid.overlapping(within))))
