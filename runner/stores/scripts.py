"""Running the blocks of a Script activity on a table store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Protocol

from runner.errors import Failure
from runner.rows.columns import Rows
from runner.stores.procedures import Parameter

LEFT_OPEN = "the script began a transaction and did not commit it, so that part is rolled back."


class Listener:
    """Hears what a block gives back, in order. This one lets it all go."""

    wants_rows = False

    def result(self, rows: Rows) -> None:
        """A result set. The block runs on when this returns, whether or not the rows were read."""

    def changed(self, count: int) -> None:
        """The rows that one statement inserted, updated or deleted."""

    def message(self, text: str) -> None:
        """From PRINT, RAISE NOTICE or the like."""

    def returned(self, rows: Rows) -> None:
        """The output parameters, as one row whose columns have their names. No row is all NULL."""


class ScriptSession(Protocol):
    """One connection, so that a block finds the settings and the transaction of the one before."""

    def __call__(
        self, what: str, sql: str, parameters: Sequence[Parameter], listener: Listener, /
    ) -> None:
        """Run a block to its end. `what` names it in a Failure."""


@contextmanager
def outputs_from_first_row(
    parameters: Sequence[Parameter], listener: Listener
) -> Iterator[Listener]:
    """PostgreSQL has no output parameters. Its .NET driver fills them from the first row."""
    names = [each.name for each in parameters if each.is_output]
    if not names:
        yield listener
        return
    first_row = _FirstRow(names, listener)
    yield first_row
    if first_row.waiting:
        raise Failure(
            "SqlOperationFailed",
            f"The output parameter '{names[0]}' has no value: on PostgreSQL it is taken from the "
            "first row of the block's first result set, and there is none.",
        )


class _FirstRow(Listener):
    wants_rows = True

    def __init__(self, names: list[str], listener: Listener) -> None:
        self._names = names
        self._listener = listener
        self.waiting = True

    def result(self, rows: Rows) -> None:
        if self.waiting:
            self.waiting = False
            self._hand_over(rows)
        elif self._listener.wants_rows:
            self._listener.result(rows)

    def changed(self, count: int) -> None:
        self._listener.changed(count)

    def message(self, text: str) -> None:
        self._listener.message(text)

    def _hand_over(self, rows: Rows) -> None:
        """A parameter takes the column of its name or, failing that, the next that is free."""
        columns = [column.name.lower() for column in rows.columns]
        wanted = [name.lower() for name in self._names]
        free = (at for at, column in enumerate(columns) if column not in wanted)
        chosen = [columns.index(name) if name in columns else next(free, -1) for name in wanted]
        if -1 in chosen:
            raise Failure(
                "SqlOperationFailed",
                f"The output parameter '{self._names[chosen.index(-1)]}' has no column in the "
                "block's first result set, from which PostgreSQL's are taken.",
            )
        first = next((batch for batch in rows.batches if len(batch)), None)
        named = zip(chosen, self._names, strict=True)
        self._listener.returned(
            Rows(
                tuple(replace(rows.columns[at], name=name) for at, name in named),
                iter([first.select(chosen).slice(0, 1)] if first else []),
            )
        )
        if self._listener.wants_rows:
            self._listener.result(Rows(rows.columns, chain([first] if first else [], rows.batches)))
