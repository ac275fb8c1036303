"""The keys that can stand at a place in a resource's JSON, for completion and help.

The text may be half typed, so the browser sends only the way to the place, with the `type` of each
object on it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from factories.catalog import Catalog
from factories.definitions.fields import Settings
from factories.definitions.policies import RunLimits, RunPolicy, SlicePolicy
from factories.definitions.resources import Definitions, Kind
from factories.definitions.slicing import ScheduledPipeline, SlicedDataset, SliceInput
from factories.definitions.views import Activity, Dataset, LinkedService, Trigger, Typed
from studio.authoring.forms.lists import PARAMETER_TYPES, VARIABLE_TYPES

Inner = Callable[[str], "list[Key]"]
"""The keys of an object, given its `type`."""

ANY_NAME = "*"
_OPENINGS = {"object": "{}", "list": "[]", "integer": "", "number": "", "boolean": "", "any": ""}
_ROLES: dict[Kind, type[Typed]] = {
    Kind.DATASET: Dataset,
    Kind.LINKED_SERVICE: LinkedService,
    Kind.TRIGGER: Trigger,
}
_REFERENCES = {
    "dataset": Kind.DATASET,
    "linkedServiceName": Kind.LINKED_SERVICE,
    "resourceLinkedService": Kind.LINKED_SERVICE,
    "pipeline": Kind.PIPELINE,
    "referenceTrigger": Kind.TRIGGER,
    "credential": Kind.CREDENTIAL,
}


@dataclass(frozen=True)
class Key:
    name: str
    help: str
    kind: str = "text"
    choices: Sequence[str] = ()
    inner: Inner | None = field(default=None, compare=False)

    @property
    def opening(self) -> str:
        """What stands for its value when it has just been completed."""
        return _OPENINGS.get(self.kind, '""')


class JsonHelp:
    def __init__(self, definitions: Definitions, catalog: Catalog) -> None:
        self._definitions, self._catalog = definitions, catalog
        self._is_sliced = definitions.adf_version == 1

    def keys_at(self, kind: Kind, way: Sequence[tuple[str, str]]) -> list[Key]:
        """Each step is a key, and the `type` of the object that it leads to. Lists are no step."""
        keys = [
            Key("name", f"The {kind.label}'s name."),
            Key(
                "properties",
                "All that it says.",
                "object",
                inner=lambda t: self._properties(kind, t),
            ),
        ]
        for name, type_name in way:
            key = next((k for k in keys if k.name.casefold() in (name.casefold(), ANY_NAME)), None)
            keys = key.inner(type_name) if key and key.inner else []
        return [key for key in keys if key.name != ANY_NAME]

    def _properties(self, kind: Kind, type_name: str) -> list[Key]:
        keys = [Key("description", "A note for people.")]
        if role := _ROLES.get(kind):
            keys += self._typed(role, type_name)
        if kind is Kind.PIPELINE:
            keys += [self._activities("activities", "What it runs.")]
            keys += self._declared(ScheduledPipeline if self._is_sliced else RunLimits)
        elif kind is Kind.DATASET:
            keys += [
                self._reference("linkedServiceName", "Where the data is.", Kind.LINKED_SERVICE)
            ]
            keys += self._declared(SlicedDataset) if self._is_sliced else []
            keys += [Key("structure" if self._is_sliced else "schema", "Its columns.", "list")]
        elif kind is Kind.TRIGGER:
            target = [
                self._reference("pipelineReference", "The pipeline.", Kind.PIPELINE),
                Key("parameters", "Values for the pipeline's parameters.", "object"),
            ]
            is_single = type_name == "TumblingWindowTrigger"
            name, shape = ("pipeline", "object") if is_single else ("pipelines", "list")
            keys += [Key(name, "What it starts.", shape, inner=lambda t: target)]
        if not self._is_sliced:
            keys += [Key("annotations", "Labels for people.", "list")]
            keys += [
                Key(
                    "folder",
                    "Where the studio lists it.",
                    "object",
                    inner=lambda t: [Key("name", "Such as Sales/Daily.")],
                )
            ]
            keys += [_declarations("parameters", PARAMETER_TYPES)] * (kind is not Kind.TRIGGER)
            keys += [_declarations("variables", VARIABLE_TYPES)] * (kind is Kind.PIPELINE)
        return keys

    def _typed(self, role: type[Typed], type_name: str) -> list[Key]:
        declarations = self._catalog.describing(role)
        version = self._definitions.adf_version
        names = [
            str(each.templates[version]["type"])
            for each in declarations
            if version in each.templates
        ]
        own = next(
            (d for d in declarations if type_name.casefold() in map(str.casefold, d.names)), None
        )
        return [
            Key("type", f"{own.label}. {own.help}" if own else "What it is.", choices=names),
            Key(
                "typeProperties",
                "The settings of its type.",
                "object",
                inner=lambda t: self._declared(own.settings) if own else [],
            ),
        ]

    def _activities(self, name: str, help: str) -> Key:
        return Key(name, help, "list", inner=self._activity)

    def _activity(self, type_name: str) -> list[Key]:
        policy = SlicePolicy if self._is_sliced else RunPolicy
        keys = [
            Key("name", "It must be unique in the pipeline."),
            *self._typed(Activity, type_name),
            Key("description", "A note for people."),
            Key("policy", "Timeout and retries.", "object", inner=lambda t: self._declared(policy)),
            self._reference("linkedServiceName", "Where it runs.", Kind.LINKED_SERVICE),
            self._reference("inputs", "The datasets that it reads.", Kind.DATASET, "list"),
            self._reference("outputs", "The datasets that it writes.", Kind.DATASET, "list"),
        ]
        dependency = [
            Key("activity", "One in the same list."),
            Key(
                "dependencyConditions",
                "How it must end.",
                "list",
                ("Succeeded", "Failed", "Completed", "Skipped"),
            ),
        ]
        return (
            keys
            if self._is_sliced
            else [
                *keys,
                Key(
                    "dependsOn",
                    "The activities that must end first.",
                    "list",
                    inner=lambda t: dependency,
                ),
                Key("state", "An inactive activity does not run.", choices=("Active", "Inactive")),
                Key("userProperties", "Names and values to record with each run.", "list"),
            ]
        )

    def _reference(self, name: str, help: str, kind: Kind, shape: str = "object") -> Key:
        names = [each.name for each in self._definitions.of_kind(kind)]
        if self._is_sliced and kind is Kind.LINKED_SERVICE:
            return Key(name, help, choices=names)
        keys = [
            Key("referenceName", f"The {kind.label}'s name.", choices=names),
            Key("type", "What it refers to.", choices=[kind.reference_type]),
            Key("parameters", "Values for its parameters.", "object"),
        ]
        if self._is_sliced:
            ranges = self._declared(SliceInput)[1:] if name == "inputs" else []
            keys = [Key("name", "The dataset.", choices=names), *ranges]
        return Key(name, help, shape, inner=lambda t: keys)

    def _declared(self, settings: type[Settings]) -> list[Key]:
        keys = []
        for each in settings.fields():
            if each.support != "honoured":
                continue
            if each.name.lower().endswith("activities"):
                keys.append(self._activities(each.name, each.help))
            elif kind := _REFERENCES.get(each.name):
                keys.append(self._reference(each.name, each.help, kind))
            else:
                inner = self._inner(each.inner) if each.inner else None
                keys.append(Key(each.name, each.help, each.kind, each.choices, inner))
        return keys

    def _inner(self, settings: type[Settings]) -> Inner:
        return lambda type_name: self._declared(settings)


def _declarations(name: str, types: Sequence[str]) -> Key:
    keys = [
        Key("type", "What it holds.", choices=types),
        Key("defaultValue", "Its value unless set.", "any"),
    ]
    each = Key(ANY_NAME, "", "object", inner=lambda t: keys)
    return Key(name, "By name, each with its type.", "object", inner=lambda t: [each])
