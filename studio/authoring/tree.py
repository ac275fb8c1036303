"""The resources of a draft, by kind and by folder."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote

from django.urls import reverse
from django.utils.http import RFC3986_SUBDELIMS
from django.utils.safestring import SafeString

from factories.definitions.resources import Kind, Resource, remembered
from factories.drafts.base import Draft
from factories.drafts.copies import IN_FOLDERS, folder_of
from factories.starters import Starter, starters
from studio.frame.tags import icon, kind_icon

_IN_EITHER = (Kind.PIPELINE, Kind.DATASET, Kind.LINKED_SERVICE)
_ALWAYS_LISTED = {
    1: _IN_EITHER,
    2: (*_IN_EITHER, Kind.DATA_FLOW, Kind.TRIGGER, Kind.GLOBAL_PARAMETERS),
}


@dataclass
class Folder:
    path: str
    folders: "dict[str, Folder]" = field(default_factory=dict)
    resources: list[Resource] = field(default_factory=list)

    @classmethod
    def holding(cls, resources: list[Resource]) -> "Folder":
        top = cls("")
        for resource in resources:
            folder = top
            for step in folder_of(resource):
                path = f"{folder.path}/{step}".removeprefix("/")
                folder = folder.folders.setdefault(step, cls(path))
            folder.resources.append(resource)
        return top

    def inner(self) -> "list[tuple[str, Folder]]":
        return sorted(self.folders.items(), key=lambda each: each[0].casefold())

    def paths(self) -> Iterator[str]:
        for _, folder in self.inner():
            yield folder.path
            yield from folder.paths()


@dataclass(frozen=True)
class Branch:
    kind: Kind
    count: int
    items: SafeString
    starters: list[Starter]
    takes_folders: bool

    @property
    def title(self) -> str:
        return f"{self.kind.label.removesuffix('s')}s".capitalize()


def tree_of(draft: Draft, changed: Collection[str], open_key: str) -> list[Branch]:
    definitions, branches = draft.definitions(), []
    for kind in Kind:
        resources = definitions.of_kind(kind)
        if resources or kind in _ALWAYS_LISTED[definitions.adf_version]:
            start = f"{reverse('author', args=[draft.factory.name])}{kind}/"
            drawn = _Drawing(kind, start, changed, open_key).folder(Folder.holding(resources))
            branches.append(
                Branch(
                    kind,
                    len(resources),
                    SafeString("".join(drawn)),
                    starters(kind, definitions, draft.catalog),
                    kind in IN_FOLDERS and definitions.adf_version == 2,
                )
            )
    return branches


class _Drawing:
    """Not a template, which is slow over thousands of resources. All users' text is escaped."""

    def __init__(self, kind: Kind, start: str, changed: Collection[str], open_key: str) -> None:
        self._start, self._changed, self._open_key = escape(start), changed, open_key
        self._icon, self._folder_icons = kind_icon(kind), icon("chevron-right") + icon("folder")

    def folder(self, folder: Folder) -> Iterator[str]:
        for name, inner in folder.inner():
            yield (
                f'<details class="folder" data-folder="{escape(inner.path)}"><summary class="item">'
                f"{self._folder_icons}<span>{escape(name)}</span></summary><div>"
            )
            yield from self.folder(inner)
            yield "</div></details>"
        for resource in folder.resources:
            name, address = _spellings(resource)
            is_changed = resource.key in self._changed
            current = ' aria-current="page"' * (resource.key == self._open_key)
            yield (
                f'<a class="item" href="{self._start}{address}/" '
                f'title="{name}{" (not published)" * is_changed}"{current}>'
                f"{self._icon}<span>{name}</span>{_DOT * is_changed}</a>"
            )


_DOT = '<i class="dot" aria-hidden="true"></i>'


@remembered
def _spellings(resource: Resource) -> tuple[str, str]:
    """Its name as text, and as `reverse` would put it in an address."""
    return escape(resource.name), escape(quote(resource.name, safe=RFC3986_SUBDELIMS + "~:@"))
