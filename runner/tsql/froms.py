"""FROM: tables, views, functions and common table expressions, and the joins between them."""

from abc import abstractmethod
from dataclasses import replace

from sqlglot import exp

from runner.tsql import system_views
from runner.tsql.catalog import Catalog
from runner.tsql.duck import fail
from runner.tsql.errors import Refused, SqlError
from runner.tsql.expressions import Expressions, dotted
from runner.tsql.functions import json_text, strings
from runner.tsql.limits import LONGEST_SQL
from runner.tsql.nodes import JsonRows, NestedChange
from runner.tsql.schema import Module, ModuleKind
from runner.tsql.scope import Relation, Scope, Source
from runner.tsql.sources import expose, named, table_name, table_source
from runner.tsql.syntax import only, unknown
from runner.tsql.types import NULL

_JOINS = {"", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "LEFT OUTER", "RIGHT OUTER", "FULL OUTER"}


class Froms(Expressions):
    catalog: Catalog
    most_recursion = 100
    output_rows: Relation | None = None
    """What OUTPUT gives in the change that was translated last."""

    @abstractmethod
    def view(self, module: Module) -> Relation: ...

    @abstractmethod
    def function_rows(
        self, name: list[str], arguments: list[exp.Expr], scope: Scope
    ) -> Relation: ...

    def note_options(self, node: exp.Expr) -> None:
        """MAXRECURSION is the one hint of OPTION that can change an answer."""
        while isinstance(node, exp.SetOperation) and not node.args.get("options"):
            node = node.expression
        for option in node.args.get("options") or []:
            if option.name.upper() == "MAXRECURSION":
                self.most_recursion = int(option.expression.name)

    def with_common_tables(self, clause: exp.Expr | None, scope: Scope) -> Scope:
        """Each is written out where it is used, as SQL Server runs it anew each time."""
        if clause is not None:
            only(clause, "expressions")
        for each in clause.expressions if clause else []:
            only(each, "this", "alias")
            name = each.alias.lower()
            inside = _with_table(scope, name, None)
            if isinstance(each.this, exp.Union) and _reads(each.this.expression, name):
                rows = self._recursive(each, inside)
            else:
                rows = named(self.relation(each.this, inside), each.alias, each.alias_column_names)
            if len(rows.sql) > LONGEST_SQL:
                raise Refused("common table expressions that use each other this often")
            scope = _with_table(scope, name, rows)
        return scope

    def _recursive(self, node: exp.Expr, scope: Scope) -> Relation:
        union, step = node.this, node.this.expression
        only(union, "this", "expression", "distinct")
        if union.args.get("distinct"):
            raise SqlError(f"Recursive common table expression '{node.alias}' needs UNION ALL.")
        if step.find(exp.Group, exp.Distinct, exp.Limit, exp.Window) or any(
            join.side for join in step.find_all(exp.Join)
        ):
            raise Refused("a recursive member with grouping, TOP, a window or an outer join")
        anchor = named(self.relation(union.this, scope), node.alias, node.alias_column_names)
        own = self.new_alias()
        columns = ", ".join(f"c{at}" for at in range(len(anchor.types)))
        last = Relation(f"SELECT {columns} FROM {own}", anchor.names, anchor.types)
        rows = self.relation(step, _with_table(scope, node.alias.lower(), last))
        if len(rows.types) != len(anchor.types) or any(
            str(ours).replace("decimal", "numeric") != str(theirs).replace("decimal", "numeric")
            for ours, theirs in zip(rows.types, anchor.types, strict=True)
            if ours != NULL
        ):
            raise SqlError(
                f'Types don\'t match between the anchor and the recursive part of "{node.alias}".'
            )
        depth = f"(SELECT max(depth) + 1 FROM {own})"
        if self.most_recursion:
            error = fail(
                f"The statement terminated. The maximum recursion {self.most_recursion} has been "
                "exhausted before statement completion."
            )
            depth = f"CASE WHEN {depth} > {self.most_recursion} THEN {error} ELSE {depth} END"
        sql = (
            f"WITH RECURSIVE {own} AS (SELECT *, 0 AS depth FROM ({anchor.sql}) UNION ALL "
            f"SELECT *, {depth} FROM ({rows.sql})) SELECT {columns} FROM {own} WHERE depth >= 0"
        )
        return replace(last, sql=sql)

    def from_clause(self, node: exp.Select, scope: Scope) -> str:
        """Adds each table to the scope."""
        joins = node.args.get("joins") or []
        if not node.args.get("from_"):
            if joins:
                raise SqlError("Incorrect syntax near the keyword 'JOIN'.")
            return ""
        sql = " FROM " + self.source(node.args["from_"].this, scope)
        is_pending = False
        for join, following in zip(joins, [*joins[1:], None], strict=False):
            only(join, "this", "on", "side", "kind", "hint")
            kind, on = f"{join.side} {join.kind}".strip(), join.args.get("on")
            source = self.source(join.this, scope)
            if isinstance(join.this, exp.Lateral) and not kind:
                side = "INNER" if join.this.args["cross_apply"] else "LEFT"
                if on and not (side == "INNER" and is_pending):
                    raise Refused("joins in brackets or nested joins")
                test = self.condition(on, scope) if on else "true"
                sql += f" {side} JOIN LATERAL {source} ON {test}"
                is_pending = False
                continue
            # `a JOIN b CROSS APPLY c ON ...` has the join's condition after the APPLY.
            is_pending = kind == "INNER" and not on and _is_apply_with_on(following)
            kind = "CROSS" if is_pending else kind
            if kind not in _JOINS or bool(on) == (kind in ("", "CROSS")):
                raise SqlError(f"Incorrect syntax near '{kind} JOIN'.")
            sql += f" {kind} JOIN {source}" if kind else f", {source}"
            if on:
                sql += f" ON {self.condition(on, scope)}"
        return sql

    def source(self, node: exp.Expr, scope: Scope, alias: str | None = None) -> str:
        alias, outer = alias or self.new_alias(), scope.outer or Scope()
        exposed, schema, key = node.alias, None, None
        match node:
            case exp.Table() if isinstance(node.this, exp.Anonymous | JsonRows):
                only(node, "this", "db", "catalog", "alias")
                rows = self._called(node.this, [*filter(None, (node.catalog, node.db))], outer)
            case exp.Table():
                name = table_name(node)
                if system_views.is_system(name):
                    database = system_views.Database(self.catalog, self.view)
                    sql, source = system_views.source(database, name, alias, node.alias)
                    expose(source, scope)
                    return sql
                if len(name) == 1 and name[0].lower() in scope.common_tables:
                    rows, key = _common_table(name[0], scope), name[0].lower()
                elif (table := self.catalog.find(name)) or not (view := self._view_named(name)):
                    table = table or self.catalog.get(name)
                    source = table_source(table, alias, node.alias)
                    expose(source if node.alias else replace(source, name=name[-1]), scope)
                    return f"{table.sql} AS {alias}"
                else:
                    rows, key = self.view(view), view.key
                    schema = None if node.alias else view.schema
                exposed = node.alias_or_name
            case NestedChange() if self.output_rows:
                rows = self.output_rows
            case exp.Lateral():
                only(node, "this", "alias", "cross_apply")
                rows = self._applied(node.this, replace(scope, sources=list(scope.sources)))
            case exp.Subquery() | exp.Values():
                if isinstance(node, exp.Subquery):
                    only(node, "this", "alias")
                    if isinstance(node.this, exp.Table):
                        raise Refused("joins in brackets or nested joins")
                if not node.alias:
                    raise SqlError("Incorrect syntax: a derived table needs an alias.")
                rows = self.relation(node.this if isinstance(node, exp.Subquery) else node, outer)
            case _:
                raise unknown(node)
        rows = named(rows, exposed, node.alias_column_names)
        columns = list(zip(rows.names, rows.values(alias), strict=True))
        base = rows.base and replace(rows.base, sql=f"{alias}.rid")
        expose(Source(exposed or alias, columns, schema, base, key), scope)
        return f"({(rows.base or rows).sql}) AS {alias}"

    def _view_named(self, name: list[str]) -> Module | None:
        module = self.catalog.module(name)
        return module if module and module.kind is ModuleKind.VIEW else None

    def _applied(self, node: exp.Expr, scope: Scope) -> Relation:
        if isinstance(node, exp.Dot):
            return self._called(node.expression, dotted(node.this), scope)
        if isinstance(node, exp.Anonymous | JsonRows):
            return self._called(node, [], scope)
        return self.relation(node, scope)

    def _called(self, node: exp.Expr, qualifier: list[str], scope: Scope) -> Relation:
        if isinstance(node, JsonRows):
            arguments = [self.value(each, scope) for each in node.expressions]
            return json_text.openjson(arguments, node.args.get("columns") or (), self.new_alias())
        if (
            not qualifier
            and node.name.upper() == "STRING_SPLIT"
            and len(node.expressions) in (2, 3)
        ):
            arguments = [self.value(each, scope) for each in node.expressions]
            return strings.string_split(*arguments, alias=self.new_alias())
        return self.function_rows([*qualifier, node.name], node.expressions, scope)


def _is_apply_with_on(join: exp.Join | None) -> bool:
    return bool(join and isinstance(join.this, exp.Lateral) and join.args.get("on"))


def _with_table(scope: Scope, name: str, rows: Relation | None) -> Scope:
    return replace(scope, common_tables={**scope.common_tables, name: rows})


def _common_table(name: str, scope: Scope) -> Relation:
    if rows := scope.common_tables[name.lower()]:
        return rows
    raise Refused(f"recursive common table expressions of this form, such as {name}")


def _reads(node: exp.Expr, name: str) -> bool:
    return any(not each.db and each.name.lower() == name for each in node.find_all(exp.Table))
