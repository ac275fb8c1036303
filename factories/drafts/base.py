"""What every draft can do, wherever it is kept."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db.models import Q

from factories.catalog import Catalog
from factories.changes import Change, changes_between, in_turn, is_same
from factories.database import writing
from factories.definitions.connection_strings import MASK
from factories.definitions.errors import Place
from factories.definitions.folder import BrokenFile
from factories.definitions.following import (
    InnerRenames,
    Origins,
    followers,
    renamed_ends,
    renamed_parameters,
    under_name,
    with_new_names,
)
from factories.definitions.json_text import dump_document, parse_document
from factories.definitions.masking import keep_secrets, masked, secret_values
from factories.definitions.names import named_resource
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.usage import GLOBAL_PARAMETERS, Usage, usages_of
from factories.models import DraftRename, Factory, Version
from factories.validation.remembering import findings_of
from factories.validation.report import Report, validate
from factories.versions import published_definitions, store_snapshot

_NAMED_IN_A_MESSAGE = 3


class DraftError(Exception):
    """A change was refused, and nothing was changed."""


class EditConflict(DraftError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"'{name}' was changed elsewhere after you opened it, so it was not saved."
        )


class StillUsed(DraftError):
    def __init__(self, name: str, usages: list[Usage]) -> None:
        users = list(dict.fromkeys(f"{u.user.kind.label} '{u.user.name}'" for u in usages))
        more = len(users) - _NAMED_IN_A_MESSAGE
        names = ", ".join(users[:_NAMED_IN_A_MESSAGE]) + (f" and {more:,} more" if more > 0 else "")
        super().__init__(f"'{name}' cannot be deleted, as it is used by {names}.")
        self.usages = usages


@dataclass(frozen=True)
class Write:
    resource: Resource | None
    """None deletes `replacing`."""
    replacing: Resource | None
    text: str = ""
    """As it was typed, if it was."""


@dataclass(frozen=True)
class Saved:
    resource: Resource
    followers: list[Resource] = field(default_factory=list)
    """The others that were changed, because they name something that it renamed."""


class Draft(ABC):
    called = "your draft"
    is_shared = False

    def __init__(self, factory: Factory, catalog: Catalog, owner: str) -> None:
        self.factory = factory
        self.catalog = catalog
        self.owner = owner
        self._renames = DraftRename.objects.filter(factory=factory, draft=owner)

    @abstractmethod
    def definitions(self) -> Definitions:
        """With their secrets. `text` is what a person may see."""

    @abstractmethod
    def refresh(self) -> None:
        """Forget what was read, as it may have been changed from elsewhere."""

    @abstractmethod
    def _store(self, writes: list[Write]) -> None:
        """All or nothing."""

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
    def _discard(self, resource_key: str) -> None: ...

    def discard(self, resource_key: str) -> None:
        """Go back to the published resource. If it was renamed, all that names it goes back too."""
        with self.changing():
            old_key = next((old for old, new in self.renames().items() if new == resource_key), "")
            stored = self.definitions().get(resource_key)
            published = published_definitions(self.factory).get(old_key)
            if stored and published:
                self._save(stored, under_name(stored, published.name), "", {})
                self.refresh()
                resource_key = old_key
            self._renames.filter(Q(old_key=resource_key) | Q(new_key=resource_key)).delete()
            self._discard(resource_key)

    def obstacle(self) -> str:
        """Why it cannot be published as things stand, whatever it holds."""
        return ""

    def mark_published(self) -> None:
        """`to_publish` has just become the published version."""
        self._renames.all().delete()

    def to_debug(self) -> Definitions:
        """Whatever the editor shows is what runs."""
        return self.to_publish()

    def overridden(self) -> list[str]:
        """The keys of resources that the API has changed, and that this draft has yet to follow."""
        return []

    def text(self, resource: Resource) -> str:
        return dump_document(masked(resource, self.catalog).document)

    def tag(self, resource: Resource) -> str:
        """Changes whenever `text` does."""
        return _tag_of(self.text(resource))

    def read(
        self, kind: Kind, text: str, *, opened_as: str = "", origins: Origins | None = None
    ) -> Resource:
        """What saving that text would store, with the secrets that its masks stand for."""
        resource = named_resource(kind, parse_document(text), Place(f"{kind}/{opened_as or 'new'}"))
        stored = self.definitions().find(kind, opened_as)
        if stored is None or MASK not in json.dumps(resource.document):
            return resource
        shown = masked(stored, self.catalog)
        renamed = InnerRenames.between(shown, resource, origins or {}).applied_to(stored)
        restored = keep_secrets(resource, renamed, self.catalog)
        if json.dumps(restored.document).count(MASK) > json.dumps(stored.document).count(MASK):
            self._require_still_secret(stored, renamed)
        return restored

    def _require_still_secret(self, before: Resource, after: Resource) -> None:
        """A parameter's value can be a secret by its name alone."""
        if secret_values(before, self.catalog) - secret_values(after, self.catalog):
            raise DraftError(
                f"Under the new name, a secret in the {before.kind.label} '{before.name}' would no "
                "longer be hidden. Keep the name's ending, or make that value a SecureString."
            )

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Take turns with everyone else, and begin from how things stand now."""
        try:
            with writing():
                self.factory.lock()
                self.refresh()
                yield
        finally:
            self.refresh()

    def apply(self, writes: list[Write]) -> None:
        """All or nothing. Call it within `changing`."""
        step = {w.replacing.key: w.resource.key for w in writes if w.replacing and w.resource}
        gone = {w.replacing.key for w in writes if w.replacing and not w.resource}
        step = {old: new for old, new in step.items() if old != new}
        if step or gone:
            kept = {old: new for old, new in self._renames_to_keep().items() if new not in gone}
            self._renames.all().delete()
            DraftRename.objects.bulk_create(
                DraftRename(factory=self.factory, draft=self.owner, old_key=old, new_key=new)
                for old, new in in_turn([kept, step]).items()
            )
        self._store(writes)

    def save(self, kind: Kind, text: str, *, opened_as: str = "", tag: str = "") -> Resource:
        return self.save_edit(kind, text, opened_as=opened_as, tag=tag, origins={}).resource

    def save_edit(
        self, kind: Kind, text: str, *, opened_as: str, tag: str, origins: Origins
    ) -> Saved:
        """Save a new resource, or the one that was opened with that name and tag.

        A resource with faults is saved too: only publishing needs a sound factory.
        """
        with self.changing():
            stored = self.definitions().find(kind, opened_as)
            if stored and tag == _tag_of(text):
                # Nothing was typed, so there is nothing to write over anyone's change.
                return Saved(stored)
            if stored and tag != self.tag(stored):
                raise EditConflict(stored.name)
            resource = self.read(kind, text, opened_as=opened_as, origins=origins)
            return self._save(stored, resource, text, origins)

    def _save(
        self, stored: Resource | None, resource: Resource, text: str, origins: Origins
    ) -> Saved:
        name, namesake = resource.root.get("name"), self.definitions().get(resource.key)
        if namesake and namesake is not stored:
            raise name.error(f"There is already a {resource.kind.label} named '{namesake.name}'.")
        if resource.kind is Kind.GLOBAL_PARAMETERS and resource.key != GLOBAL_PARAMETERS:
            raise name.error("The global parameters are always named 'default'.")
        others = []
        if stored:
            parameters = renamed_parameters(stored, resource, origins)
            ends = renamed_ends(stored, resource, origins)
            others = list(followers(stored, resource.name, parameters, ends, self.definitions()))
            if stored.name != resource.name:
                resource = with_new_names(resource, {stored.key: resource.name})
        for before, after in others:
            self._require_still_secret(before, after)
        self.apply([Write(resource, stored, text), *(Write(new, old) for old, new in others)])
        return Saved(resource, [after for _, after in others])

    def delete(self, kind: Kind, name: str, *, tag: str) -> None:
        with self.changing():
            resource = self.definitions().require(kind, name)
            if tag != self.tag(resource):
                raise DraftError(
                    f"'{name}' was changed elsewhere after you opened it. Reload it first."
                )
            if usages := usages_of(resource.key, self.definitions()):
                raise StillUsed(resource.name, usages)
            self.apply([Write(None, resource)])

    def renames(self) -> dict[str, str]:
        """Of published resources: new keys by old ones. One that git has undone is left out."""
        recorded = self._recorded_renames()
        if not recorded:
            return {}
        published, mine = published_definitions(self.factory), self.to_publish()
        return {
            old: new
            for old, new in recorded.items()
            if published.get(old)
            and mine.get(new)
            and not is_same(published.get(old), mine.get(old))
        }

    def _recorded_renames(self) -> dict[str, str]:
        return dict(self._renames.values_list("old_key", "new_key"))

    def _renames_to_keep(self) -> dict[str, str]:
        """Those that the next rename is recorded on top of."""
        return self.renames()

    def changes(self) -> list[Change]:
        return changes_between(
            published_definitions(self.factory), self.to_publish(), self.renames()
        )

    def validate(self) -> Report:
        unreadable = (file.error for file in self.broken_files())
        return validate(self.to_publish(), self.catalog, unreadable, findings_of)

    def snapshot(self, author: str) -> Version:
        return store_snapshot(self.factory, self.to_debug(), self.catalog, author=author)


def _tag_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
