"""Sending the user's SQL, and following its batch to the end."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

import pyarrow as pa

from runner.rows.columns import LogicalType, Rows
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener
from runner.stores.sqlserver import batches, statements
from runner.stores.sqlserver.columns import ServerColumn
from runner.stores.sqlserver.reading import Result, exact_form, planned_columns
from runner.stores.sqlserver.session import Session, without_driver_names


def bound_values(parameters: Sequence[Parameter]) -> list[object]:
    """For the markers of `statements.call` and `statements.with_parameters`."""
    return [
        bytes.fromhex(each.value) if each.type is LogicalType.BYTES else each.value
        for each in parameters
        if each.value is not None
    ]


@contextmanager
def first_result(
    session: Session, what: str, planned: Sequence[ServerColumn], *, only_reads: bool
) -> Iterator[Rows]:
    """Of the batch that was just sent. The rest of it runs when the rows are read or left."""
    cursor = session.cursor
    with session.doing(what):
        while not cursor.description:
            if not session.next_set():
                raise session.failure(f"{what} gave no result set.", "SqlInvalidDbQueryString")
    result = Result(session, what, planned)
    if result.inexact:
        raise session.failure(result.inexactness())
    finished = False

    def finish() -> None:
        nonlocal finished
        finished = True
        with session.doing(what):
            while session.next_set():
                if cursor.description:
                    session.context.warn(f"Only the first result set of {what} was read.")
        if not only_reads:
            session.commit(what)

    def to_the_end() -> Generator[pa.RecordBatch, None, None]:
        yield from result.batches()
        finish()

    with closing(to_the_end()) as streamed:
        yield Rows(result.columns, streamed)
    if not finished and not only_reads:
        finish()


class SqlServerScript:
    def __init__(self, session: Session) -> None:
        self._session = session

    def run(self, what: str, sql: str, parameters: Sequence[Parameter], listener: Listener) -> None:
        session, planned = self._session, tuple[ServerColumn, ...]()
        if not all(each.name for each in parameters):
            raise session.failure(f"each parameter of {what} needs a name.")
        declared = statements.signature(parameters)
        if listener.wants_rows and batches.gives_one_result_at_most(sql):
            sql, planned = self._exact_form(sql, declared)
        with session.doing(what):
            if parameters:
                statement = statements.with_parameters(parameters)
                session.cursor.execute(statement, [*bound_values(parameters), sql, declared])
            else:
                session.cursor.execute(sql)
        more = True
        while more:
            if session.cursor.description:
                self._hand_over(what, planned, parameters, listener)
            elif session.cursor.rowcount > 0:
                listener.changed(session.cursor.rowcount)
            self._pass_messages(listener)
            with session.doing(what):
                more = session.next_set()
        self._pass_messages(listener)
        session.context.cancel.check()

    def _exact_form(self, sql: str, declared: str) -> tuple[str, tuple[ServerColumn, ...]]:
        # RESULT SETS needs a batch of its own, which keeps its variables and #tables to itself.
        may_wrap = not declared and "#" not in sql
        return exact_form(self._session, sql, one_result=may_wrap, signature=declared)

    def _hand_over(
        self,
        what: str,
        planned: Sequence[ServerColumn],
        parameters: Sequence[Parameter],
        listener: Listener,
    ) -> None:
        session = self._session
        if any(statements.is_outputs(name) for name, *_ in session.cursor.description or []):
            outputs = [statements.variable(each) for each in parameters if each.is_output]
            result = Result(session, what, outputs)
            listener.returned(Rows(result.columns, result.batches()))
        elif listener.wants_rows:
            result = Result(session, what, planned)
            # The statements have run, so failing would only invite running them twice.
            if result.inexact:
                session.warn(result.inexactness())
            listener.result(Rows(result.columns, result.batches()))

    def _pass_messages(self, listener: Listener) -> None:
        for _, text in self._session.cursor.messages:
            listener.message(without_driver_names(text))


def send_call(
    session: Session, what: str, name: Sequence[str], parameters: Sequence[Parameter]
) -> tuple[ServerColumn, ...]:
    """Call a procedure for its rows. Returns their columns, if its times had to be recast."""
    unset = [replace(each, value=None) for each in parameters]
    planned = planned_columns(session, statements.call(name, unset))
    if session.is_synapse or not any(each.read_as_text for each in planned):
        planned = ()
    with session.doing(what):
        session.cursor.execute(statements.call(name, parameters, planned), bound_values(parameters))
    return planned
