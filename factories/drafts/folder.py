"""The files of a served folder, as a draft that everyone shares."""

import re
import uuid
from contextlib import suppress
from itertools import chain, combinations
from pathlib import Path

from factories.catalog import Catalog
from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.folder import BrokenFile, FactoryFolder, read_culture, read_folder
from factories.definitions.json_text import decode, dump_document
from factories.definitions.masking import keep_secrets, mask
from factories.definitions.resources import Definitions, Kind, Resource
from factories.drafts.base import Draft, DraftError
from factories.models import Factory, KeptSecrets
from factories.sealing import seal, unseal
from factories.versions import (
    published_definitions,
    published_ids,
    revealed,
    same_document,
    store_revision,
)


def open_folder(folder: FactoryFolder) -> Factory:
    """The factory that holds this folder's history, made on first use. It starts nothing."""
    with writing():
        factory = Factory.objects.filter(folder=str(folder.path)).first()
        if factory is None:
            name = _free_name(folder.path.name)
            factory = Factory(name=name, key=name.lower(), folder=str(folder.path))
        _follow_folder(factory, folder)
    return factory


def _follow_folder(factory: Factory, folder: FactoryFolder) -> None:
    # What is published keeps its ADF version until the folder is published again.
    adf_version = factory.adf_version if factory.published_id else folder.definitions.adf_version
    current = (adf_version, read_culture(folder.path) or "")
    if current != (factory.adf_version, factory.culture):
        factory.adf_version, factory.culture = current
        with writing():
            factory.save(update_fields=["adf_version", "culture"] if factory.pk else None)


def _free_name(folder_name: str) -> str:
    stem = re.sub(r"[^A-Za-z0-9]+", "-", folder_name)[:56].strip("-")
    stem = stem if len(stem) >= 3 else f"factory-{stem}".strip("-")
    taken = set(Factory.objects.values_list("key", flat=True))
    candidates = (f"{stem}-{count}" if count > 1 else stem for count in range(1, len(taken) + 2))
    return next(name for name in candidates if name.lower() not in taken)


class FolderDraft(Draft):
    def __init__(self, factory: Factory, catalog: Catalog) -> None:
        super().__init__(factory, catalog)
        self._kept = KeptSecrets.objects.filter(factory=factory)
        self.refresh()

    def definitions(self) -> Definitions:
        return self._definitions

    def refresh(self) -> None:
        self._folder = read_folder(
            Path(self.factory.folder), if_unclear=self.factory.version_of_adf
        )
        _follow_folder(self.factory, self._folder)
        sealed = dict(self._kept.values_list("resource_key", "sealed_document"))
        self._definitions = Definitions(
            self._folder.definitions.adf_version,
            (self._with_secrets(each, sealed.get(each.key)) for each in self._folder.definitions),
        )

    def to_publish(self) -> Definitions:
        """The files, but for those left alone while the API changed their resources."""
        merged = (
            published if same_document(mine, base) else mine
            for mine, base, published in self._three_ways().values()
        )
        return Definitions(self.definitions().adf_version, filter(None, merged))

    def to_debug(self) -> Definitions:
        return Definitions(
            self.definitions().adf_version, [*self.to_publish(), *self.definitions()]
        )

    def overridden(self) -> list[str]:
        return [
            key
            for key, (mine, base, published) in self._three_ways().items()
            if same_document(mine, base) and not same_document(mine, published)
        ]

    def conflicts(self) -> list[str]:
        return [
            key
            for key, sides in self._three_ways().items()
            if not any(same_document(*pair) for pair in combinations(sides, 2))
        ]

    def keep_mine(self, resource_key: str) -> None:
        with writing():
            self.factory.lock()
            base = {
                key: each for key, each in self.factory.folder_base.items() if key != resource_key
            }
            if published_id := published_ids(self.factory).get(resource_key):
                base[resource_key] = published_id
            self._set_base(base)

    def discard(self, resource_key: str) -> None:
        with writing():
            mine, _, published = self._three_ways().get(resource_key, (None, None, None))
            if published:
                self._write(published, dump_document(published.document), mine)
            elif mine:
                self._remove(mine)
            self.keep_mine(resource_key)
        self.refresh()

    def mark_published(self) -> None:
        revisions = {
            r.key: store_revision(self.factory, r, self.catalog) for r in self.definitions()
        }
        self._set_base({key: revision.pk for key, revision in revisions.items()})

    def _set_base(self, revision_ids: dict[str, int]) -> None:
        self.factory.folder_base = revision_ids
        self.factory.save(update_fields=["folder_base"])

    def _three_ways(self) -> dict[str, tuple[Resource | None, ...]]:
        """Each resource as the folder has it, as the folder last published it, and as it is now."""
        sides = [
            {resource.key: resource for resource in self.definitions()},
            revealed(self.factory.folder_base),
            {resource.key: resource for resource in published_definitions(self.factory)},
        ]
        return {key: tuple(side.get(key) for side in sides) for key in chain(*sides)}

    def broken_files(self) -> list[BrokenFile]:
        return self._folder.broken

    def text(self, resource: Resource) -> str:
        if self._is_verbatim(resource):
            return decode(self._folder.files[resource.key].read_bytes()).replace("\r\n", "\n")
        return super().text(resource)

    def _is_verbatim(self, resource: Resource) -> bool:
        """Whether the file's own layout and comments are kept. They could hide a secret."""
        plain_kind = resource.kind not in (Kind.LINKED_SERVICE, Kind.GLOBAL_PARAMETERS)
        return plain_kind and mask(resource, self.catalog) == resource

    def _with_secrets(self, resource: Resource, sealed: str | None) -> Resource:
        # If the file's address was changed from outside, its masks stay masks.
        with suppress(DefinitionError):
            if sealed:
                kept = Resource(resource.kind, resource.name, unseal(sealed))
                return keep_secrets(resource, kept, self.catalog)
        return resource

    def _write(self, resource: Resource, text: str, replacing: Resource | None) -> None:
        _refuse_global_parameters(resource)
        file = self._folder.file_for(resource)
        if resource.key not in self._folder.files and file.exists():
            raise DraftError(f"{file} is there already, and holds something else.")
        on_disk = replacing and self._folder.definitions.find(replacing.kind, replacing.name)
        for_file = mask(resource, self.catalog, except_in=on_disk)
        self._kept.filter(resource_key=resource.key).delete()
        if for_file != resource:
            KeptSecrets.objects.create(
                factory=self.factory,
                resource_key=resource.key,
                sealed_document=seal(resource.document),
            )
        _replace_file(
            file, text if self._is_verbatim(resource) else dump_document(for_file.document)
        )
        if replacing and replacing.key != resource.key:
            self._remove(replacing)

    def _remove(self, resource: Resource) -> None:
        _refuse_global_parameters(resource)
        self._kept.filter(resource_key=resource.key).delete()
        file = self._folder.files[resource.key]
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise DraftError(f"{file} cannot be deleted: {error.strerror}.") from None


def _refuse_global_parameters(resource: Resource) -> None:
    if resource.kind is Kind.GLOBAL_PARAMETERS:
        raise DraftError("A folder's global parameters are changed in its file factory/NAME.json.")


def _replace_file(file: Path, text: str) -> None:
    partial = file.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        line_end = "\r\n" if file.exists() and b"\r\n" in file.read_bytes() else "\n"
        file.parent.mkdir(exist_ok=True)
        partial.write_text(text.replace("\r\n", "\n"), encoding="utf-8", newline=line_end)
        partial.replace(file)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise DraftError(f"{file} cannot be written: {error.strerror}.") from None
