"""The Delete activity."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from factories.catalog import Catalog
from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.fields import Settings, flag, integer, no_effect, section, text
from factories.definitions.node import JsonObject
from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Activity, Dataset, Pipeline
from factories.validation.findings import Finding
from runner.activities.base import Outcome, WorkContext, WorkerActivityType
from runner.activities.delete_log import DeleteLog
from runner.activities.delete_targets import emptied_keys, refuse_everything, targets
from runner.activities.on_dataset import DatasetActivity, framed, reference
from runner.copy.datasets.base import Files, Table, as_file_store, locate
from runner.copy.mapping import listing
from runner.copy.settings import ReadSettings
from runner.errors import Cancelled, Failure
from runner.stores.files import Entry, FileStore

_NO_LOG_STORE = "'enableLogging' needs a 'linkedServiceName' in 'logStorageSettings'."
_CONNECTIONS = unless_blank(
    integer("maxConcurrentConnections", "It is only repeated in the output.").optional()
)


class _DeleteReadSettings(ReadSettings):
    connections = _CONNECTIONS


class LogSettings(Settings):
    service = reference("linkedServiceName", "A store of files.", Kind.LINKED_SERVICE).optional()
    path = unless_blank(text("path", "The folder, with its container.").default("delete-logs"))
    level = no_effect("logLevel", "Every file and folder is logged.")
    reliable = no_effect("enableReliableLogging", "The log is written at the end.")


class DeleteSettings(DatasetActivity):
    store = section("storeSettings", "Which files to delete.", _DeleteReadSettings)
    recursive = unless_blank(
        flag("recursive", "Used if 'storeSettings' does not say.").default(False)
    )
    connections = _CONNECTIONS
    is_logged = unless_blank(flag("enableLogging", "List what is deleted.").default(False))
    log = section("logStorageSettings", "Where that list goes.", LogSettings)

    @property
    def is_recursive(self) -> bool:
        return self.recursive if self.store.recursive is None else self.store.recursive

    def files_of(self, data: Files | Table) -> Files:
        if isinstance(data, Table):
            raise self.dataset.node.error(
                f"Delete removes files, and the dataset '{data.dataset.name}' is a table. "
                "Use a Script activity."
            )
        return data

    def log_for(self, context: WorkContext) -> DeleteLog | None:
        if not self.is_logged:
            return None
        if self.log.service is None:
            raise self.node.get("enableLogging").error(_NO_LOG_STORE)
        return DeleteLog(self.log.service, self.log.path, context)


@dataclass
class _Deletion:
    files: Files
    settings: DeleteSettings
    context: WorkContext
    store: FileStore
    log: DeleteLog | None
    deleted: list[Entry] = field(default_factory=list)
    folders: int = 0

    def run(self, entries: list[Entry]) -> None:
        if self.log:
            # A log that cannot be written must stop the work while there is nothing to log.
            self.log.write([])
        if entries:
            self.context.about_to_commit({"target": self.files.label})
        for entry in entries:
            try:
                self._remove(entry)
            except Cancelled:
                self.context.warn(self._account())
                raise
            except Failure as failure:
                self._write_log((entry, failure.message))
                raise self._stopped_by(failure) from None
        self._write_log()

    def output(self) -> JsonObject:
        settings = self.settings
        output: JsonObject = {
            "datasetName": self.files.dataset.name,
            "type": self.files.store_name,
            "recursive": settings.is_recursive,
            "maxConcurrentConnections": settings.store.connections or settings.connections or 1,
            "filesDeleted": len(self.deleted) - self.folders,
            "foldersDeleted": self.folders,
            "logPath": self.log.folder if self.log else None,
        }
        return framed(output, self.context, self.store)

    def _remove(self, entry: Entry) -> None:
        if not entry.is_folder:
            self.store.delete(entry.path)
        else:
            self.store.delete_folder(entry.path)
            if (left := self.store.stat(entry.path)) and left.is_folder:
                self.context.warn(f"The folder '{entry.path}' stays, because it is not empty.")
                return
            self.folders += 1
        self.deleted.append(entry)
        self.context.report(self.output())

    def _write_log(self, failed: tuple[Entry, str] | None = None) -> None:
        try:
            if self.log:
                self.log.write(self.deleted, failed)
        except Failure as failure:
            if not failed:
                raise self._stopped_by(failure) from None
            self.context.warn(f"The log could not be written either. {failure.message}")

    def _stopped_by(self, failure: Failure) -> Failure:
        self.context.report(self.output())
        return Failure(failure.code, f"{self.files.label}: {failure.message} {self._account()}")

    def _account(self) -> str:
        paths = [each.path for each in self.deleted]
        if not paths:
            return "Nothing was deleted."
        return f"Already deleted, in path order up to '{paths[-1]}': {listing(paths)}."


def run_delete(activity: Activity, context: WorkContext) -> Outcome:
    settings = DeleteSettings(activity.type_properties).verified()
    files = settings.files_of(locate(context.datasets(settings.dataset)[0], context.catalog))
    refuse_everything(files, settings.store, _emptied(activity, settings, files, context))
    log = settings.log_for(context)
    if context.unsettled_commit is not None:
        context.warn("A worker was lost partway. What it deleted is not counted or logged here.")
    with context.open_store(files.dataset.linked_service) as opened:
        store = as_file_store(opened, files)
        deletion = _Deletion(files, settings, context, store, log)
        deletion.run(targets(files, store, settings.store, settings.is_recursive, context.warn))
        return Outcome(deletion.output())


def _emptied(
    activity: Activity, settings: DeleteSettings, files: Files, context: WorkContext
) -> list[str]:
    definitions = context.connector.definitions
    pipeline = Pipeline.of(definitions.require(Kind.PIPELINE, activity.node.place.name))
    dataset = Dataset.of(definitions.follow(settings.dataset))
    return [
        *emptied_keys(dataset.type_properties, files.dataset.type_properties),
        *emptied_keys(pipeline.activity(activity.name).type_properties, activity.type_properties),
    ]


class DeleteType(WorkerActivityType[DeleteSettings]):
    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        settings = DeleteSettings(typed.type_properties)
        if data := settings.unevaluated(definitions, catalog):
            settings.files_of(data)
        if settings.is_logged and settings.log.service is None:
            place = settings.node.get("enableLogging").place
            yield Finding.fatal(place, f"This will fail: {_NO_LOG_STORE}")


DELETE = DeleteType(
    names=("Delete",),
    label="Delete",
    help="Deletes files and folders.",
    settings=DeleteSettings,
    run=run_delete,
    # Deleting again removes only what the lost worker left.
    settles_commits=True,
    templates={
        2: {
            "type": "Delete",
            "typeProperties": {
                "dataset": {"referenceName": "InputDataset", "type": "DatasetReference"},
                "storeSettings": {"type": "AzureBlobStorageReadSettings", "recursive": False},
                "enableLogging": False,
            },
        }
    },
)
