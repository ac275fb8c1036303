"""Values and conditions. A node that is not named here is refused."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace

from sqlglot import exp

from runner.tsql import operators
from runner.tsql.casts import convert, unify
from runner.tsql.collation import DEFAULT_NAMES, key, sort_key
from runner.tsql.errors import Refused, SqlError
from runner.tsql.functions import SCALARS, call, dates, json_text
from runner.tsql.functions.aggregates import AGGREGATES, ORDERED, Over
from runner.tsql.functions.general import WHO
from runner.tsql.limits import Growth
from runner.tsql.literals import literal
from runner.tsql.nodes import Conversion
from runner.tsql.scope import Relation, Scope
from runner.tsql.syntax import only, unknown
from runner.tsql.types import INT, NULL, Family, Value, declared, string

_BITWISE: dict[type, str] = {exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^"}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", **_BITWISE}
_COMPARISONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_GIVEN = (exp.Literal, exp.National, exp.HexString, exp.Column)
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#x0D;"}
_WHOLE_TEXT = (".", ".[1]", "text()[1]", "(text())[1]", "(./text())[1]", "./text()[1]")


def dotted(node: exp.Expr) -> list[str]:
    """The parts of a function's name."""
    if isinstance(node, exp.Dot):
        return [*dotted(node.this), *dotted(node.expression)]
    if not isinstance(node, exp.Identifier | exp.Anonymous):
        raise unknown(node)
    return [node.name]


def is_aggregate(node: exp.Expr) -> bool:
    windowed = isinstance(node.parent, exp.Window) and node.arg_key == "this"
    return isinstance(node, exp.Anonymous) and node.name.upper() in AGGREGATES and not windowed


class Expressions(ABC):
    growth: Growth

    @abstractmethod
    def relation(self, node: exp.Expr, outer: Scope) -> Relation: ...

    @abstractmethod
    def new_alias(self) -> str: ...

    @abstractmethod
    def variable(self, name: str) -> Value: ...

    @abstractmethod
    def session_function(self, node: exp.Anonymous, scope: Scope) -> Value | None:
        """The value of a function that asks the session or the catalog, if it is one."""

    @abstractmethod
    def user_function(self, name: list[str], arguments: list[exp.Expr], scope: Scope) -> Value: ...

    def value(self, node: exp.Expr, scope: Scope) -> Value:
        value = self._value(node, scope)
        self.growth.check(value.sql, is_given=isinstance(node, _GIVEN))
        return value

    def _value(self, node: exp.Expr, scope: Scope) -> Value:
        if grouped := self._grouped(node, scope):
            return grouped
        match node:
            case exp.Literal() | exp.National() | exp.HexString():
                return literal(node)
            case exp.Null():
                return Value("CAST(NULL AS INTEGER)", NULL)
            case exp.Column():
                return self._column(node, scope)
            case exp.Paren():
                return self.value(node.this, scope)
            case exp.Collate() if node.expression.name.lower() in DEFAULT_NAMES:
                return self.value(node.this, scope)
            case exp.Neg():
                return operators.negate(self.value(node.this, scope))
            case exp.Binary() if type(node) in _ARITHMETIC:
                return self._arithmetic(node, scope)
            case exp.Case():
                return self._case(node, scope)
            case Conversion():
                return self._conversion(node, scope)
            case exp.CurrentTimestamp():
                return call("GETDATE", SCALARS, [])
            case exp.Anonymous():
                return self._function(node, scope)
            case exp.WithinGroup() if is_aggregate(node.this):
                return self._aggregate(node.this, scope, node.expression)
            case exp.Window():
                return self._window(node, scope)
            case exp.Subquery() if node.this.args.get("for_"):
                return self._joined_text(node.this, scope)
            case exp.Subquery():
                rows = self._one_column(node, scope)
                return Value(f"({rows.sql})", rows.types[0])
            case exp.Dot() if isinstance(node.expression, exp.Anonymous):
                return self.user_function(dotted(node), node.expression.expressions, scope)
            case exp.Any() | exp.All():
                raise Refused("a comparison with ANY, SOME or ALL")
            case exp.Predicate() | exp.Connector() | exp.Not():
                raise SqlError("Incorrect syntax: a condition stands where a value is expected.")
        raise unknown(node)

    def condition(self, node: exp.Expr, scope: Scope) -> str:
        sql = self._condition(node, scope)
        return f"(NOT {sql})" if node.args.get("negate") else sql

    def _condition(self, node: exp.Expr, scope: Scope) -> str:
        match node:
            case exp.Paren():
                return self.condition(node.this, scope)
            case exp.And() | exp.Or():
                parts = (self.condition(part, scope) for part in node.flatten(unnest=False))
                return "(" + f" {node.key.upper()} ".join(parts) + ")"
            case exp.Not():
                return f"(NOT {self.condition(node.this, scope)})"
            case exp.Binary() if type(node) in _COMPARISONS:
                left, right = self.value(node.this, scope), self.value(node.expression, scope)
                return operators.compare(_COMPARISONS[type(node)], left, right)
            case exp.Is() if isinstance(node.expression, exp.Null):
                return f"({self.value(node.this, scope).sql} IS NULL)"
            case exp.Between():
                only(node, "this", "low", "high", "negate")
                value, low, high = (
                    self.value(node.args[a], scope) for a in ("this", "low", "high")
                )
                above = operators.compare(">=", value, low)
                return f"({above} AND {operators.compare('<=', value, high)})"
            case exp.In():
                return self._in(node, scope)
            case exp.Like():
                return self._like(node, scope, None)
            case exp.Escape() if isinstance(node.this, exp.Like):
                escape = self.value(node.expression, scope).constant
                if not isinstance(escape, str) or len(escape) != 1:
                    raise SqlError("The escape character of LIKE must be one character.")
                sql = self._like(node.this, scope, escape)
                return f"(NOT {sql})" if node.this.args.get("negate") else sql
            case exp.Exists():
                return f"EXISTS ({self.relation(node.this, scope).sql})"
            case exp.Predicate():
                raise unknown(node)
        self.value(node, scope)
        raise SqlError("An expression of non-boolean type stands where a condition is expected.")

    def ordering(self, item: exp.Expr, value: Value) -> str:
        """NULL is the lowest value."""
        only(item, "this", "desc", "nulls_first")
        descending = bool(item.args.get("desc"))
        if item.args.get("nulls_first") == descending:
            raise SqlError("Incorrect syntax near 'NULLS'.")
        return f"{sort_key(value)} {'DESC NULLS LAST' if descending else 'ASC NULLS FIRST'}"

    def _grouped(self, node: exp.Expr, scope: Scope) -> Value | None:
        """The grouped value, if the whole expression is one that GROUP BY lists."""
        if not (scope.grouping and scope.grouping.keys) or isinstance(node, exp.Column):
            return None
        if any(is_aggregate(n) or isinstance(n, exp.Window | exp.Query) for n in node.walk()):
            return None
        grouped = scope.grouping.keys.get(self.value(node, scope.before_grouping()).sql)
        return grouped and scope.staged(grouped)

    def _column(self, node: exp.Column, scope: Scope) -> Value:
        if not isinstance(node.this, exp.Identifier):
            raise SqlError(f"Incorrect syntax near '{node.name}'.")
        *qualifier, name = (part.name for part in node.parts)
        if not node.this.quoted:
            if name.startswith("@"):
                return self.variable(name)
            if name.lower() == "$action":
                return scope.column(["$"], name)
            if name.upper() in WHO and not qualifier:
                return call(name.upper(), SCALARS, [])
            if name.startswith("$") or name.upper() == "CURRENT_DATE":
                raise Refused(name)
        return scope.column(qualifier, name)

    def _arithmetic(self, node: exp.Expr, scope: Scope) -> Value:
        # sqlglot ranks these operators as C does, and T-SQL does not.
        if type(node) in _BITWISE and isinstance(node.expression, exp.Add | exp.Sub):
            raise Refused("a bitwise operator before + or -", "Add brackets.")
        if isinstance(node, exp.Mul | exp.Div | exp.Mod) and (
            isinstance(node.this, exp.Div | exp.Mod | exp.Mul)
            and isinstance(node.this.expression, exp.Neg)
            and not (isinstance(node, exp.Mul) and isinstance(node.this, exp.Mul))
        ):
            raise Refused("a minus sign in the middle of a chain of * and /", "Add brackets.")
        left, right = self.value(node.this, scope), self.value(node.expression, scope)
        return operators.arithmetic(_ARITHMETIC[type(node)], left, right)

    def _case(self, node: exp.Case, scope: Scope) -> Value:
        branches = node.args["ifs"]
        if node.this:
            subject = self.value(node.this, scope)
            tests = [operators.compare("=", subject, self.value(b.this, scope)) for b in branches]
        else:
            tests = [self.condition(branch.this, scope) for branch in branches]
        results = [
            *(branch.args["true"] for branch in branches),
            node.args.get("default") or exp.Null(),
        ]
        return self._choice(tests, results, scope)

    def _choice(self, tests: list[str], results: list[exp.Expr], scope: Scope) -> Value:
        *values, otherwise = unify([self.value(result, scope) for result in results])
        whens = (f"WHEN {test} THEN {value.sql}" for test, value in zip(tests, values, strict=True))
        return Value(f"CASE {' '.join(whens)} ELSE {otherwise.sql} END", otherwise.type)

    def _conversion(self, node: Conversion, scope: Scope) -> Value:
        target = declared(node.args["to"], node.args["sizes"], default_length=30)
        written = node.args.get("style")
        if written and not written.is_int:
            raise Refused("CONVERT with a computed style")
        style = int(written.to_py()) if written else None
        value = convert(self.value(node.this, scope), target, style, lenient=node.args["safe"])
        return Value(value.sql, target)

    def _function(self, node: exp.Anonymous, scope: Scope) -> Value:
        name, arguments = node.name.upper(), node.expressions
        if name in AGGREGATES:
            return self._aggregate(node, scope, None)
        if name in ORDERED:
            raise SqlError(f"The function '{name}' must have an OVER clause.")
        if name == "IIF" and len(arguments) == 3:
            return self._choice([self.condition(arguments[0], scope)], arguments[1:], scope)
        if name == "ISJSON" and len(arguments) in (1, 2):
            wanted = (each.name.upper() for each in arguments[1:])
            return json_text.isjson(self.value(arguments[0], scope), *wanted)
        if asked := self.session_function(node, scope):
            return asked
        if name not in SCALARS:
            raise Refused(f"the function {name}")
        part = []
        if name in dates.TAKE_A_PART and arguments:
            part, arguments = [dates.part_named(arguments[0].name)], arguments[1:]
        return call(name, SCALARS, [*part, *(self.value(each, scope) for each in arguments)])

    def _arguments(self, node: exp.Expr, scope: Scope) -> tuple[list[Value], bool]:
        """Those of an aggregate or a window function, and whether they are DISTINCT."""
        match node.expressions:
            case [exp.Star() as star] if node.name.upper().startswith("COUNT"):
                only(star)
                return [Value("1", INT)], False
            case [exp.Distinct() as distinct]:
                return [self.value(each, scope) for each in distinct.expressions], True
        return [self.value(each, scope) for each in node.expressions], False

    def _order_by(self, order: exp.Expr | None, scope: Scope) -> str:
        if order is None:
            return ""
        # Worked out a stage earlier, as DuckDB lets nothing in a window's order raise an error.
        earlier = replace(scope, window_input=None)
        items = (
            self.ordering(item, scope.staged(self.value(item.this, earlier)))
            for item in order.expressions
        )
        return f" ORDER BY {', '.join(items)}"

    def _aggregate(self, node: exp.Expr, scope: Scope, order: exp.Expr | None) -> Value:
        if scope.grouping is None:
            raise SqlError(f"The aggregate {node.name.upper()} may not appear at this place.")
        rows = scope.before_grouping()
        arguments, distinct = self._arguments(node, rows)
        over = Over(scope.grouping.place, distinct, self._order_by(order, rows))
        return scope.staged(call(node.name.upper(), AGGREGATES, [over, *arguments]))

    def _window(self, node: exp.Window, scope: Scope) -> Value:
        only(node, "this", "partition_by", "order", "spec", "over")
        if not isinstance(node.this, exp.Anonymous):
            raise unknown(node.this)
        if not scope.allows_windows:
            raise SqlError("Windowed functions can only appear in the SELECT or ORDER BY clauses.")
        name, scope = node.this.name.upper(), replace(scope, allows_windows=False)
        if name in ORDERED and not node.args.get("order"):
            raise SqlError(f"The function '{name}' must have an OVER clause with ORDER BY.")
        keys = [key(self.value(each, scope)) for each in node.args.get("partition_by") or []]
        window = f"PARTITION BY {', '.join(keys)}" if keys else ""
        window += self._order_by(node.args.get("order"), scope)
        window += _frame(node.args.get("spec"))
        arguments, distinct = self._arguments(node.this, scope)
        if distinct:
            raise SqlError("Use of DISTINCT is not allowed with the OVER clause.")
        over = Over(lambda sql: f"{sql} OVER ({window})")
        return call(name, AGGREGATES | ORDERED, [over, *arguments])

    def _joined_text(self, node: exp.Expr, scope: Scope) -> Value:
        form, query = node.args["for_"], node.copy()
        query.set("for_", None)
        rows = self.relation(query, scope)
        is_plain = rows.names in ([""], ["text()"])
        if not is_plain or rows.types[0].family not in (Family.TEXT, Family.INTEGER):
            raise Refused("FOR XML, except to join one unnamed column of text")
        pieces = f"CAST(ARRAY({rows.sql}) AS VARCHAR[])"
        sql = f"list_aggregate({pieces}, 'string_agg', '')"
        if not form.args.get("to"):
            for character, entity in _ENTITIES.items():
                sql = f"replace({sql}, chr({ord(character)}), '{entity}')"
            return Value(sql, string(None, unicode=True))
        if form.args["path"] not in _WHOLE_TEXT or "char" not in form.args["to"].lower():
            raise Refused("the XML method value, except to read the whole text")
        name, *sizes = re.findall(r"\w+", form.args["to"])
        target = declared(name, [int(size) if size.isdigit() else None for size in sizes])
        return convert(Value(sql, string(None, unicode=True)), target)

    def _one_column(self, node: exp.Expr, scope: Scope) -> Relation:
        rows = self.relation(node, scope)
        if len(rows.types) != 1:
            raise SqlError(
                "Only one expression can be specified in the select list when the subquery is "
                "not introduced with EXISTS."
            )
        return rows

    def _in(self, node: exp.In, scope: Scope) -> str:
        only(node, "this", "expressions", "query", "negate")
        subject = self.value(node.this, scope)
        if query := node.args.get("query"):
            rows, alias = self._one_column(query, scope), self.new_alias()
            subject, item = operators.comparable([subject, *rows.values(alias)])
            return f"({key(subject)} IN (SELECT {key(item)} FROM ({rows.sql}) AS {alias}))"
        if not node.expressions:
            raise SqlError("Incorrect syntax near ')'.")
        items = [self.value(item, scope) for item in node.expressions]
        subject, *items = operators.comparable([subject, *items])
        return f"({key(subject)} IN ({', '.join(map(key, items))}))"

    def _like(self, node: exp.Expr, scope: Scope, escape: str | None) -> str:
        only(node, "this", "expression", "negate")
        value, pattern = self.value(node.this, scope), self.value(node.expression, scope)
        return operators.like(value, pattern, escape)


def _frame(spec: exp.Expr | None) -> str:
    if spec is None:
        return ""
    only(spec, "kind", "start", "start_side", "end", "end_side")

    def bound(name: str) -> str:
        edge = spec.args.get(name) or "CURRENT ROW"
        if not isinstance(edge, str) and not (edge.is_int and spec.text("kind").upper() == "ROWS"):
            raise unknown(spec)
        return f"{edge} {spec.args.get(f'{name}_side') or ''}"

    return f" {spec.text('kind')} BETWEEN {bound('start')} AND {bound('end')}"
