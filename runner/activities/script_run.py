"""One attempt of a Script activity."""

import threading

from factories.definitions.node import JsonObject
from factories.definitions.resources import Reference
from factories.definitions.times import format_timespan
from runner.activities.base import Outcome, WorkContext, adf_error
from runner.activities.on_dataset import framed
from runner.activities.script_log import ScriptLog
from runner.activities.script_output import ScriptOutput
from runner.activities.script_settings import ScriptSettings
from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.stores.tables import TableStore
from runner.stores.waiting import alarm

_TOO_LARGE = "OutputTooLarge"


class ScriptRun:
    def __init__(
        self, settings: ScriptSettings, service: Reference, store: TableStore, context: WorkContext
    ) -> None:
        self._settings, self._service = settings, service
        self._store, self._context = store, context
        destination, location = settings.log.destination, settings.log.location
        self._output = ScriptOutput(context.warn, keeps_log=destination is not None)
        is_external = destination == "ExternalStore"
        self._log = ScriptLog(location, context) if is_external and location else None
        self._ended = 0

    def outcome(self, activity_name: str) -> Outcome:
        if self._log:
            # A log that cannot be written must stop the work while there is nothing to log.
            self._log.write([])
        try:
            self._run_blocks()
        except Failure as failure:
            error = adf_error(failure.code, failure.message + self._account(), activity_name)
            # Another try would repeat its changes, and be just as large.
            return Outcome(self._finished(), error, may_retry=failure.code != _TOO_LARGE)
        return Outcome(self._finished())

    def _run_blocks(self) -> None:
        # A block's timeout stops it as a cancel does, but must not pass for the attempt's cancel.
        stop, late = CancelToken(), threading.Event()
        blocks, timeout, what = self._settings.blocks, self._settings.timeout, "the script"
        try:
            with (
                self._context.cancel.interrupting(stop.cancel),
                self._store.script_session(stop) as run,
            ):
                self._context.about_to_commit({"target": f"the script on '{self._service.name}'"})
                for number, block in enumerate(blocks, 1):
                    what = f"block {number} of the script" if len(blocks) > 1 else what
                    parameters = [each.read() for each in block.parameters]
                    self._output.begin(is_query=block.kind == "Query")
                    with alarm(timeout.total_seconds(), late, stop.cancel):
                        run(what, block.sql, parameters, self._output)
                    self._ended = number
                    self._check_size(what)
                    if number < len(blocks):
                        stop.check()
        except Cancelled:
            if self._context.cancel.is_set or not late.is_set():
                raise
            raise Failure(
                "SqlOperationFailed",
                f"Linked service '{self._service.name}': {what} ran past its "
                f"'scriptBlockExecutionTimeout' of {format_timespan(timeout)}.",
            ) from None

    def _check_size(self, what: str) -> None:
        if limit := self._output.passed_limit:
            raise Failure(
                _TOO_LARGE,
                f"With {what}, the results and logs come to more than {limit}, which is the most "
                "that a Script gives. Select less, make the block a NonQuery, or use Copy.",
            )

    def _account(self) -> str:
        if not self._ended:
            return ""
        blocks = "Block 1" if self._ended == 1 else f"Blocks 1 to {self._ended}"
        return f" {blocks} ran to the end, and what was committed stays."

    def _finished(self) -> JsonObject:
        location = self._log.folder if self._log else ""
        try:
            if self._log:
                self._log.write(self._output.log)
        except Failure as failure:
            # The SQL has run, so failing now would only invite running it twice.
            self._context.warn(f"The log is in the output instead. {failure.message}")
            location = ""
        output = self._output.as_json(with_log=not location, log_location=location)
        return framed(output, self._context, self._store)
