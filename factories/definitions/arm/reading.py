"""From an ARM template to the factory that it would deploy."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from factories.definitions.arm.companions import linked_name, parameters_files
from factories.definitions.arm.connections import name_connections, placeholders
from factories.definitions.arm.scope import Ledger, Scope, is_unknown
from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.folder import FactoryFolder, UnreadableFactory, gather
from factories.definitions.gaps import GAP
from factories.definitions.json_files import JsonFile, Tree, folders_named
from factories.definitions.json_text import MAX_DEPTH, is_deeper
from factories.definitions.names import FACTORY_NAME, named_resource
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import AdfVersion, Definitions, Kind, Resource
from factories.definitions.source import ENDPOINTS, NETWORKS, Source

DEEPEST_LINK = 5

_VERSIONS: dict[str, AdfVersion] = {"datafactories": 1, "factories": 2}
_KINDS = {f"{kind.lower().removesuffix('s')}s": kind for kind in Kind} | {
    "datapipelines": Kind.PIPELINE,
    "tables": Kind.DATASET,
}
_NETWORK_TYPES = ("managedvirtualnetworks", "managedvirtualnetworks/managedprivateendpoints")

Given = dict[str, Callable[[], Json]]


def read_template(file: JsonFile, tree: Tree, parameters: JsonFile | None = None) -> Source:
    """One resource that cannot be worked out is reported, and the rest still open."""
    reader, notes = _Reader(tree), []
    if parameters is None:
        parameters, others = parameters_files(file.path, tree)
        if others and len(others) < 10:
            names = ", ".join(each.path.name for each in others)
            notes.append(f"Not named after the template, and so not used: {names}.")
    for each in filter(None, (file, parameters)):
        if each.fault:
            raise UnreadableFactory(f"{each.path}: {each.fault}")
    try:
        given = _values_in(parameters) if parameters else {}
        declared = {name.lower() for name in file.root.get("parameters").members()}
        if parameters and (spare := sorted(given.keys() - declared)):
            notes.append(f"The template has no parameters named {', '.join(spare)}.")
        reader.read(_Within(file.path, Scope(file.root, given, reader.ledger)), file.root)
    except DefinitionError as error:
        raise UnreadableFactory(str(error)) from None
    if len(reader.factories) > 1:
        raise UnreadableFactory(
            f"{file.path} deploys several factories. Give each its own template."
        )
    if reader.foreign:
        notes.append(f"Left out, as no part of a factory: {', '.join(sorted(reader.foreign))}.")
    reader.add_global_parameters_beside(file.path)
    sound = [each for _, _, each in reader.readings if isinstance(each, Resource)]
    made = list(placeholders(reader.connections, sound))
    if made:
        names = ", ".join(each.name for each in made)
        notes.append(f"The template asks for linked services, which have no address yet: {names}.")
    resources, files, broken = gather([*reader.readings, *((r.kind, file.path, r) for r in made)])
    version, name = next(iter(reader.factories.values()), (2, ""))
    definitions = Definitions(version, resources)
    return Source(
        FactoryFolder(file.path.parent, definitions, files, broken, file.path, notes),
        reader.side_files,
        {each.key for each in made},
        reader.ledger.secure_texts(),
        name if FACTORY_NAME.match(name) else "",
        is_template=True,
    )


def _values_in(file: JsonFile) -> Given:
    """A parameters file holds no expressions. A Key Vault reference gives a secret that we lack."""
    is_wrapped = any(
        file.root.get(key).present for key in ("$schema", "contentVersion", "parameters")
    )
    entries = (file.root.get("parameters") if is_wrapped else file.root).members()
    values = {
        name.lower(): MASK if entry.get("reference").present else entry.get("value").value
        for name, entry in entries.items()
    }
    return {name: partial(values.get, name) for name in values}


@dataclass(frozen=True)
class _Within:
    """Where a resource is declared."""

    file: Path
    scope: Scope
    links: int = 0
    parent_type: str = ""
    parent_name: str = ""


class _Reader:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.ledger = Ledger()
        self.readings: list[tuple[Kind, Path, Resource | DefinitionError]] = []
        self.side_files: dict[str, JsonObject] = {}
        self.foreign: set[str] = set()
        self.connections: set[str] = set()
        self.factories: dict[str, tuple[AdfVersion, str]] = {}

    def read(self, within: _Within, holder: Node) -> None:
        listed = holder.get("resources")
        # Language version 2 keeps them in an object, by symbolic name.
        for node in listed.members().values() if isinstance(listed.value, dict) else listed.items():
            try:
                for _ in _turns(node, within.scope):
                    self._read_one(within, node)
            except DefinitionError as error:
                if self.ledger.characters_left < 0:
                    raise
                self._fail(within.file, f"At {error.place.json_path}: {error.message}")

    def _fail(self, file: Path, message: str) -> None:
        """For a fault that belongs to no one resource. A pipeline may be what it hides."""
        error = DefinitionError(Place(f"{Kind.PIPELINE}/{file.stem}"), message)
        self.readings.append((Kind.PIPELINE, file, error))

    def _read_one(self, within: _Within, node: Node) -> None:
        scope = within.scope
        written = str(scope.resolve(node.get("type")))
        is_relative = bool(within.parent_type) and "." not in written
        full_type = f"{within.parent_type}/{written}" if is_relative else written
        provider, _, rest = full_type.lower().partition("/")
        family, _, child = rest.partition("/")
        is_ours = provider == "microsoft.datafactory" and family in _VERSIONS
        if not is_ours and full_type.lower() != "microsoft.resources/deployments":
            self.foreign.add(full_type)
            return
        condition = scope.resolve(node.get("condition"))
        if is_unknown(condition):
            raise node.get("condition").error(f"It is not known whether to deploy it: {condition}.")
        if condition is False or str(condition).lower() == "false":
            return
        if not is_ours:
            self._follow(within, node.get("properties"))
            return
        name = Node(scope.resolve(node.get("name")), node.place / "name").text()
        name = f"{within.parent_name}/{name}" if is_relative else name
        factory, *steps = name.split("/")
        self.factories[f"{family}/{factory.lower()}"] = (_VERSIONS[family], factory)
        if node.get("existing").value is not True:
            self._take(within, node, child, steps)
        self.read(replace(within, parent_type=full_type, parent_name=name), node)

    def _take(self, within: _Within, node: Node, child: str, steps: list[str]) -> None:
        properties = node.get("properties")
        if not child:
            shared = (
                properties.get("globalParameters") if isinstance(properties.value, dict) else None
            )
            if shared and shared.value:
                self._add(within, Kind.GLOBAL_PARAMETERS, "default", shared)
        elif not steps or GAP.search(steps[-1]):
            raise node.get("name").error(f"The name is not FACTORY/NAME: {'/'.join(steps)}.")
        elif child in _KINDS:
            kind = _KINDS[child]
            name = "default" if kind is Kind.GLOBAL_PARAMETERS else steps[-1]
            self._add(within, kind, name, properties)
        elif child in _NETWORK_TYPES:
            for step in steps:
                named_resource(Kind.GATEWAY, {"name": step}, node.place)
            path = f"/{ENDPOINTS}/".join(steps)
            document: JsonObject = {"name": steps[-1]}
            if value := within.scope.resolve(properties):
                document["properties"] = value
            self.side_files[f"{NETWORKS}/{path}.json"] = document
        else:
            raise node.error(
                f"Headrace has no place for '{steps[-1]}', one of a factory's {child}."
            )

    def _add(self, within: _Within, kind: Kind, name: str, properties: Node) -> None:
        place = Place(f"{kind}/{name}")
        found: Resource | DefinitionError
        try:
            value = within.scope.resolve(Node(properties.value, place / "properties"))
            if is_deeper(value, MAX_DEPTH - 1):
                raise DefinitionError(place, f"It nests more than {MAX_DEPTH} levels deep.")
            self.connections |= name_connections(value)
            found = named_resource(kind, {"name": name, "properties": value}, place)
        except DefinitionError as error:
            if self.ledger.characters_left < 0:
                raise
            found = DefinitionError(error.place, f"In the {kind.label} '{name}': {error.message}")
        # An export may give the global parameters twice: in the factory, and by themselves.
        if kind is not Kind.GLOBAL_PARAMETERS or all(found != each for *_, each in self.readings):
            self.readings.append((kind, within.file, found))

    def _follow(self, within: _Within, deployment: Node) -> None:
        """A linked template is looked for on this side. Nothing is fetched."""
        if within.links >= DEEPEST_LINK:
            raise deployment.error(f"Templates link to each other over {DEEPEST_LINK} deep.")
        if deployment.get("parametersLink").present:
            raise deployment.error("Headrace cannot read a parametersLink. Give the values here.")
        outer, file, template = within.scope, within.file, deployment.get("template")
        has_own_scope = not template.present or (
            str(deployment.get("expressionEvaluationOptions").get("scope").value).lower() == "inner"
        )
        if not template.present:
            linked = self._linked(within, deployment.get("templateLink"))
            file, template = linked.path, linked.root
        given: Given = {
            name.lower(): partial(_passed_value, outer, entry)
            for name, entry in deployment.get("parameters").members().items()
        }
        scope = Scope(template, given, self.ledger) if has_own_scope else outer
        self.read(_Within(file, scope, within.links + 1), template)

    def _linked(self, within: _Within, link: Node) -> JsonFile:
        name = linked_name(str(within.scope.resolve(link.get("uri", "relativePath"))))
        folder = within.file.parent
        for each in (folder, *self._tree.folders(folder)):
            for file in self._tree.files(each):
                if file.path.name.lower() == name:
                    if file.fault:
                        raise link.error(f"{file.path.name}: {file.fault}")
                    return file
        raise link.error(f"The linked template '{name}' is not beside this one.")

    def add_global_parameters_beside(self, template: Path) -> None:
        """An export that leaves them out of the template puts them in a folder."""
        if any(kind is Kind.GLOBAL_PARAMETERS for kind, *_ in self.readings):
            return
        with suppress(OSError):
            for folder in folders_named("globalParameters", template.parent, self._tree):
                for file in self._tree.files(folder):
                    document: JsonObject = {"name": "default", "properties": file.document}
                    if file.fault:
                        self._fail(file.path, file.fault)
                    elif file.document:
                        shared = Resource(Kind.GLOBAL_PARAMETERS, "default", document)
                        self.readings.append((shared.kind, file.path, shared))


def _passed_value(scope: Scope, entry: Node) -> Json:
    entry = Node(scope.resolve(entry), entry.place)
    return MASK if entry.get("reference").present else entry.get("value").value


def _turns(resource: Node, scope: Scope) -> Iterator[None]:
    """Once, or once for each copy that its loop asks for."""
    loop = resource.get("copy")
    if not loop.present:
        yield
        return
    for index in range(scope.count_of(loop)):
        scope.loops.append((str(loop.get("name").value).lower(), index))
        try:
            yield
        finally:
            scope.loops.pop()
