"""A resource as it stands in someone's editor, saved or not, and what they have chosen in it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property

from django.http import Http404

from factories.definitions.editing import node_at
from factories.definitions.errors import DefinitionError, JsonPath, Place
from factories.definitions.json_text import parse_document
from factories.definitions.masking import mask
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import AdfVersion, Definitions, Kind, Resource
from factories.definitions.views import Activity, Pipeline
from factories.drafts.base import Draft
from factories.validation.findings import Finding
from factories.validation.rules import check_resource


@dataclass
class Selection:
    """The browser keeps it, and sends it with every request. It goes by name, so undo keeps it."""

    chosen: list[str] = field(default_factory=list)
    """Activities. With just one, the form is that activity's."""
    namesake: int = 0
    """Which one, where a faulty pipeline has several of that name."""
    inside: list[str | int] = field(default_factory=list)
    """The container that the canvas shows, then the way from its `typeProperties` to the list."""
    tab: str = ""
    focus: list[str | int] = field(default_factory=list)
    """A path to jump to. It decides the rest, and is then dropped."""
    imported: JsonObject = field(default_factory=dict)
    """The columns that Import schemas last found, so that Mapping can offer them unconnected."""
    unfinished: str = ""
    """What was last typed into a control of a data flow, if it is not a whole expression."""
    origins: dict[str, str] = field(default_factory=dict)
    """What the forms have renamed, as `following.Origins`, so that Save can follow it."""
    origins_tag: str = ""
    """Of the saved text that those names began in."""

    def origins_since(self, tag: str) -> dict[str, str]:
        return self.origins if tag == self.origins_tag else {}

    @classmethod
    def parse(cls, text: str) -> "Selection":
        try:
            node = Node(json.loads(text or "{}"), Place("The selection"))
            return cls(
                chosen=[each.text() for each in node.get("chosen").items()],
                namesake=node.get("namesake").integer() if node.get("namesake").present else 0,
                inside=list(path_of(node.get("inside"))),
                tab=node.get("tab").text() if node.get("tab").present else "",
                focus=list(path_of(node.get("focus"))),
                imported=node.get("imported").as_dict(),
                unfinished=str(node.get("unfinished").value or ""),
                origins={key: each.text() for key, each in node.get("origins").members().items()},
                origins_tag=str(node.get("origins_tag").value or ""),
            )
        except (ValueError, RecursionError, DefinitionError):
            raise Http404 from None

    def __str__(self) -> str:
        rare = ("unfinished", "origins", "origins_tag")
        return json.dumps({k: v for k, v in asdict(self).items() if v or k not in rare})


def path_of(node: Node) -> JsonPath:
    return tuple(each.value if type(each.value) is int else each.text() for each in node.items())


class OpenDocument:
    """Operations change `content` in place. The cached properties are for afterwards."""

    def __init__(
        self, draft: Draft, kind: Kind, text: str, opened_as: str, selection: Selection
    ) -> None:
        """Raises JsonSyntaxError."""
        self.draft, self.catalog = draft, draft.catalog
        self.kind, self.opened_as, self.selection = kind, opened_as, selection
        self.content: JsonObject = parse_document(text)
        self.is_to_be_formatted = False

    @property
    def adf_version(self) -> AdfVersion:
        return self.draft.definitions().adf_version

    @property
    def resource(self) -> Resource:
        """Its secrets are masks, unless they have just been typed."""
        name = Node(self.content, Place("")).get("name").value
        return Resource(self.kind, name if isinstance(name, str) and name else "new", self.content)

    @property
    def definitions(self) -> Definitions:
        """The draft, with this in place of what was opened."""
        saved = self.draft.definitions()
        replaced = saved.find(self.kind, self.opened_as)
        return Definitions(
            saved.adf_version, [*(r for r in saved if r is not replaced), self.resource]
        )

    def at(self, path: JsonPath) -> Node:
        return node_at(self.resource.root, path)

    @cached_property
    def shown(self) -> Resource:
        """With every secret masked. Pages are drawn from this."""
        return mask(self.resource, self.catalog)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those in this resource."""
        own = self.resource.root.place.resource
        found = check_resource(self.resource, self.definitions, self.catalog)
        return [each for each in found if each.place.resource == own]

    def activities(self, resource: Resource | None = None) -> list[Activity]:
        """At any depth, but for the lists that are too broken to read."""
        found: list[Activity] = []
        with suppress(DefinitionError):
            if self.kind is Kind.PIPELINE:
                found += Pipeline.of(resource or self.resource).activities
        for activity in found:
            with suppress(DefinitionError):
                found += [inner for scope in activity.inner_scopes for inner in scope]
        return found

    def chosen_activity(self, resource: Resource | None = None) -> Activity | None:
        named = [each for each in self.activities(resource) if [each.name] == self.selection.chosen]
        return named[self.selection.namesake % len(named)] if named else None

    def activity_at(self, path: JsonPath) -> Activity | None:
        """The innermost one that holds that place."""
        holder = None
        with suppress(DefinitionError):
            level = Pipeline.of(self.resource).activities if self.kind is Kind.PIPELINE else []
            while inner := next((a for a in level if is_within(path, a.node.place.path)), None):
                holder = inner
                level = [each for scope in inner.inner_scopes for each in scope]
        return holder

    def choose(self, activity: Activity) -> None:
        """It also opens the list that the activity is in."""
        path = activity.node.place.path
        container = self.activity_at(path[:-1])
        self.selection.chosen = [activity.name]
        named = [each.node.place.path for each in self.activities() if each.name == activity.name]
        self.selection.namesake = named.index(path) if path in named else 0
        self.selection.inside = (
            [container.name, *path[len(container.node.place.path) + 1 : -1]] if container else []
        )


def is_within(path: JsonPath, outer: JsonPath) -> bool:
    return path[: len(outer)] == outer
