"""The Validation activity."""

from datetime import timedelta

from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.fields import flag, integer, timespan
from factories.definitions.node import JsonObject
from factories.definitions.times import format_timespan
from factories.definitions.views import Activity
from runner.activities.base import Outcome, Pause, WorkContext, WorkerActivityType, adf_error
from runner.activities.on_dataset import (
    DatasetActivity,
    child_items,
    find_columns,
    find_entry,
    framed,
)
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store, locate
from runner.stores.files import FileStore
from runner.stores.tables import TableStore

Sighting = tuple[JsonObject, str]
"""The output, and what is still awaited. That is empty if nothing is."""


class ValidationSettings(DatasetActivity):
    timeout = unless_blank(
        timespan("timeout", "How long to keep looking.").default(timedelta(days=7))
    )
    sleep = unless_blank(integer("sleep", "Seconds between looks.", most=2**31 - 1).default(10))
    minimum_size = unless_blank(integer("minimumSize", "The bytes a file must have.").default(0))
    child_items = unless_blank(
        flag("childItems", "Whether a folder must have items, or must have none.").optional()
    )

    def check_fits(self, data: Files | Table, found: str) -> None:
        """`found` is `file`, `folder` or `table`. Waiting would never mend a wrong one."""
        for key, is_set, needs in (
            ("minimumSize", self.minimum_size, "file"),
            ("childItems", self.child_items is not None, "folder"),
        ):
            if is_set and found != needs:
                raise self.node.get(key).error(
                    f"'{key}' is for a {needs}, and the dataset '{data.dataset.name}' is a {found}."
                )


def run_validation(activity: Activity, context: WorkContext) -> Outcome | Pause:
    settings = ValidationSettings(activity.type_properties).verified()
    data = locate(context.datasets(settings.dataset)[0], context.catalog)
    with context.open_store(data.dataset.linked_service) as store:
        if isinstance(data, Table):
            output, awaited = _look_at_table(data, as_table_store(store, data), settings)
        else:
            output, awaited = _look_at_files(data, as_file_store(store, data), settings)
        left = settings.timeout - context.elapsed()
        if awaited and left > timedelta():
            length = min(left, timedelta(seconds=max(settings.sleep, 1)))
            return Pause(length, progress={"waitingBecause": awaited})
        output = framed(output, context, store)
        if not awaited:
            return Outcome(output)
        if isinstance(data, Files) and not output["exists"]:
            awaited = as_file_store(store, data).missing(data.path(data.name)).message
    message = f"{data.label} did not pass within {format_timespan(settings.timeout)}. {awaited}"
    error = adf_error("ActionTimedOut", message, activity.name)
    return Outcome(output, error, may_retry=False, timed_out=True)


def _look_at_table(table: Table, store: TableStore, settings: ValidationSettings) -> Sighting:
    settings.check_fits(table, "table")
    if find_columns(table, store) is None:
        return {"exists": False}, f"There is no table '{table.name(store)}'."
    return {"exists": True}, ""


def _look_at_files(files: Files, store: FileStore, settings: ValidationSettings) -> Sighting:
    entry = find_entry(files, store)
    if entry is None:
        return {"exists": False}, f"There is no file or folder '{files.path(files.name)}'."
    settings.check_fits(files, "folder" if entry.is_folder else "file")
    if not entry.is_folder:
        least = settings.minimum_size
        awaited = f"'{entry.path}' has {entry.size:,} bytes, and 'minimumSize' is {least:,}."
        return {"exists": True, "size": entry.size}, awaited if entry.size < least else ""
    if settings.child_items is None:
        return {"exists": True}, ""
    items = child_items(
        files, filter(files.modified.admits, store.list(entry.path, recursive=False))
    )
    awaited = f"The folder '{entry.path}' is {'not ' * bool(items)}empty."
    passes = bool(items) == settings.child_items
    return {"exists": True, "childItems": items}, "" if passes else awaited


VALIDATION = WorkerActivityType(
    names=("Validation",),
    label="Validation",
    help="Waits until a file, a folder or a table is there, without holding a worker.",
    settings=ValidationSettings,
    run=run_validation,
    keeps_own_timeout=True,
    templates={
        2: {
            "type": "Validation",
            "typeProperties": {
                "dataset": {"referenceName": "InputDataset", "type": "DatasetReference"},
                "timeout": "0.01:00:00",
                "sleep": 10,
            },
        }
    },
)
