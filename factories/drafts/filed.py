"""A draft that is kept as files, which hold masks where secrets were typed."""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from pathlib import Path

from factories.changes import is_same
from factories.database import writing
from factories.definitions.editing import put, remove
from factories.definitions.errors import Place
from factories.definitions.folder import BrokenFile, FactoryFolder
from factories.definitions.json_edits import rewrite
from factories.definitions.json_text import JsonSyntaxError, dump_document, parse_document
from factories.definitions.masking import mask, masked
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Definitions, Kind, Resource
from factories.drafts.base import Draft, DraftError, Write
from factories.models import Factory
from factories.versions import published_definitions, published_ids, revealed, store_revisions

_Sides = tuple[Resource | None, Resource | None, Resource | None]


@dataclass
class Reading:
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


class FiledDraft(Draft):
    is_shared = True
    _reading: Reading | None = None

    @abstractmethod
    def _read(self) -> Reading: ...

    @abstractmethod
    def _exists(self, file: Path) -> bool: ...

    @abstractmethod
    def _read_text(self, file: Path) -> str: ...

    @abstractmethod
    def _put(self, texts: dict[Path, str | None], kept: dict[str, Resource | None]) -> None:
        """All or nothing. `kept` has, by key, the whole of each resource whose file has masks."""

    def _file_for(self, resource: Resource) -> Path:
        return self._now.folder.file_for(resource)

    def _new_text(self, document: JsonObject) -> str:
        """For a file that has no layout to keep."""
        return dump_document(document)

    @property
    def _now(self) -> Reading:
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
        self.factory.set_folder_base(revision_ids)
        self.refresh()

    def broken_files(self) -> list[BrokenFile]:
        return self._now.folder.broken

    def text(self, resource: Resource) -> str:
        file = None if self._now.folder.packed else self._now.folder.files.get(resource.key)
        if file and self._is_verbatim(resource):
            return self._read_text(file)
        return super().text(resource)

    def _is_verbatim(self, resource: Resource) -> bool:
        """Whether the file's own layout and comments are shown. They could hide a secret."""
        plain_kind = resource.kind not in (Kind.LINKED_SERVICE, Kind.GLOBAL_PARAMETERS)
        return plain_kind and masked(resource, self.catalog) == resource

    def _store(self, writes: list[Write]) -> None:
        folder = self._now.folder
        texts: dict[Path, str | None] = {}
        kept: dict[str, Resource | None] = {}
        for old in (write.replacing for write in writes if write.replacing):
            file, is_shared = folder.files[old.key], old.kind is Kind.GLOBAL_PARAMETERS
            texts[file] = self._factory_file(file, None) if is_shared else None
            kept[old.key] = None
        for write in writes:
            if resource := write.resource:
                file = self._file_for(resource)
                is_shared = resource.kind is Kind.GLOBAL_PARAMETERS
                if not is_shared and texts.get(file, self._exists(file) or None) is not None:
                    raise DraftError(f"{file} is there already, and holds something else.")
                filed = write.replacing and folder.definitions.get(write.replacing.key)
                # A secret that the file does not show already is kept in the database.
                for_file = mask(resource, self.catalog, except_in=filed)
                kept[resource.key] = None if for_file == resource else resource
                texts[file] = (
                    self._factory_file(file, for_file)
                    if is_shared
                    else self._text_for_file(resource, for_file, filed, write.text)
                )
        self._put(texts, kept)

    def _text_for_file(
        self, resource: Resource, for_file: Resource, filed: Resource | None, typed: str
    ) -> str:
        is_verbatim = self._is_verbatim(resource)
        if typed and is_verbatim:
            return rewrite(typed, resource.document)
        with suppress(JsonSyntaxError):
            # Comments that were never shown must not come into view now.
            if filed and (self._is_verbatim(filed) or not is_verbatim):
                file = self._now.folder.files[filed.key]
                return rewrite(self._read_text(file), for_file.document)
        return self._new_text(for_file.document)

    def _factory_file(self, file: Path, resource: Resource | None) -> str:
        text = self._read_text(file) if self._exists(file) else self._new_text({"name": file.stem})
        return _with_global_parameters(file, text, resource)


def _with_global_parameters(file: Path, text: str, resource: Resource | None) -> str:
    """The factory's own file, in which all else stays as it is."""
    if resource:
        resource.properties.members()
        for key in {key.lower() for key in resource.document} - {"name", "properties"}:
            raise resource.root.get(key).error(f"The file {file.name} has no place for '{key}'.")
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
