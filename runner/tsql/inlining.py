"""A user's scalar function, as one expression that stands in for its call."""

from collections.abc import Sequence

from runner.tsql import statements
from runner.tsql.casts import implicit
from runner.tsql.errors import Refused, SqlError
from runner.tsql.expressions import Expressions
from runner.tsql.frames import Frame
from runner.tsql.limits import LONGEST_SQL
from runner.tsql.scope import Scope
from runner.tsql.types import SqlType, Value

_MOST_BRANCHES = 200


def bind(frame: Frame, name: str, value: Value) -> None:
    """The variable becomes the expression itself, which is worked out wherever it is read."""
    if "uuid()" in value.sql:
        raise Refused("NEWID() as an argument or a variable of a function")
    if len(value.sql) > LONGEST_SQL // 10:
        raise Refused("a function with this many steps")
    fitted = frame.fitted(name, value)
    frame.variables[name.lower()] = Value(
        f"CAST({fitted.sql} AS {fitted.type.storage})", fitted.type
    )


class Inliner:
    """Each IF becomes a CASE, whose two arms both hold the rest of the function."""

    def __init__(self, compiler: Expressions, frame: Frame, returns: SqlType) -> None:
        self._compiler, self._frame, self._returns = compiler, frame, returns
        self._branches = 0

    def result(self, body: Sequence[statements.Statement]) -> str:
        compiler, frame = self._compiler, self._frame
        for at, statement in enumerate(body):
            rest = body[at + 1 :]
            match statement:
                case statements.Return() if statement.value:
                    value = implicit(compiler.value(statement.value, Scope()), self._returns)
                    return f"CAST({value.sql} AS {self._returns.storage})"
                case statements.Block():
                    return self.result([*statement.statements, *rest])
                case statements.Declare():
                    return self.result([*statement.values, *rest])
                case statements.If():
                    return self._either(statement, rest)
                case statements.Assign():
                    bind(frame, statement.name, compiler.value(statement.value, Scope()))
                case statements.AssignFromQuery():
                    self._assign(statement)
                case _:
                    raise Refused(f"{type(statement).__name__.upper()} in a function")
        raise SqlError("The last statement included within a function must be a return statement.")

    def _either(self, statement: statements.If, rest: Sequence[statements.Statement]) -> str:
        self._branches += 1
        if self._branches > _MOST_BRANCHES:
            raise Refused("a function with this many branches")
        test = self._compiler.condition(statement.condition, Scope())
        before = dict(self._frame.variables)
        then = self.result([*statement.then, *rest])
        self._frame.variables = before
        return f"CASE WHEN {test} THEN {then} ELSE {self.result([*statement.otherwise, *rest])} END"

    def _assign(self, statement: statements.AssignFromQuery) -> None:
        """With no row, a variable keeps its value."""
        if statement.tree.args.get("order") and not statement.tree.args.get("limit"):
            raise Refused("a function that assigns from ordered rows without TOP")
        rows, alias = self._compiler.relation(statement.tree, Scope()), self._compiler.new_alias()
        for name, value in zip(statement.names, rows.values(alias), strict=True):
            new, old = self._frame.fitted(name, value), self._frame.read(name)
            last = f"(SELECT last({new.sql}) FROM ({rows.sql}) AS {alias})"
            sql = f"CASE WHEN EXISTS ({rows.sql}) THEN {last} ELSE {old.sql} END"
            bind(self._frame, name, Value(sql, old.type))
