"""Running a fixture's scripts in the order of their dependencies.

They start in the order given. One that lacks something waits at that statement, and goes on as
soon as another has made it. So scripts that already run in order are never moved.
"""

from collections.abc import Iterable, Sequence

from runner.errors import Failure
from runner.stores.local import workspace
from runner.stores.local.dialect import Dialect
from runner.stores.local.projects import Source
from runner.tsql.errors import SqlError

_BATCH_ROWS = 16_384


class _Run:
    def __init__(self, dialect: Dialect, source: Source) -> None:
        self._dialect, self._source = dialect, source
        self.waits: SqlError | None = None
        self._seen = 0
        try:
            self._results = dialect.script(source.text, is_fixture=True).run()
        except SqlError as error:
            raise self.failure(error) from None

    @property
    def is_ready(self) -> bool:
        awaited = self.waits and self.waits.awaits
        return bool(awaited and awaited.lower() in self._dialect.made()[self._seen :])

    def advance(self) -> bool:
        """Run until it ends or must wait. Returns whether it got any further."""
        before, self.waits = self.waits, None
        try:
            for result in self._results:
                if result.waits:
                    self.waits, self._seen = result.waits, len(self._dialect.made())
                    return not before or _place(before) != _place(result.waits)
                # The statements after it may ask how many rows it had.
                for _ in self._dialect.cursor.batches(result.sql, _BATCH_ROWS):
                    pass
        except SqlError as error:
            raise self.failure(error) from None
        return True

    def failure(self, error: SqlError) -> Failure:
        return Failure(workspace.FAULT, f"{self._source.place(error.line)}: {error.message}")


def _place(error: SqlError) -> tuple[int | None, str | None]:
    return error.line, error.awaits


def run_in_order(dialect: Dialect, stages: Iterable[Sequence[Source]]) -> None:
    """Each stage ends before the next starts."""
    for sources in stages:
        waiting: list[_Run] = []
        for source in sources:
            run = _Run(dialect, source)
            run.advance()
            while ready := next((each for each in waiting if each.is_ready), None):
                ready.advance()
            waiting = [each for each in (*waiting, run) if each.waits]
        # What is left waits for rows or keys, which have no name to be woken by.
        while any([each.advance() for each in waiting]):  # noqa: C419
            waiting = [each for each in waiting if each.waits]
        for run in waiting:
            if run.waits:
                raise run.failure(run.waits)
