"""The files of a served folder, as a draft that everyone shares."""

from pathlib import Path

from factories.catalog import Catalog
from factories.database import writing
from factories.definitions.folder import FactoryFolder, read_folder
from factories.definitions.masking import keep_secrets_if_safe
from factories.definitions.names import as_factory_name, first_free
from factories.definitions.node import JsonObject
from factories.definitions.resources import Definitions, Resource, remembered
from factories.drafts.base import DraftError, Write
from factories.drafts.filed import FiledDraft, Reading
from factories.drafts.files import change_files, read_text
from factories.environments.environment import LIVE, LOCAL
from factories.environments.options import Options, read_options, seen_from
from factories.environments.stored import current_environment, environment_of
from factories.models import Factory, KeptSecrets
from factories.sealing import seal, unseal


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


def _follow_folder(factory: Factory, folder: FactoryFolder) -> FactoryFolder:
    """Gives the folder as the current environment sees it."""
    options = read_options(folder.path)
    environment = options.environment(current_environment())
    environments = _environments(factory, options, folder.definitions)
    # What is published keeps its ADF version until the folder is published again.
    adf_version = factory.adf_version if factory.published_id else folder.definitions.adf_version
    current = (adf_version, options.culture, environments)
    if not factory.pk or current != (factory.adf_version, factory.culture, factory.environments):
        factory.adf_version, factory.culture, factory.environments = current
        followed = ["adf_version", "culture", "environments"]
        with writing():
            factory.save(update_fields=followed if factory.pk else None)
    return seen_from(environment, folder)


def _environments(factory: Factory, options: Options, definitions: Definitions) -> JsonObject:
    """One that has left the file stays as it was, as another server may be running in it."""
    found: JsonObject = dict(factory.environments)
    for name in {LIVE, LOCAL} & found.keys() | options.environments.keys():
        environment = options.environment(name).after(environment_of(factory, name), definitions)
        found[name] = {"settings": environment.settings, "retired": [*environment.retired]}
    return found


def _free_name(folder_name: str) -> str:
    stem = as_factory_name(folder_name, longest=56)
    stem = stem if len(stem) >= 3 else f"factory-{stem}".strip("-")
    return first_free(stem, "-", set(Factory.objects.values_list("key", flat=True)))


class FolderDraft(FiledDraft):
    called = "the folder"

    def __init__(self, factory: Factory, catalog: Catalog) -> None:
        super().__init__(factory, catalog, "folder")
        self._kept = KeptSecrets.objects.filter(factory=factory)
        self._reading = self._read()

    def _read(self) -> Reading:
        source = Path(self.factory.folder)
        if source.is_file():
            # `run` uses this module too, and starts sooner without that one.
            from factories.definitions.sources import read_packed

            folder = read_packed(source, self.catalog)
        else:
            folder = read_folder(source, if_unclear=self.factory.version_of_adf)
        folder = _follow_folder(self.factory, folder)
        sealed = dict(self._kept.values_list("resource_key", "sealed_document"))
        resources = (
            _with_secrets(each, sealed[each.key], self.catalog) if each.key in sealed else each
            for each in folder.definitions
        )
        return Reading(self.factory, folder, Definitions(folder.definitions.adf_version, resources))

    def _exists(self, file: Path) -> bool:
        return file.exists()

    def _read_text(self, file: Path) -> str:
        return read_text(file)

    def _store(self, writes: list[Write]) -> None:
        folder = self._now.folder
        if folder.packed:
            raise DraftError(
                f"This factory is read from {folder.packed.name}, which cannot be edited here. "
                "`headrace import` makes a folder of it."
            )
        super()._store(writes)

    def _put(self, texts: dict[Path, str | None], kept: dict[str, Resource | None]) -> None:
        for key in kept.keys() & set(self._kept.values_list("resource_key", flat=True)):
            self._kept.filter(resource_key=key).delete()
        KeptSecrets.objects.bulk_create(
            KeptSecrets(factory=self.factory, resource_key=key, sealed_document=seal(each.document))
            for key, each in kept.items()
            if each
        )
        change_files(texts)


@remembered
def _with_secrets(resource: Resource, sealed: str, catalog: Catalog) -> Resource:
    # If the file's address was changed from outside, its masks stay masks.
    kept = Resource(resource.kind, resource.name, unseal(sealed))
    return keep_secrets_if_safe(resource, kept, catalog)
