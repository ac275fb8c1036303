"""A Copy activity's mapping as rows, in whichever of its two forms the translator has it."""

from contextlib import suppress
from functools import cached_property

from factories.definitions.editing import put, remove
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Resource
from factories.definitions.views import Activity, Dataset
from factories.expressions.binding import is_dynamic
from factories.expressions.literals import literal
from runner.browsing.matching import KEYS, Matching, left_out, match_columns, mirrored, title_of
from runner.browsing.schemas import declared_columns
from runner.copy.sides import Role, traits_of
from studio.authoring.data.subjects import dataset_reference
from studio.authoring.document import OpenDocument

ROLES: tuple[Role, Role] = ("source", "sink")


class Mappings:
    def __init__(self, document: OpenDocument, activity: Activity) -> None:
        self.document, self.activity = document, activity
        self.translator = activity.type_properties.get("translator")

    @cached_property
    def node(self) -> Node:
        """`mappings`, or the older `columnMappings`, which has only names."""
        newer, older = self.translator.get("mappings"), self.translator.get("columnMappings")
        return (
            older if not newer.value and (older.value or self.document.adf_version == 1) else newer
        )

    @property
    def is_older(self) -> bool:
        return str(self.node.place.path[-1]).casefold() == "columnmappings"

    @property
    def is_editable(self) -> bool:
        """Not if an expression gives it, or if it has a shape that rows would not keep."""
        version, value = self.document.adf_version, self.translator.value
        if not isinstance(value, dict | None) or is_dynamic(self.translator, version):
            return False
        if is_dynamic(self.node, version) or self.translator.get("schemaMapping").value:
            return False
        if self.is_older:
            members = self.node.value.values() if isinstance(self.node.value, dict) else ()
            is_plain = isinstance(self.node.value, str | dict | None)
            return is_plain and all(isinstance(each, str) for each in members)
        return isinstance(self.node.value, list | None) and all(
            isinstance(row.value, dict)
            and all(isinstance(row.get(role).value, dict | None) for role in ROLES)
            and not any(is_dynamic(each, 2) for each in (row, *map(row.get, ROLES)))
            for row in self.node.items()
        )

    @cached_property
    def rows(self) -> list[JsonObject]:
        """Change them, then call `write`."""
        if not self.is_editable:
            raise self.translator.error(
                "This mapping is an expression, or has to be edited as JSON."
            )
        if not self.is_older:
            return [row.value for row in self.node.items() if isinstance(row.value, dict)]
        value = self.node.value
        listed = [each.partition(":")[::2] for each in str(value or "").split(",") if each.strip()]
        pairs = [(a, str(b)) for a, b in value.items()] if isinstance(value, dict) else listed
        return [{"source": {"name": a.strip()}, "sink": {"name": b.strip()}} for a, b in pairs]

    def side(self, row: JsonObject, role: Role) -> Node:
        return Node(row, self.node.place).get(role)

    def used(self, role: Role) -> list[Json]:
        return [self.side(row, role).value for row in self.rows]

    def write(self) -> None:
        content = self.document.content
        if not self.rows:
            remove(content, self.node)
            return
        value: Json = self.rows
        if self.is_older:
            pairs = list(zip(*(map(title_of, self.used(role)) for role in ROLES), strict=True))
            if isinstance(self.node.value, dict) and len(dict(pairs)) == len(pairs):
                value = dict(pairs)
            elif odd := [name for pair in pairs for name in pair if {",", ":"} & set(name)]:
                raise self.node.error(f"'columnMappings' has no way to spell the name '{odd[0]}'.")
            else:
                value = ", ".join(f"{source}: {sink}" for source, sink in pairs)
        if not self.translator.get("type").present:
            put(content, self.translator.get("type"), "TabularTranslator")
        put(content, self.node, value)

    def written(self, column: JsonObject) -> JsonObject:
        """A column's name must not be taken for an expression."""
        keeps = self.is_older or self.document.adf_version == 1
        return {
            key: literal(value) if key in KEYS and isinstance(value, str) and not keeps else value
            for key, value in column.items()
        }

    def dataset(self, role: Role) -> Resource | None:
        with suppress(DefinitionError):
            return self.document.definitions.follow(dataset_reference(self.activity, role))
        return None

    def holds_documents(self, role: Role) -> bool:
        traits = traits_of(self.dataset(role), self.document.definitions, self.document.catalog)
        return bool(traits & {"Json", "Xml", "rest", "records"})

    @property
    def key(self) -> str:
        """What imported columns are remembered by. Another dataset has other columns."""
        names = [each.name if each else "" for each in map(self.dataset, ROLES)]
        return "/".join([self.activity.name, *names])

    @property
    def imported(self) -> Node:
        found = Node(self.document.selection.imported, self.translator.place)
        return found if found.get("key").value == self.key else Node(None, found.place)

    def known(self, role: Role) -> list[JsonObject]:
        """That side's columns: as they were last imported, or else as its dataset lists them."""
        if self.imported.present:
            return _objects(self.imported.get(f"{role}s"))
        with suppress(DefinitionError):
            if dataset := self.dataset(role):
                return declared_columns(Dataset.of(dataset), self.document.adf_version)
        return []

    def left_out(self, role: Role) -> list[JsonObject]:
        return left_out(self.known(role), self.used(role))

    def matching(self, imported: Node) -> Matching:
        """For the columns that no row has yet."""
        sources = left_out(_objects(imported.get("sources")), self.used("source"))
        if not imported.get("sinks").present:
            as_paths = bool(imported.get("as_paths").value) and not self.is_older
            return mirrored(sources, as_paths=as_paths, taken=self.used("sink"))
        return match_columns(sources, left_out(_objects(imported.get("sinks")), self.used("sink")))


def _objects(node: Node) -> list[JsonObject]:
    listed = node.value if isinstance(node.value, list) else []
    return [each for each in listed if isinstance(each, dict)]
