"""Running a user's query or script, statement by statement."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from runner.rows.canonical import from_text
from runner.rows.columns import Column, Rows
from runner.stores.dbapi.session import Session
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener

_QUERY = "the query"


def result_sets(session: Session, what: str, sql: str) -> Iterator[Rows]:
    for statement in session.dialect.syntax.batches(sql):
        for result in session.results(what, statement):
            if isinstance(result, Rows):
                yield result
            elif isinstance(result, str):
                session.warn(f"of {what}, the server says: {result}")


@contextmanager
def first_result(session: Session, sql: str) -> Iterator[Rows]:
    """The rest of the script runs when the rows are read or left."""
    syntax, results = session.dialect.syntax, result_sets(session, _QUERY, sql)
    if (first := next(results, None)) is None:
        raise session.failure(f"{_QUERY} gave no result set.", "SqlInvalidDbQueryString")

    has_ended = False

    def finish() -> None:
        for _ in results:
            session.context.warn(f"Only the first result set of {_QUERY} was read.")
        with session.doing(_QUERY) as dialect:
            dialect.connection.commit()

    def to_the_end(rows: Rows) -> Iterator[pa.RecordBatch]:
        nonlocal has_ended
        yield from rows.batches
        has_ended = True
        finish()

    yield Rows(first.columns, to_the_end(first))
    # The rows that were left may be many, and need passing only if there is work behind them.
    if not has_ended and not syntax.is_select(sql):
        finish()


class ScriptRunner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.in_transaction = False

    def run(self, what: str, sql: str, parameters: Sequence[Parameter], listener: Listener) -> None:
        session, syntax = self._session, self._session.dialect.syntax
        for each in parameters:
            if each.is_output:
                raise session.failure(
                    f"{what} has the output parameter '{each.name}', but only SQL Server and "
                    "PostgreSQL can give one. Select the value.",
                    "UnsupportedFeature",
                )
        in_order = iter(parameters)
        for statement in syntax.batches(sql):
            sent = self._bound(what, statement, parameters, in_order)
            for result in session.results(what, *sent, wants_rows=listener.wants_rows):
                if isinstance(result, Rows):
                    listener.result(result)
                elif isinstance(result, str):
                    listener.message(result)
                elif result:
                    listener.changed(result)
            for part in syntax.split(statement):
                if syntax.begins_transaction(part) or syntax.ends_transaction(part):
                    self.in_transaction = syntax.begins_transaction(part)

    def _bound(
        self, what: str, sql: str, parameters: Sequence[Parameter], in_order: Iterator[Parameter]
    ) -> tuple[str, list[Any], list[Column]]:
        """With the driver's marker for each `?`, `@name` and `:name` that means a parameter."""
        dialect = self._session.dialect
        named = {f"{sign}{each.name.lower()}": each for each in parameters for sign in "@:"}
        pieces, values, types, position = [], [], list[Column](), 0
        for token in dialect.syntax.tokens(sql) if parameters else ():
            if token[0] == "?":
                if not (parameter := next(in_order, None)):
                    raise self._session.failure(f"{what} has more ? marks than parameters.")
            elif len(token[0]) == 1 or not (parameter := named.get(token[0].lower())):
                continue
            column = Column(parameter.name, parameter.type)
            types.append(column)
            values += dialect.bound(column, from_text(column, pa.array([parameter.value], "utf8")))
            before = dialect.beside_markers(sql[position : token.start()])
            pieces += [before, " ", dialect.marker(column, len(types))]
            position = token.end()
        if not values:
            return sql, [], []
        return "".join([*pieces, dialect.beside_markers(sql[position:])]), values, types
