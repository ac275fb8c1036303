"""A script that has been read, and the session that will run it."""

from collections.abc import Iterator, Mapping, Sequence

from sqlglot import exp

from runner.tsql import statements
from runner.tsql.duck import Result
from runner.tsql.errors import SqlError
from runner.tsql.frames import Frame
from runner.tsql.grammar import parse
from runner.tsql.session import Session
from runner.tsql.types import NULL, Value

_ONLY_READING = (
    statements.Query,
    statements.NoEffect,
    statements.Use,
    statements.SetOptions,
    statements.Declare,
    statements.Assign,
    statements.AssignFromQuery,
    statements.Accumulate,
    statements.CursorStep,
    statements.Label,
    statements.GoTo,
    statements.If,
    statements.Block,
    statements.While,
    statements.Jump,
    statements.Try,
    statements.Rethrow,
    statements.Return,
    statements.Print,
    statements.RaiseError,
    statements.Throw,
)


class Script:
    """The first fault ends it, and the caller then rolls back what is open."""

    def __init__(
        self, session: Session, batches: list[statements.Batch], given: Mapping[str, Value]
    ) -> None:
        self._session = session
        self._batches = batches
        self._given = given
        every = [each for batch in batches for each in statements.walk(batch.statements)]
        self.writes = not all(isinstance(each, _ONLY_READING) for each in every)
        self.is_query = any(map(_may_give_rows, every))

    @classmethod
    def of(cls, session: Session, sql: str) -> "Script":
        return cls(session, _joined(parse(sql, is_fixture=session.is_fixture)), {})

    @classmethod
    def call(
        cls, session: Session, name: Sequence[str], values: Mapping[str, Value], table: str = ""
    ) -> "Script":
        """Of a procedure, with values by the names of its parameters.

        `table` is a parameter that takes the session's table variable of the same name.
        """
        variables = {key: f"@v{position}" for position, key in enumerate(values)}
        arguments = [
            statements.Argument(
                key, exp.Null() if value.type == NULL else exp.column(variables[key], quoted=False)
            )
            for key, value in values.items()
        ]
        if table:
            arguments.append(statements.Argument(table, exp.column(table, quoted=False)))
        given = {variables[key]: value for key, value in values.items()}
        is_dynamic = name[-1].lower() == "sp_executesql" and len(name) < 3
        call = (
            _dynamic_call(arguments) if is_dynamic else statements.Execute(tuple(name), arguments)
        )
        return cls(session, [statements.Batch([call])], given)

    def run(self) -> Iterator[Result]:
        """The caller reads each result before it asks for the next."""
        for batch in self._batches:
            last = batch.statements[-1] if batch is self._batches[-1] else None
            yield from self._session.batch(batch, self._session.frame(self._given), last)
        if self._session.in_transaction:
            raise SqlError("BEGIN TRANSACTION has no COMMIT, so its changes are rolled back.")


def _dynamic_call(arguments: list[statements.Argument]) -> statements.ExecuteText:
    """Factories name sp_executesql as the procedure, to run SQL with no Script activity."""

    def named(*names: str) -> statements.Argument | None:
        return next((each for each in arguments if (each.name or "").lower() in names), None)

    text, signature = named("@stmt", "@statement"), named("@params", "@parameters")
    # SQL Server takes the first argument for the text, whatever it is called.
    text = text or next(iter(arguments), None)
    if text is None or text.value is None:
        raise SqlError("Procedure 'sp_executesql' expects parameter '@statement'.")
    others = [each for each in arguments if each is not text and each is not signature]
    return statements.ExecuteText(
        [text.value], signature.value if signature else None, others, needs_unicode=True
    )


def _may_give_rows(statement: statements.Statement) -> bool:
    if isinstance(statement, statements.ChangeOfRows):
        return bool(statement.output and not statement.output.into)
    # Factories fail on purpose with a Lookup that only raises, and then read its message.
    raises = isinstance(statement, statements.RaiseError | statements.Throw)
    runs = statements.Query | statements.Execute | statements.ExecuteText
    return raises or isinstance(statement, runs)


def run_block(session: Session, sql: str, frame: Frame) -> Iterator[Result]:
    """One batch, as a driver sends it. It may leave a transaction open for the next."""
    batch, *others = parse(sql, {name: value.type for name, value in frame.variables.items()})
    if others:
        raise SqlError(
            "Incorrect syntax near 'GO', which only tools such as SSMS understand. Give each "
            "batch a block of its own."
        )
    return session.batch(batch, frame, None)


def _joined(batches: list[statements.Batch]) -> list[statements.Batch]:
    """SSMS puts GO between the INSERTs of a table's rows, which are quick only if run together."""
    joined: list[statements.Batch] = []
    was_plain = False
    for batch in filter(lambda each: each.statements, batches):
        is_plain = not batch.tables and all(
            isinstance(each, statements.Insert) for each in batch.statements
        )
        if is_plain and was_plain:
            joined[-1].statements.extend(batch.statements)
        else:
            joined.append(batch)
        was_plain = is_plain
    return joined
