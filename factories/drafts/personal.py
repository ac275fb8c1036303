"""One person's changes over the published version."""

from factories.catalog import Catalog
from factories.database import writing
from factories.definitions.resources import Definitions
from factories.drafts.base import Draft, Write
from factories.models import DraftChange, Factory
from factories.versions import published_definitions, published_ids, revealed, store_revisions


class PersonalDraft(Draft):
    def __init__(self, factory: Factory, catalog: Catalog, owner: str) -> None:
        super().__init__(factory, catalog, owner)
        self._changes = DraftChange.objects.filter(factory=factory, draft=owner)
        self._definitions: Definitions | None = None

    def definitions(self) -> Definitions:
        if self._definitions is None:
            resources = {each.key: each for each in published_definitions(self.factory)}
            changed = dict(self._changes.values_list("resource_key", "revision_id"))
            for key in changed:
                resources.pop(key, None)
            resources |= revealed({key: each for key, each in changed.items() if each})
            self._definitions = Definitions(self.factory.version_of_adf, resources.values())
        return self._definitions

    def refresh(self) -> None:
        self._definitions = None

    def to_publish(self) -> Definitions:
        return self.definitions()

    def conflicts(self) -> list[str]:
        published = published_ids(self.factory)
        changes = self._changes.values_list("resource_key", "base_id", "revision_id")
        return [key for key, *sides in changes if published.get(key) not in sides]

    def keep_mine(self, resource_key: str) -> None:
        with writing():
            base_id = published_ids(self.factory).get(resource_key)
            self._changes.filter(resource_key=resource_key).update(base=base_id)

    def mark_published(self) -> None:
        super().mark_published()
        self._changes.delete()
        self.refresh()

    def _discard(self, resource_key: str) -> None:
        self._changes.filter(resource_key=resource_key).delete()

    def _store(self, writes: list[Write]) -> None:
        ids: dict[str, int | None] = {w.replacing.key: None for w in writes if w.replacing}
        ids |= store_revisions(
            self.factory, (w.resource for w in writes if w.resource), self.catalog
        )
        published = published_ids(self.factory)
        begun = set(self._changes.values_list("resource_key", flat=True))
        for key in ids.keys() & begun:
            if ids[key] == published.get(key):
                self._discard(key)
            else:
                self._changes.filter(resource_key=key).update(revision=ids[key])
        DraftChange.objects.bulk_create(
            DraftChange(
                factory=self.factory,
                draft=self.owner,
                resource_key=key,
                base_id=published.get(key),
                revision_id=revision_id,
            )
            for key, revision_id in ids.items()
            if key not in begun and revision_id != published.get(key)
        )
