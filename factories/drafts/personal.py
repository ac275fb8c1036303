"""One person's changes over the published version."""

from factories.catalog import Catalog
from factories.database import writing
from factories.definitions.resources import Definitions, Resource
from factories.drafts.base import Draft
from factories.models import DraftChange, Factory, Version
from factories.versions import published_definitions, store_revision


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

    def conflicts(self) -> list[str]:
        published = self._published_ids()
        return [
            str(change.revision or change.base)
            for change in self._changes.select_related("revision", "base")
            if published.get(change.resource_key) not in (change.base_id, change.revision_id)
        ]

    def mark_published(self) -> None:
        self._changes.delete()
        self.refresh()

    def discard(self, resource_key: str) -> None:
        """Go back to the published resource."""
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
        published_id = self._published_ids().get(resource_key)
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

    def _published_ids(self) -> dict[str, int]:
        if self.factory.published_id is None:
            return {}
        return dict(Version.objects.get(pk=self.factory.published_id).revision_ids)
