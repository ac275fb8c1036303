"""SELECT and its set operations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from runner.tsql.casts import common_type, implicit, unify
from runner.tsql.collation import key
from runner.tsql.duck import fail
from runner.tsql.errors import Refused, SqlError
from runner.tsql.expressions import is_aggregate
from runner.tsql.froms import Froms
from runner.tsql.scope import Base, Relation, Scope, Stage
from runner.tsql.syntax import only, unknown
from runner.tsql.types import BIGINT, Family, Value

_MODIFIERS = ("with_", "order", "limit", "offset", "options")


def select_list(values: Sequence[Value]) -> str:
    return ", ".join(f"CAST({v.sql} AS {v.type.storage}) AS c{at}" for at, v in enumerate(values))


class Queries(Froms):
    tracks_rows = False
    """Whether each query of one table says which of its rows it gives, for a change of them."""

    def relation(self, node: exp.Expr, outer: Scope) -> Relation:
        self.growth.add_part()
        self.note_options(node)
        outer = self.with_common_tables(node.args.get("with_"), outer)
        match node:
            case exp.Subquery():
                only(node, "this", "with_")
                return self.relation(node.this, outer)
            case exp.Select():
                return self._select(node, outer)
            case exp.SetOperation():
                return self._set_operation(node, outer)
            case exp.Values():
                only(node, "expressions", "alias")
                rows = [[self.value(v, outer) for v in row.expressions] for row in node.expressions]
                return self.rows(rows)
        raise unknown(node)

    def rows(self, rows: list[list[Value]]) -> Relation:
        if len({len(row) for row in rows}) != 1:
            raise SqlError("The number of columns for each row in VALUES must be the same.")
        columns = [unify(column) for column in zip(*rows, strict=True)]
        tuples = ", ".join(
            f"({', '.join(v.sql for v in row)})" for row in zip(*columns, strict=True)
        )
        names = ", ".join(f"c{position}" for position in range(len(columns)))
        sql = f"SELECT * FROM (VALUES {tuples}) AS {self.new_alias()}({names})"
        return Relation(sql, [""] * len(columns), [column[0].type for column in columns])

    def _select(self, node: exp.Select, outer: Scope) -> Relation:
        only(
            node,
            "expressions",
            "distinct",
            "from_",
            "joins",
            "where",
            "group",
            "having",
            *_MODIFIERS,
        )
        scope = Scope([], outer, outer.common_tables)
        body = self.from_clause(node, scope)
        if where := node.args.get("where"):
            body += f" WHERE {self.condition(where.this, scope)}"
        grouping, group_by = self._grouping(node, scope)
        scope = replace(scope, grouping=grouping)
        having = (
            self.condition(node.args["having"].this, scope) if node.args.get("having") else "true"
        )
        if any(isinstance(each, exp.Window) for each in _own_nodes(node)):
            scope = replace(scope, window_input=Stage(self.new_alias()), allows_windows=True)
        outputs = [output for item in node.expressions for output in self.outputs(item, scope)]
        if not outputs:
            raise SqlError("Incorrect syntax: SELECT has no columns.")
        names, values = [name for name, _ in outputs], [value for _, value in outputs]
        positions = [self._sorted_by(item, names, values, scope) for item in _order_items(node)]
        is_plain = self.tracks_rows and not grouping and not node.args.get("distinct")
        base = _base(scope, values[: len(names)]) if is_plain else None
        if grouping:
            body = grouping.around(body + group_by, "count(*)") + f" WHERE {having}"
        if scope.window_input:
            body = scope.window_input.around(body, "1")
        rows = Relation(f"SELECT {select_list(values)}{body}", names, [v.type for v in values])
        self.growth.check(rows.sql)
        if base:
            sql = f"SELECT {select_list(values)}, {base.sql} AS rid{body}"
            rows = replace(rows, base=replace(base, sql=sql))
        if distinct := node.args.get("distinct"):
            only(distinct)
            if len(values) > len(names):
                raise SqlError(
                    "ORDER BY items must appear in the select list if SELECT DISTINCT is specified."
                )
            rows = self._distinct(rows)
        return self._ordered(node, rows, positions, outer)

    def _grouping(self, node: exp.Select, scope: Scope) -> tuple[Stage | None, str]:
        group = node.args.get("group")
        if not (group or node.args.get("having") or any(map(is_aggregate, _own_nodes(node)))):
            return None, ""
        grouping = Stage(self.new_alias())
        if not group:
            return grouping, ""
        only(group, "expressions")
        values = [self.value(item, scope) for item in group.expressions]
        if not values or not all(item.find(exp.Column) for item in group.expressions):
            raise SqlError("Each GROUP BY expression must contain at least one column.")
        for value in values:
            grouping.keys[value.sql] = Value(grouping.place(f"first({value.sql})"), value.type)
        return grouping, f" GROUP BY {', '.join(map(key, values))}"

    def outputs(self, item: exp.Expr, scope: Scope) -> list[tuple[str, Value]]:
        star = item.this if isinstance(item, exp.Column) else item
        if isinstance(star, exp.Star):
            only(star)
            qualifier = (
                [part.name for part in item.parts[:-1]] if isinstance(item, exp.Column) else []
            )
            sources = [source for source in scope.sources if source.answers_to(qualifier)]
            if not sources:
                raise SqlError(f"No table of the query matches '{'.'.join([*qualifier, '*'])}'.")
            for source in sources:
                if source.is_partial and not source.everything and not _is_only_tested(item):
                    raise Refused(f"* of the system view {source.name}", "Name the columns.")
            columns = [each for source in sources for each in source.everything or source.columns]
            return [(name, scope.after_grouping(name, value)) for name, value in columns]
        if isinstance(item, exp.Alias):
            if item.alias.startswith("@") and not item.args["alias"].quoted:
                raise SqlError(f"Incorrect syntax: {item.alias} cannot be assigned here.")
            return [(item.alias, self.value(item.this, scope))]
        if isinstance(item, exp.EQ) and item.this.is_string:
            return [(item.this.name, self.value(item.expression, scope))]
        if isinstance(item, exp.Concat) and len(item.expressions) == 2:
            # sqlglot joins two strings in a row, where T-SQL takes the second for an alias.
            return [(item.expressions[1].name, self.value(item.expressions[0], scope))]
        bare = item.unnest() if isinstance(item, exp.Paren) else item
        return [(bare.name if isinstance(bare, exp.Column) else "", self.value(item, scope))]

    def _sorted_by(
        self, item: exp.Expr, names: list[str], values: list[Value], scope: Scope
    ) -> int:
        """The position of an ORDER BY item in `values`, to which it is added if need be."""
        position = _output_position(item.this, names, values)
        if position is not None:
            return position
        value = self.value(item.this, scope)
        if value not in values:
            values.append(value)
        return values.index(value)

    def _set_operation(self, node: exp.SetOperation, outer: Scope) -> Relation:
        only(node, "this", "expression", "distinct", *_MODIFIERS)
        if not isinstance(node, exp.Union) and not node.args.get("distinct"):
            raise SqlError(
                f"The 'ALL' version of the {node.key.upper()} operator is not supported."
            )
        # A long chain is read in one go, as scripts fill tables with hundreds of UNION ALL.
        first, others = node.this, [node.expression]
        while (
            type(first) is type(node) is exp.Union
            and first.args.get("distinct") == node.args.get("distinct")
            and not any(map(first.args.get, _MODIFIERS))
        ):
            only(first, "this", "expression", "distinct")
            first, others = first.this, [first.expression, *others]
        sides = [(self.relation(side, outer), self.new_alias()) for side in (first, *others)]
        if len({len(rows.types) for rows, _ in sides}) != 1:
            raise SqlError(
                "All queries combined using a UNION, INTERSECT or EXCEPT operator must have an "
                "equal number of expressions in their target lists."
            )
        types = [common_type(each) for each in zip(*(r.values(a) for r, a in sides), strict=True)]
        values = [list(map(implicit, rows.values(alias), types)) for rows, alias in sides]
        selects = [
            f"SELECT {select_list(own)} FROM ({rows.sql}) AS {alias}"
            for own, (rows, alias) in zip(values, sides, strict=True)
        ]
        if isinstance(node, exp.Union):
            sql = " UNION ALL ".join(selects)
        else:
            pairs = zip(*values, strict=True)
            equal = " AND ".join(f"({key(a)}) IS NOT DISTINCT FROM ({key(b)})" for a, b in pairs)
            test = "EXISTS" if isinstance(node, exp.Intersect) else "NOT EXISTS"
            sql = f"{selects[0]} WHERE {test} ({selects[1]} WHERE {equal})"
        rows = Relation(sql, sides[0][0].names, types)
        if node.args.get("distinct"):
            rows = self._distinct(rows)
        positions = [
            _output_position(i.this, rows.names, rows.values("")) for i in _order_items(node)
        ]
        if None in positions:
            raise SqlError(
                "ORDER BY items must appear in the select list of a UNION, INTERSECT or EXCEPT."
            )
        return self._ordered(node, rows, [position or 0 for position in positions], outer)

    def _distinct(self, rows: Relation) -> Relation:
        alias = self.new_alias()
        keys = ", ".join(map(key, rows.values(alias)))
        return replace(rows, sql=f"SELECT DISTINCT ON ({keys}) * FROM ({rows.sql}) AS {alias}")

    def _ordered(
        self, node: exp.Expr, rows: Relation, positions: list[int], outer: Scope
    ) -> Relation:
        """Sort and limit the rows, and drop the columns that were only for sorting."""
        alias = self.new_alias()
        values, shown = rows.values(alias), len(rows.names)
        items = [
            self.ordering(i, values[at])
            for i, at in zip(_order_items(node), positions, strict=True)
        ]
        tail = f" ORDER BY {', '.join(items)}" if items else ""
        limit, offset = node.args.get("limit"), node.args.get("offset")
        if limit:
            only(limit, "expression", "count", "direction", "limit_options")
            if options := limit.args.get("limit_options"):
                only(options, "rows")
            count = limit.args.get("expression") or limit.args.get("count")
            tail += f" LIMIT {self.row_count(count, outer)}"
        if offset:
            only(offset, "expression")
            tail += f" OFFSET {self.row_count(offset.expression, outer)}"
        if (offset and not items) or (isinstance(limit, exp.Fetch) and not offset):
            raise SqlError("OFFSET needs ORDER BY, and FETCH needs OFFSET.")
        if not tail:
            return rows
        sql = f"SELECT {select_list(values[:shown])} FROM ({rows.sql}) AS {alias}{tail}"
        base = rows.base and replace(rows.base, sql=f"FROM ({rows.base.sql}) AS {alias}{tail}")
        return Relation(sql, rows.names, rows.types[:shown], base)

    def row_count(self, node: exp.Expr | None, outer: Scope) -> str:
        if node is None:
            raise SqlError("Incorrect syntax: the number of rows is missing.")
        count = self.value(node, outer)
        if isinstance(count.constant, int):
            return count.sql
        if count.family not in (Family.INTEGER, Family.DECIMAL) or count.type.scale:
            raise SqlError("The number of rows in TOP, OFFSET or FETCH must be an integer.")
        error = fail("The number of rows in TOP, OFFSET or FETCH must not be NULL.")
        return f"coalesce({implicit(count, BIGINT).sql}, {error})"


def _base(scope: Scope, values: list[Value]) -> Base | None:
    if len(scope.sources) != 1 or not (base := scope.sources[0].base):
        return None
    columns = zip(scope.sources[0].columns, base.columns, strict=True)
    own = {scope.staged(value).sql: name for (_, value), name in columns}
    row = scope.staged(Value(base.sql, BIGINT))
    return Base(base.table, [own.get(value.sql) for value in values], row.sql)


def _is_only_tested(item: exp.Expr) -> bool:
    return item.parent is not None and isinstance(item.parent.parent, exp.Exists)


def _order_items(node: exp.Expr) -> list[exp.Expr]:
    return list(order.expressions) if (order := node.args.get("order")) else []


def _own_nodes(node: exp.Select) -> Iterator[exp.Expr]:
    """Those of its select list and order, short of any subquery."""
    for item in (*node.expressions, *_order_items(node)):
        yield from item.walk(prune=lambda inner: isinstance(inner, exp.Query))


def _output_position(node: exp.Expr, names: list[str], values: list[Value]) -> int | None:
    if isinstance(node, exp.Literal):
        if not (node.is_int and 1 <= int(node.name) <= len(names)):
            raise SqlError(f"The ORDER BY item {node.name} is not a position in the select list.")
        return int(node.name) - 1
    if not isinstance(node, exp.Column) or node.table:
        return None
    positions = [at for at, name in enumerate(names) if name.lower() == node.name.lower()]
    if len({values[at] for at in positions}) > 1:
        raise SqlError(f"Ambiguous column name '{node.name}'.")
    return positions[0] if positions else None
