"""The files of a served folder, as a draft that everyone shares."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from pathlib import Path

from factories.catalog import Catalog
from factories.changes import is_same
from factories.database import writing
from factories.definitions.editing import put, remove
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.folder import BrokenFile, FactoryFolder, read_culture, read_folder
from factories.definitions.json_edits import rewrite
from factories.definitions.json_text import JsonSyntaxError, dump_document, parse_document
from factories.definitions.masking import keep_secrets, mask, masked
from factories.definitions.node import Node
from factories.definitions.resources import Definitions, Kind, Resource, remembered
from factories.drafts.base import Draft, DraftError, Write
from factories.drafts.files import change_files, read_text
from factories.models import Factory, KeptSecrets
from factories.sealing import seal, unseal
from factories.versions import published_definitions, published_ids, revealed, store_revisions


def open_folder(folder: FactoryFolder, source: Path | None = None) -> Factory:
    """The factory that holds this folder's history, made on first use. It starts nothing.

    Its draft is read from `source`, which may be a template or a zip in that folder.
    """
    source = source or folder.path
    with writing():
        factory = Factory.objects.filter(folder=str(source)).first()
        if factory is None:
            name = _free_name(source.stem if source == folder.packed else source.name)
            factory = Factory(name=name, key=name.lower(), folder=str(source))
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


_Sides = tuple[Resource | None, Resource | None, Resource | None]


@dataclass
class _Reading:
    """The folder at one moment."""

    factory: Factory
    folder: FactoryFolder
    definitions: Definitions

    @cached_property
    def three_ways(self) -> dict[str, _Sides]:
        """Each resource as the folder has it, as the folder last published it, and as it is now."""
        ids, published = published_ids(self.factory), published_definitions(self.factory)
        base_ids = self.factory.folder_base
        base = {key: published.get(key) for key in base_ids}
        base |= revealed({key: each for key, each in base_ids.items() if each != ids.get(key)})
        keys = chain((each.key for each in self.definitions), base, ids)
        return {
            key: (self.definitions.get(key), base.get(key), published.get(key))
            for key in dict.fromkeys(keys)
        }

    @cached_property
    def merged(self) -> Definitions:
        merged = (
            published if is_same(mine, base) else mine
            for mine, base, published in self.three_ways.values()
        )
        return Definitions(self.definitions.adf_version, filter(None, merged))


class FolderDraft(Draft):
    def __init__(self, factory: Factory, catalog: Catalog) -> None:
        super().__init__(factory, catalog, "folder")
        self._kept = KeptSecrets.objects.filter(factory=factory)
        self._reading: _Reading | None = self._read()

    def _read(self) -> _Reading:
        source = Path(self.factory.folder)
        if source.is_file():
            # `run` uses this module too, and starts sooner without that one.
            from factories.definitions.sources import read_packed

            folder = read_packed(source, self.catalog)
        else:
            folder = read_folder(source, if_unclear=self.factory.version_of_adf)
        _follow_folder(self.factory, folder)
        sealed = dict(self._kept.values_list("resource_key", "sealed_document"))
        resources = (
            _with_secrets(each, sealed[each.key], self.catalog) if each.key in sealed else each
            for each in folder.definitions
        )
        return _Reading(
            self.factory, folder, Definitions(folder.definitions.adf_version, resources)
        )

    @property
    def _now(self) -> _Reading:
        self._reading = self._reading or self._read()
        return self._reading

    def definitions(self) -> Definitions:
        return self._now.definitions

    def refresh(self) -> None:
        self._reading = None

    def to_publish(self) -> Definitions:
        """The files, but for those left alone while the API changed their resources."""
        return self._now.merged

    def to_debug(self) -> Definitions:
        return Definitions(
            self.definitions().adf_version, [*self.to_publish(), *self.definitions()]
        )

    def overridden(self) -> list[str]:
        return [
            key
            for key, (mine, base, published) in self._now.three_ways.items()
            if base is not published and is_same(mine, base) and not is_same(mine, published)
        ]

    def conflicts(self) -> list[str]:
        return [
            key
            for key, sides in self._now.three_ways.items()
            if sides[1] is not sides[2] and not any(is_same(*two) for two in combinations(sides, 2))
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

    def _discard(self, resource_key: str) -> None:
        mine, _, published = self._now.three_ways.get(resource_key, (None, None, None))
        self._store([Write(published, mine)])
        self.keep_mine(resource_key)

    def mark_published(self) -> None:
        super().mark_published()
        self._set_base(store_revisions(self.factory, self.definitions(), self.catalog))

    def _set_base(self, revision_ids: dict[str, int]) -> None:
        self.factory.folder_base = revision_ids
        self.factory.save(update_fields=["folder_base"])
        self.refresh()

    def broken_files(self) -> list[BrokenFile]:
        return self._now.folder.broken

    def text(self, resource: Resource) -> str:
        file = None if self._now.folder.packed else self._now.folder.files.get(resource.key)
        return read_text(file) if file and self._is_verbatim(resource) else super().text(resource)

    def _is_verbatim(self, resource: Resource) -> bool:
        """Whether the file's own layout and comments are shown. They could hide a secret."""
        plain_kind = resource.kind not in (Kind.LINKED_SERVICE, Kind.GLOBAL_PARAMETERS)
        return plain_kind and masked(resource, self.catalog) == resource

    def _store(self, writes: list[Write]) -> None:
        folder = self._now.folder
        if folder.packed:
            raise DraftError(
                f"This factory is read from {folder.packed.name}, which cannot be edited here. "
                "`headrace import` makes a folder of it."
            )
        replaced = [write.replacing for write in writes if write.replacing]
        texts: dict[Path, str | None] = {}
        for old in replaced:
            file, is_shared = folder.files[old.key], old.kind is Kind.GLOBAL_PARAMETERS
            texts[file] = _with_global_parameters(file, None) if is_shared else None
        kept = set(self._kept.values_list("resource_key", flat=True))
        for key in kept & {r.key for w in writes for r in (w.resource, w.replacing) if r}:
            self._kept.filter(resource_key=key).delete()
        for write in writes:
            if resource := write.resource:
                file = folder.file_for(resource)
                is_shared = resource.kind is Kind.GLOBAL_PARAMETERS
                if not is_shared and texts.get(file, file.exists() or None) is not None:
                    raise DraftError(f"{file} is there already, and holds something else.")
                texts[file] = self._text_for_file(resource, write)
        change_files(texts)

    def _text_for_file(self, resource: Resource, write: Write) -> str:
        """A secret that the file does not show already is kept in the database."""
        folder = self._now.folder
        on_disk = write.replacing and folder.definitions.get(write.replacing.key)
        for_file = mask(resource, self.catalog, except_in=on_disk)
        if for_file != resource:
            KeptSecrets.objects.create(
                factory=self.factory,
                resource_key=resource.key,
                sealed_document=seal(resource.document),
            )
        if resource.kind is Kind.GLOBAL_PARAMETERS:
            return _with_global_parameters(folder.file_for(resource), for_file)
        if write.text and self._is_verbatim(resource):
            return rewrite(write.text, resource.document)
        with suppress(JsonSyntaxError):
            # Comments that were never shown must not come into view now.
            if on_disk and (self._is_verbatim(on_disk) or not self._is_verbatim(resource)):
                return rewrite(read_text(folder.files[on_disk.key]), for_file.document)
        return dump_document(for_file.document)


@remembered
def _with_secrets(resource: Resource, sealed: str, catalog: Catalog) -> Resource:
    # If the file's address was changed from outside, its masks stay masks.
    with suppress(DefinitionError):
        return keep_secrets(
            resource, Resource(resource.kind, resource.name, unseal(sealed)), catalog
        )
    return resource


def _with_global_parameters(file: Path, resource: Resource | None) -> str:
    """The factory's own file, in which all else stays as it is."""
    if resource:
        resource.properties.members()
        for key in {key.lower() for key in resource.document} - {"name", "properties"}:
            raise resource.root.get(key).error(f"The file {file.name} has no place for '{key}'.")
    text = read_text(file) if file.exists() else dump_document({"name": file.stem})
    try:
        document = parse_document(text)
    except JsonSyntaxError as error:
        raise DraftError(f"Mend {file} first. {error}") from None
    place = Place(f"{Kind.GLOBAL_PARAMETERS}/{file.stem}")
    node = Node(document, place).get("properties").get("globalParameters")
    if resource:
        put(document, node, resource.properties.value or {})
    else:
        remove(document, node)
    return rewrite(text, document)
