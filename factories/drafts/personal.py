"""One person's changes over the published version."""

from factories.catalog import Catalog
from factories.database import writing
from factories.definitions.resources import Definitions, Resource
from factories.drafts.base import Draft
from factories.models import DraftChange, Factory
from factories.versions import published_definitions, published_ids, store_revision


class PersonalDraft(Draft):
    def __init__(self, factory: Factory, catalog: Catalog, owner: str) -> None:
        super().__init__(factory, catalog)
        self._owner = owner
        self._changes = DraftChange.objects.filter(factory=factory, draft=owner)
        self._definitions: Definitions | None = None

    def definitions(self) -> Definitions:
        if self._definitions is None:
            resources = {each.key: each for each in published_definitions(self.factory)}
            for change in self._changes.select_related("revision"):
                resources.pop(change.resource_key, None)
                if change.revision:
                    resources[change.resource_key] = change.revision.reveal()
            self._definitions = Definitions(self.factory.version_of_adf, resources.values())
        return self._definitions

    def refresh(self) -> None:
        self._definitions = None

    def to_publish(self) -> Definitions:
        return self.definitions()

    def conflicts(self) -> list[str]:
        published = published_ids(self.factory)
        return [
            change.resource_key
            for change in self._changes.all()
            if published.get(change.resource_key) not in (change.base_id, change.revision_id)
        ]

    def keep_mine(self, resource_key: str) -> None:
        with writing():
            base_id = published_ids(self.factory).get(resource_key)
            self._changes.filter(resource_key=resource_key).update(base=base_id)

    def mark_published(self) -> None:
        self._changes.delete()
        self.refresh()

    def discard(self, resource_key: str) -> None:
        with writing():
            self._changes.filter(resource_key=resource_key).delete()
        self.refresh()

    def _write(self, resource: Resource, text: str, replacing: Resource | None) -> None:
        if replacing and replacing.key != resource.key:
            self._remove(replacing)
        self._record(resource.key, store_revision(self.factory, resource, self.catalog).pk)

    def _remove(self, resource: Resource) -> None:
        self._record(resource.key, None)

    def _record(self, resource_key: str, revision_id: int | None) -> None:
        published_id = published_ids(self.factory).get(resource_key)
        if revision_id == published_id:
            self.discard(resource_key)
        elif not self._changes.filter(resource_key=resource_key).update(revision=revision_id):
            DraftChange.objects.create(
                factory=self.factory,
                draft=self._owner,
                resource_key=resource_key,
                base_id=published_id,
                revision_id=revision_id,
            )
