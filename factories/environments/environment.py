"""One environment's settings, as runs read them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from factories.catalog import Catalog
from factories.definitions.editing import with_texts
from factories.definitions.errors import DefinitionError, Place, did_you_mean
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import LinkedService
from factories.environments.overrides import require_effect, without_overridden

LIVE = "live"
LOCAL = "local"
STAND_IN = "stand-in"
DEFAULT_QUEUE = "default"
VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

Filler = Callable[[Json], Json]


def settings_node(name: str, settings: Json) -> Node:
    return Node(settings, Place(f"The environment '{name}'"))


@dataclass(frozen=True)
class Environment:
    name: str = LIVE
    settings: JsonObject = field(default_factory=dict)
    """As `checked` passed them. They hold no secret, only `${NAME}` in its place."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    how_to_set: str = "Set it in the shell that starts Headrace."
    retired: Sequence[str] = field(default=(), compare=False)
    """Linked services that lost their override by a rename, a deletion or a misspelling."""

    @property
    def node(self) -> Node:
        return settings_node(self.name, self.settings)

    @property
    def factory_name(self) -> str | None:
        """What Azure calls this factory."""
        return self.node.get("factory").text() if self.node.get("factory").present else None

    @property
    def factories_in_azure(self) -> list[str]:
        return [each.text() for each in self.node.get("factories_in_azure").items()]

    @property
    def stand_in_names(self) -> dict[str, str]:
        return {k.casefold(): v.text() for k, v in self.node.get("stand_ins").members().items()}

    @property
    def variable_names(self) -> list[str]:
        texts = (each.value for each in self.node.walk() if isinstance(each.value, str))
        return sorted({name for text in texts for name in VARIABLE.findall(text)})

    @property
    def unset_variables(self) -> list[str]:
        # A CI system gives an empty text for a secret that it does not have.
        return [name for name in self.variable_names if not self.variables.get(name)]

    def uses_stand_in(self, linked_service: str) -> bool:
        return self._override(linked_service).value == STAND_IN

    def overridden(self, service: Resource) -> Resource:
        """As this environment has it, with each `${NAME}` still in its place."""
        return self._with_override(service, self._override(service.name).value)

    def for_binding(self, service: Resource) -> tuple[Resource, Filler]:
        """Overridden, and what fills in its variables once its expressions are evaluated.

        Until then each has a random name. So a password that starts with `@` is not taken for an
        expression, and `${NAME}` in a pipeline's parameter is not taken for a variable.
        """
        if service.name.casefold() in self.retired:
            raise self.node.error(
                f"Its override of the linked service '{service.name}' was renamed, deleted or "
                "misspelt, so that store is not opened as written. Mend the override, or publish "
                "and start a new run. If it is a new one of that name, save the environment again."
            )
        override = self._override(service.name)
        if not isinstance(override.value, dict):
            return service, lambda value: value
        mark = uuid4().hex
        marked = with_texts(override.value, lambda text: VARIABLE.sub(rf"{mark}\g<1>{mark}", text))

        def fill(text: str) -> str:
            return re.sub(rf"{mark}(\w+?){mark}", lambda m: self._variable(m[1], override), text)

        return self._with_override(service, marked), lambda value: with_texts(value, fill)

    def global_parameters(self, declared: JsonObject) -> JsonObject:
        given = self.node.get("global_parameters").members()
        return _merged(declared, {name: self.filled(node) for name, node in given.items()})

    def secrets_in_global_parameters(self) -> set[str]:
        return self._values_in(self.node.get("global_parameters"))

    def vault_secret(self, vault_names: Sequence[str], name: str) -> str | None:
        node = self.supplied_secret(vault_names, name)
        return None if node is None else str(self.filled(node))

    def supplied_secret(self, vault_names: Sequence[str], name: str) -> Node | None:
        """From the vault's own section, or else from those that stand for any vault."""
        secrets = self.node.get("secrets")
        own = (secrets.get(vault) for vault in vault_names)
        sections = [*(each for each in own if isinstance(each.value, dict)), secrets]
        return next((s.get(name) for s in sections if isinstance(s.get(name).value, str)), None)

    def queue_for(self, runtime: str) -> str | None:
        node = self.node.get("runtimes").get(runtime)
        return node.text() if node.present else None

    def folder_for(self, path: str) -> str | None:
        """By the longest entry of `paths` that the path starts with, as Windows would compare."""
        parts = _parts(path)
        matches = [
            (len(start), folder.text())
            for written, folder in self.node.get("paths").members().items()
            if (start := _parts(written.casefold())) == _parts(path.casefold())[: len(start)]
        ]
        if not matches:
            return None
        length, folder = max(matches)
        return "/".join([folder.rstrip("/\\"), *parts[length:]]) or "/"

    def filled(self, node: Node) -> Json:
        def fill(text: str) -> str:
            return VARIABLE.sub(lambda match: self._variable(match[1], node), text)

        return with_texts(node.value, fill)

    def require_fit(self, definitions: Definitions, catalog: Catalog) -> None:
        """A misspelt override would leave the store that it was to replace in use."""
        known = [each.name for each in definitions.of_kind(Kind.LINKED_SERVICE)]
        for name, node in self.node.get("linked_services").members().items():
            if (service := definitions.find(Kind.LINKED_SERVICE, name)) is None:
                raise node.error(
                    f"It overrides the linked service '{name}', which the factory does not have."
                    f"{did_you_mean(name, known)}"
                )
            self.require_effect_on(service, catalog)

    def require_effect_on(self, service: Resource, catalog: Catalog) -> None:
        if isinstance((override := self._override(service.name)).value, dict):
            written, overridden = map(LinkedService.of, (service, self.overridden(service)))
            require_effect(override, written, overridden, catalog)

    def after(self, earlier: "Environment", definitions: Definitions) -> "Environment":
        """As the successor of `earlier`, written for those definitions.

        Runs under way, reruns and what is still published may have a linked service under its old
        name. Without its override they would reach the store that it was there to replace.
        """
        known = {each.name.casefold() for each in definitions.of_kind(Kind.LINKED_SERVICE)}
        lost = {*earlier.retired, *earlier._overridden_names} - self._overridden_names
        meant = known if self._overridden_names <= known else set()
        return replace(self, retired=sorted(lost - meant))

    def secrets_in_override(self, linked_service: str) -> set[str]:
        return self._values_in(self._override(linked_service))

    def _values_in(self, node: Node) -> set[str]:
        section = Environment(settings={"section": node.value})
        return {self.variables.get(name, "") for name in section.variable_names} - {""}

    @property
    def _overridden_names(self) -> set[str]:
        return set(map(str.casefold, self.node.get("linked_services").members()))

    def _override(self, linked_service: str) -> Node:
        return self.node.get("linked_services").get(linked_service)

    def _with_override(self, service: Resource, override: Json) -> Resource:
        if not isinstance(override, dict):
            return service
        given = {key: value for key, value in override.items() if key.casefold() != "type"}
        new_type = Node(override, service.root.place).get("type").value
        written = service.properties.get("typeProperties")
        kept = {} if new_type else without_overridden(written, Node(given, written.place))
        changes: JsonObject = {"typeProperties": _merged(kept, given)}
        if new_type:
            changes["type"] = new_type
        properties = service.properties.as_dict()
        document = _merged(service.document, {"properties": _merged(properties, changes)})
        return Resource(service.kind, service.name, document)

    def _variable(self, name: str, needed_by: Node) -> str:
        if value := self.variables.get(name):
            return value
        raise DefinitionError(
            needed_by.place, f"The variable {name} has no value. {self.how_to_set}"
        )


def _merged(under: JsonObject, over: JsonObject) -> JsonObject:
    spelled = {key.casefold(): key for key in under}
    return under | {spelled.get(key.casefold(), key): value for key, value in over.items()}


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", path) if part]
