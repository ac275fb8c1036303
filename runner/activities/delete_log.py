"""A Delete's log, with ADF's columns."""

import csv
import io
import uuid

from factories.definitions.resources import Reference
from runner.activities.base import WorkContext
from runner.activities.log_file import write_log
from runner.activities.on_dataset import item_type
from runner.copy.datasets.base import join_path
from runner.stores.files import Entry


class DeleteLog:
    def __init__(self, service: Reference, folder: str, context: WorkContext) -> None:
        self._service, self._context = service, context
        self.folder = join_path(folder, context.attempt_id)
        # An attempt that starts again must not replace what its lost worker wrote.
        self._name = f"{uuid.uuid4()}.csv"

    def write(self, deleted: list[Entry], failed: tuple[Entry, str] | None = None) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(("Name", "Category", "Status", "Error"))
        writer.writerows((each.path, item_type(each), "Deleted", "") for each in deleted)
        if failed:
            reason = self._context.connector.without_secrets(failed[1])
            writer.writerow((failed[0].path, item_type(failed[0]), "Failed", reason))
        path = join_path(self.folder, self._name)
        write_log(self._service, path, text.getvalue(), self._context)
