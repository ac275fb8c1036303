"""A user's query: statements in one transaction, of which one gives the rows."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from runner.errors import Failure
from runner.rows.columns import Rows
from runner.stores.postgres.columns import describe_statement
from runner.stores.postgres.reading import batch_of, stream
from runner.stores.postgres.session import Session
from runner.stores.postgres.statements import names_a_change, split_statements

_WHAT = "the query"
_NOT_FOR_COPY = ("CALL", "SHOW", "EXPLAIN", "FETCH", "EXECUTE")
_HAS_ONLY_READ = """
    SELECT 1 FROM pg_stat_activity WHERE pid = %s AND backend_xid IS NULL AND xact_start IS NOT NULL
"""


@contextmanager
def query(
    session: Session, sql: str, connect: Callable[[], AbstractContextManager[Session]]
) -> Iterator[Rows]:
    statements = split_statements(sql)
    is_alone, has_ended = len(statements) == 1, False
    with session.doing(_WHAT) as connection:
        # A query that turns out to be no query must change nothing.
        connection.execute("BEGIN")
        backend = connection.info.backend_pid
        while statements and not (columns := describe_statement(session, statements[0])):
            connection.execute(statements.pop(0))
    if not statements:
        raise _not_one_result(session)
    statement, *later = statements

    def finish() -> None:
        nonlocal has_ended
        with session.doing(_WHAT):
            if any(connection.execute(each).description for each in later):
                raise _not_one_result(session)
            connection.commit()
        has_ended = True

    if statement.upper().startswith(_NOT_FOR_COPY):
        with session.doing(_WHAT):
            result = connection.execute(statement).pgresult
        held = [batch_of(result, columns)] if result else []
        finish()
        yield Rows(columns, iter(held))
        return
    with closing(stream(session, statement, columns, _WHAT, finish)) as batches:
        yield Rows(columns, batches)
        # The statement starts only when its first batch is asked for.
        next(batches, None)
        # The rows that were left may be many, and need reading only if there is work to commit.
        is_plain = is_alone and not names_a_change(statement)
        if not has_ended and not (is_plain and _has_only_read(connect, backend)):
            for _ in batches:
                pass


def _has_only_read(connect: Callable[[], AbstractContextManager[Session]], backend: int) -> bool:
    """A SELECT may write through a function. Its own session is busy, so another must look."""
    try:
        with connect() as other, other.doing(_WHAT) as connection:
            return bool(connection.execute(_HAS_ONLY_READ, [backend]).fetchone())
    except Failure:
        return False


def _not_one_result(session: Session) -> Failure:
    return session.failure("the query must give one result set.", "SqlInvalidDbQueryString")
