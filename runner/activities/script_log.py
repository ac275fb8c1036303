"""A Script's log in a store of files."""

from runner.activities.base import WorkContext
from runner.activities.script_settings import LogLocation
from runner.copy.datasets.base import join_path
from runner.stores.files import FileStore


class ScriptLog:
    def __init__(self, location: LogLocation, context: WorkContext) -> None:
        self._service, self._context = location.service, context
        self.folder = join_path(location.path, "scriptactivity-logs", context.attempt_id)

    def write(self, messages: list[str]) -> None:
        text = self._context.connector.without_secrets("".join(f"{each}\n" for each in messages))
        path = join_path(self.folder, "log.txt")
        with self._context.open_store(self._service) as store:
            if not isinstance(store, FileStore):
                raise self._service.node.error(
                    f"The log needs a store of files, and '{self._service.name}' holds tables."
                )
            staged = store.stage(path, self._context.about_to_stage(self._service, path))
            try:
                staged.write(text.encode(errors="backslashreplace"))
                staged.finish()
                staged.commit()
            finally:
                staged.discard()
