"""New resources that belong together, each under a name that the draft does not have yet."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from factories.definitions.editing import free_name
from factories.definitions.errors import Place
from factories.definitions.json_text import dump_document
from factories.definitions.names import named_resource
from factories.definitions.node import Json, JsonObject
from factories.definitions.resources import Definitions, Kind, Resource
from factories.drafts.base import Draft, Write
from factories.expressions.literals import literals
from runner.browsing.opening import store_type_of
from runner.catalog import CATALOG
from runner.copy.sides import Role, location_type, side_for
from runner.stores.tables import TableName

_TABLE_TYPES = {
    "AzureSqlDatabase": "AzureSqlTable",
    "SqlServer": "SqlServerTable",
    "AzureSqlDW": "AzureSqlDWTable",
    "AzureSqlMI": "AzureSqlMITable",
    "PostgreSqlV2": "AzurePostgreSqlTable",
}


class Unanswered(Exception):
    """What the person has yet to say, or to mend."""


def holding(service: Resource) -> str:
    """`files`, `tables`, `http` or `rest`. It is empty for a linked service that holds no data."""
    name = store.names[0] if (store := store_type_of(service)) else ""
    if name in _TABLE_TYPES:
        return "tables"
    other = "files" if location_type(service, CATALOG) else ""
    return {"HttpServer": "http", "RestService": "rest"}.get(name, other)


def services_holding(definitions: Definitions, *kinds: str) -> list[Resource]:
    return [each for each in definitions.of_kind(Kind.LINKED_SERVICE) if holding(each) in kinds]


def family_of(service: Resource) -> str:
    return "postgres" if _table_type(service) == "AzurePostgreSqlTable" else "tsql"


def _table_type(service: Resource) -> str:
    store = store_type_of(service)
    return _TABLE_TYPES[store.names[0] if store else ""]


def table_properties(service: Resource, name: TableName) -> JsonObject:
    named: JsonObject = {**({"schema": name.schema} if name.schema else {}), "table": name.table}
    return {"type": _table_type(service), "typeProperties": named}


def reference(resource: Resource, **parameters: Json) -> JsonObject:
    passed: JsonObject = {"parameters": parameters} if parameters else {}
    return {"referenceName": resource.name, "type": resource.kind.reference_type, **passed}


def stem_of(text: str) -> str:
    """For a resource's name: `sales/daily orders.csv` gives `DailyOrders`."""
    last = text.partition("?")[0].rstrip("/").rpartition("/")[2].partition(".")[0]
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", last))[:60]


@dataclass
class Blueprint:
    definitions: Definitions
    resources: list[Resource] = field(default_factory=list)
    parameters: JsonObject = field(default_factory=dict)
    """For the pipeline, which is added after what it uses."""

    @property
    def pipeline(self) -> Resource:
        return next(each for each in self.resources if each.kind is Kind.PIPELINE)

    def add(self, kind: Kind, name: str, properties: JsonObject) -> Resource:
        """Raises DefinitionError for a name that ADF does not allow."""
        taken = [each.name for each in (*self.definitions, *self.resources) if each.kind is kind]
        if name.casefold() in map(str.casefold, taken):
            name = free_name(name, taken)
        document: JsonObject = {"name": name, "properties": properties}
        self.resources.append(named_resource(kind, document, Place(f"{kind}/{name}")))
        return self.resources[-1]

    def dataset(self, name: str, service: Resource, plain: JsonObject) -> Resource:
        """Nothing in `plain` is taken for an expression."""
        properties = {key: literals(value) for key, value in plain.items()}
        return self.add(Kind.DATASET, name, {"linkedServiceName": reference(service), **properties})

    def add_pipeline(self, name: str, activities: list[JsonObject], **more: Json) -> Resource:
        declared: JsonObject = {"parameters": self.parameters} if self.parameters else {}
        return self.add(Kind.PIPELINE, name, {**more, "activities": activities, **declared})

    def side(self, dataset: Resource, role: Role, **settings: Json) -> JsonObject:
        side = side_for(dataset, role, self.definitions, CATALOG)
        for key, value in settings.items():
            own = side.get(key)
            side[key] = own | value if isinstance(own, dict) and isinstance(value, dict) else value
        return side


def copy_activity(name: str, reads: JsonObject, writes: JsonObject, **settings: Json) -> JsonObject:
    return {
        "name": name,
        "type": "Copy",
        "inputs": [reads],
        "outputs": [writes],
        "typeProperties": settings,
    }


def add_to_draft(draft: Draft, draw: Callable[[Blueprint], None]) -> Blueprint:
    """All or nothing. The names are chosen in the draft's turn, so they are still free."""
    with draft.changing():
        draw(blueprint := Blueprint(draft.definitions()))
        draft.apply(
            [Write(each, None, dump_document(each.document)) for each in blueprint.resources]
        )
    return blueprint
