"""What every draft can do, wherever it is kept."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from factories.catalog import Catalog
from factories.database import writing
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.folder import BrokenFile
from factories.definitions.json_text import dump_document, parse_document
from factories.definitions.masking import keep_secrets, mask
from factories.definitions.names import named_resource
from factories.definitions.references import users_of
from factories.definitions.resources import Definitions, Kind, Resource
from factories.models import Factory, Version
from factories.validation.report import Report, validate
from factories.versions import published_definitions, same_document, store_snapshot


class DraftError(Exception):
    """A change was refused, and nothing was changed."""


class EditConflict(DraftError):
    def __init__(self, name: str) -> None:
        super().__init__(f"'{name}' was changed elsewhere after you opened it, so it was not saved.")


@dataclass(frozen=True)
class Change:
    resource: Resource
    action: Literal["new", "edited", "deleted"]


class Draft(ABC):
    def __init__(self, factory: Factory, catalog: Catalog) -> None:
        self.factory = factory
        self.catalog = catalog

    @abstractmethod
    def definitions(self) -> Definitions:
        """With their secrets. `text` is what a person may see."""

    @abstractmethod
    def refresh(self) -> None:
        """Forget what was read, as it may have been changed from elsewhere."""

    @abstractmethod
    def _write(self, resource: Resource, text: str, replacing: Resource | None) -> None: ...

    @abstractmethod
    def _remove(self, resource: Resource) -> None: ...

    def broken_files(self) -> list[BrokenFile]:
        return []

    @abstractmethod
    def to_publish(self) -> Definitions:
        """The published version with this draft's changes."""

    @abstractmethod
    def conflicts(self) -> list[str]:
        """The keys of the resources that were published from elsewhere since it changed them."""

    @abstractmethod
    def keep_mine(self, resource_key: str) -> None:
        """Settle a conflict: publishing will replace what is published now."""

    @abstractmethod
    def discard(self, resource_key: str) -> None:
        """Go back to the published resource."""

    @abstractmethod
    def mark_published(self) -> None:
        """`to_publish` has just become the published version."""

    def to_debug(self) -> Definitions:
        """Whatever the editor shows is what runs."""
        return self.to_publish()

    def overridden(self) -> list[str]:
        """The keys of resources that the API has changed, and that this draft has yet to follow."""
        return []

    def text(self, resource: Resource) -> str:
        return dump_document(mask(resource, self.catalog).document)

    def tag(self, resource: Resource) -> str:
        """Changes whenever `text` does."""
        return _tag_of(self.text(resource))

    def read(self, kind: Kind, text: str, *, opened_as: str = "") -> Resource:
        """What saving that text would store, with the secrets that its masks stand for."""
        resource = named_resource(kind, parse_document(text), Place(f"{kind}/{opened_as or 'new'}"))
        stored = self.definitions().find(kind, opened_as)
        return keep_secrets(resource, stored, self.catalog) if stored else resource

    def save(self, kind: Kind, text: str, *, opened_as: str = "", tag: str = "") -> Resource:
        """Save a new resource, or the one that was opened with that name and tag.

        A resource with faults is saved too: only publishing needs a sound factory.
        """
        with writing():
            self.factory.lock()
            self.refresh()
            stored = self.definitions().find(kind, opened_as)
            if stored and tag == _tag_of(text):
                # Nothing was typed, so there is nothing to write over anyone's change.
                return stored
            if stored and tag != self.tag(stored):
                raise EditConflict(stored.name)
            resource = self.read(kind, text, opened_as=opened_as)
            namesake = self.definitions().find(kind, resource.name)
            if namesake and namesake is not stored:
                raise DefinitionError(
                    resource.root.get("name").place,
                    f"There is already a {kind.label} named '{namesake.name}'.",
                )
            self._write(resource, text, stored)
        self.refresh()
        return resource

    def delete(self, kind: Kind, name: str, *, tag: str) -> None:
        with writing():
            self.factory.lock()
            self.refresh()
            resource = self.definitions().require(kind, name)
            if tag != self.tag(resource):
                raise DraftError(
                    f"'{name}' was changed elsewhere after you opened it. Reload it first."
                )
            if users := users_of(resource, self.definitions()):
                names = ", ".join(f"{user.kind.label} '{user.name}'" for user in users)
                raise DraftError(f"'{name}' cannot be deleted, as it is used by {names}.")
            self._remove(resource)
        self.refresh()

    def changes(self) -> list[Change]:
        before = {resource.key: resource for resource in published_definitions(self.factory)}
        changes = []
        for resource in self.to_publish():
            published = before.pop(resource.key, None)
            if not published or not same_document(published, resource):
                changes.append(Change(resource, "edited" if published else "new"))
        changes += [Change(resource, "deleted") for resource in before.values()]
        return sorted(changes, key=lambda change: change.resource.key)

    def validate(self) -> Report:
        return validate(self.to_publish(), self.catalog, (f.error for f in self.broken_files()))

    def snapshot(self, author: str) -> Version:
        return store_snapshot(self.factory, self.to_debug(), self.catalog, author=author)


def _tag_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
