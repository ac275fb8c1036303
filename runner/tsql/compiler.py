"""What a query reaches outside itself: variables, the session, views and users' functions."""

import itertools
import re

from sqlglot import exp

from runner.tsql import asking, grammar, modules
from runner.tsql.casts import as_text
from runner.tsql.catalog import Catalog
from runner.tsql.errors import MissingTable, Refused, SqlError
from runner.tsql.frames import Frame, evaluate, held
from runner.tsql.inlining import Inliner, bind
from runner.tsql.limits import Growth
from runner.tsql.queries import Queries
from runner.tsql.schema import Module
from runner.tsql.scope import Relation, Scope
from runner.tsql.sources import named
from runner.tsql.statements import Function
from runner.tsql.types import INT, SqlType, Value


class Compiler(Queries):
    """Translates the queries and expressions of one statement."""

    def __init__(self, catalog: Catalog, frame: Frame | None = None) -> None:
        """A table's rules have no frame: they outlast the batch that makes them."""
        self.catalog = catalog
        self._frame = frame
        self._numbers = itertools.count(1)
        self._depth = 0
        self.growth = Growth()

    def new_alias(self) -> str:
        return f"t{next(self._numbers)}"

    def variable(self, name: str) -> Value:
        return self._running(name).read(name)

    def session_function(self, node: exp.Anonymous, scope: Scope) -> Value | None:
        name, arguments = node.name.upper(), node.expressions
        if name in asking.BARE and not arguments:
            return asking.bare(name, self.catalog, self._running(name))
        if name in asking.BY_NAME and len(arguments) in (1, 1 + (name == "OBJECT_ID")):
            return held(asking.BY_NAME[name](self.catalog, *self._known(name, arguments)), INT)
        if name in asking.BY_ID:
            self._running(name)
            return asking.by_id(name, self.catalog, [self.value(a, scope) for a in arguments])
        return None

    def view(self, module: Module) -> Relation:
        with modules.inside(module):
            view = modules.read(grammar.parse_view, module.text)
            rows = self._within(self._new_frame()).relation(view.tree, Scope())
            return named(rows, module.name, view.columns)

    def user_function(self, name: list[str], arguments: list[exp.Expr], scope: Scope) -> Value:
        module, function, frame = self._call(name, arguments, scope)
        if not isinstance(function.returns, SqlType):
            raise SqlError(f"The function {module} gives rows, so it belongs in FROM.")
        with modules.inside(module):
            inliner = Inliner(self._within(frame), frame, function.returns)
            return Value(inliner.result(function.body.statements), function.returns)

    def function_rows(self, name: list[str], arguments: list[exp.Expr], scope: Scope) -> Relation:
        module, function, frame = self._call(name, arguments, scope)
        if isinstance(function.returns, SqlType):
            raise SqlError(f"The function {module} gives one value, so it cannot be in FROM.")
        with modules.inside(module):
            return self._within(frame).relation(function.returns, Scope())

    def _call(
        self, name: list[str], arguments: list[exp.Expr], scope: Scope
    ) -> tuple[Module, Function, Frame]:
        written, frame = ".".join(name), self._new_frame()
        self._running(f"the function {written}")
        module = self.catalog.module(name)
        if module is None or module.kind.word != "function":
            if len(name) == 1 or not self.catalog.schema(name[-2]):
                raise Refused(f"the function {written}, which is built in or not there")
            raise MissingTable(f"Cannot find the function '{written}'.", awaits=name[-1])
        with modules.inside(module):
            function = modules.read(grammar.parse_function, module.text)
            if function.body.tables:
                raise Refused("table variables in a function")
            # Its statements become one expression, so none of them counts its rows.
            if re.search("@@ROWCOUNT|ROWCOUNT_BIG", module.text, re.IGNORECASE):
                raise Refused("@@ROWCOUNT in a function")
        if len(arguments) != len(function.parameters):
            raise SqlError(f"The function {module} takes {len(function.parameters)} arguments.")
        frame.declare(function.body.variables)
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            is_default = isinstance(argument, exp.Column) and argument.sql().upper() == "DEFAULT"
            node = (parameter.default or exp.Null()) if is_default else argument
            bind(frame, parameter.name, self.value(node, scope))
        return module, function, frame

    def _new_frame(self) -> Frame:
        return Frame(self._frame.counters) if self._frame else Frame()

    def _within(self, frame: Frame) -> "Compiler":
        """For a view or a function, whose SQL becomes part of this statement's."""
        if self._depth == modules.MOST_NESTED:
            raise Refused("views or functions that use themselves")
        self.growth.add_inlined()
        inner = Compiler(self.catalog, frame)
        inner._numbers, inner._depth = self._numbers, self._depth + 1
        inner.growth = self.growth
        inner.tracks_rows, inner.most_recursion = self.tracks_rows, self.most_recursion
        return inner

    def _running(self, feature: str) -> Frame:
        if self._frame is None:
            raise Refused(f"{feature} in a default, a check or an index")
        return self._frame

    def _known(self, function: str, arguments: list[exp.Expr]) -> list[str | None]:
        """Text that is the same for every row."""
        self._running(function)
        for each in arguments:
            columns = each.find_all(exp.Column)
            if each.find(exp.Query) or not all(c.name.startswith("@") for c in columns):
                raise Refused(f"{function} of a name that comes from a table")
        values = (as_text(self.value(each, Scope())) for each in arguments)
        return [evaluate(self.catalog.cursor, value) for value in values]
