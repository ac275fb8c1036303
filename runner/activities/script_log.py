"""A Script's log in a store of files."""

from runner.activities.base import WorkContext
from runner.activities.log_file import write_log
from runner.activities.script_settings import LogLocation
from runner.copy.datasets.base import join_path


class ScriptLog:
    def __init__(self, location: LogLocation, context: WorkContext) -> None:
        self._service, self._context = location.service, context
        self.folder = join_path(location.path, "scriptactivity-logs", context.attempt_id)

    def write(self, messages: list[str]) -> None:
        text = self._context.connector.without_secrets("".join(f"{each}\n" for each in messages))
        path = join_path(self.folder, "log.txt")
        write_log(self._service, path, text, self._context)
