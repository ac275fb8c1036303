"""MERGE, and any other change of rows that has FROM, TOP or OUTPUT, or goes through a query.

Each is run in three steps, so that every expression sees the tables as they were:

1. `headrace_matches` gets a row for each match: the target row's id, its action, and its inputs.
2. `headrace_changes` adds each row's old and new values.
3. Those are written to the table, and OUTPUT reads them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlglot import exp

from runner.tsql import dml, writes
from runner.tsql.casts import assign
from runner.tsql.compiler import Compiler
from runner.tsql.duck import fail
from runner.tsql.errors import REFUSAL, Refused, SqlError, wrong
from runner.tsql.queries import select_list
from runner.tsql.schema import ROW, Table
from runner.tsql.scope import Base, Relation, Scope, Source
from runner.tsql.statements import Action, ChangeOfRows, Insert, Merge, Name, Rewrite
from runner.tsql.types import Value, string

_MATCHES, _CHANGES = "headrace_matches", "headrace_changes"


def prepare(
    compiler: Compiler, statement: ChangeOfRows, identity_insert: str | None
) -> Callable[[], dml.Change]:
    """Translate it, and change nothing until the result is called."""
    match statement:
        case Insert() if statement.nested:
            nested = replace(statement.nested, common_tables=statement.common_tables)
            first = prepare(compiler, nested, identity_insert)
            then = dml.insert(compiler, statement, identity_insert)

            def both() -> dml.Change:
                first()
                return then()

            return both
        case Insert() if not statement.output:
            return dml.insert(compiler, statement, identity_insert)
        case Insert():
            return _insert(compiler, statement, identity_insert)
        case Rewrite():
            is_plain = not (statement.tables or statement.top or statement.output)
            is_table = is_plain and not dml.is_common_table(statement)
            if is_table and (table := compiler.catalog.find(statement.table)):
                return dml.rewrite(compiler, table, statement)
            return _rewrite(compiler, statement, identity_insert)
        case Merge():
            return _merge(compiler, statement, identity_insert)
    raise NotImplementedError(type(statement).__name__)


def _insert(
    compiler: Compiler, statement: Insert, identity_insert: str | None
) -> Callable[[], dml.Change]:
    table = dml.insert_target(compiler.catalog, statement)
    values, source = dml.inserted(compiler, table, statement, identity_insert)
    plan = _Plan(compiler, statement, Base(table, [], "NULL"), identity_insert)
    plan.steps.append(_Step("INSERT", {name: plan.carried(sql) for name, sql in values.items()}))
    return plan.finish("0", f" FROM {source}", Scope())


def _rewrite(
    compiler: Compiler, statement: Rewrite, identity_insert: str | None
) -> Callable[[], dml.Change]:
    compiler.tracks_rows = True
    outer = compiler.with_common_tables(statement.common_tables, Scope())
    scope = Scope([], outer, outer.common_tables)
    body = compiler.from_clause(statement.tables, scope) if statement.tables else ""
    target = _listed_target(compiler, statement.table, scope)
    if target is None:
        body += f"{', ' if body else ' FROM '}{compiler.source(_node(statement.table), scope)}"
        target = scope.sources[-1]
    base = _base_of(target)
    where = compiler.condition(statement.where, scope) if statement.where else "true"
    plan = _Plan(compiler, statement, base, identity_insert)
    plan.top = compiler.row_count(statement.top, Scope()) if statement.top else None
    plan.add(statement.action, target, plan.carry(scope))
    others = replace(scope, sources=[each for each in scope.sources if each is not target])
    return plan.finish("0", f"{body} WHERE {base.sql} IS NOT NULL AND {where}", others)


def _listed_target(compiler: Compiler, name: Name, scope: Scope) -> Source | None:
    """FROM may list the target by its alias, by its name, or once under any alias."""
    named = [each for each in scope.sources if each.answers_to(list(name))]
    if not named and (table := compiler.catalog.find(name)):
        named = [each for each in scope.sources if each.table_key == table.key]
    elif not named and (view := compiler.catalog.module(name)):
        named = [each for each in scope.sources if each.table_key == view.key]
    elif not named:
        named = [each for each in scope.sources if each.table_key == name[-1].lower()]
    if len(named) > 1:
        raise SqlError(f"The table '{'.'.join(name)}' is ambiguous.")
    return named[0] if named else None


def _merge(
    compiler: Compiler, statement: Merge, identity_insert: str | None
) -> Callable[[], dml.Change]:
    compiler.tracks_rows = True
    outer = compiler.with_common_tables(statement.common_tables, Scope())
    scope, alias = Scope([], outer, outer.common_tables), compiler.new_alias()
    left = compiler.source(_node(statement.table, statement.alias), scope)
    right = compiler.source(statement.source, scope, alias)
    target, source = scope.sources
    base, cases = _base_of(target), []
    plan = _Plan(compiler, statement, base, identity_insert)
    for at, clause in enumerate(statement.clauses):
        seen = replace(scope, sources=[target] * clause.in_target + [source] * clause.in_source)
        test = compiler.condition(clause.condition, seen) if clause.condition else "true"
        cases.append(
            f"WHEN ({base.sql} IS NOT NULL) = {clause.in_target} "
            f"AND ({alias}.headrace_row IS NOT NULL) = {clause.in_source} "
            f"THEN CASE WHEN {test} THEN {at} END"
        )
        plan.add(clause.action, target, plan.carry(seen))
    action = "coalesce(" + ", ".join(f"CASE {each} END" for each in cases) + ")"
    keeps_target = not all(each.in_source for each in statement.clauses)
    keeps_source = not all(each.in_target for each in statement.clauses)
    side = ("INNER", "RIGHT", "LEFT", "FULL")[2 * keeps_target + keeps_source]
    numbered = f"(SELECT *, row_number() OVER () AS headrace_row FROM {right}) AS {alias}"
    on = compiler.condition(statement.on, scope)
    body = f" FROM {left} {side} JOIN {numbered} ON {on} ORDER BY {alias}.headrace_row"
    return plan.finish(action, body, replace(scope, sources=[source]))


def _node(name: Name, alias: str | None = None) -> exp.Table:
    parts = (exp.Identifier(this=part) for part in reversed(name))
    if len(name) > 3:
        raise Refused(f"a name in another database, such as {'.'.join(name)}")
    node = exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False)))
    node.set("alias", alias and exp.TableAlias(this=exp.Identifier(this=alias)))
    return node


def _base_of(target: Source) -> Base:
    if target.base is None:
        raise Refused(f"a change through {target.name}, which is not the plain rows of one table")
    return target.base


@dataclass(frozen=True)
class _Step:
    verb: str
    values: dict[str, str]
    """The SQL for new values, by their columns' names."""


class _Plan:
    def __init__(
        self, compiler: Compiler, statement: ChangeOfRows, base: Base, identity_insert: str | None
    ) -> None:
        self.steps: list[_Step] = []
        self.top: str | None = None
        self._compiler = compiler
        self._catalog = compiler.catalog
        self._statement = statement
        self._base = base
        self._table: Table = base.table
        self._identity_insert = identity_insert
        self._inputs: dict[str, int] = {}

    def carried(self, sql: str) -> str:
        """What a value of the first step is called in the later ones."""
        return f"m.x{self._inputs.setdefault(sql, len(self._inputs))}"

    def carry(self, scope: Scope) -> Scope:
        def source(own: Source) -> Source:
            columns = [(name, Value(self.carried(v.sql), v.type)) for name, v in own.columns]
            return replace(own, columns=columns, base=None)

        return replace(scope, sources=list(map(source, scope.sources)))

    def add(self, action: Action, target: Source, scope: Scope) -> None:
        table, values = self._table, {}
        if action.columns is not None:
            action = replace(action, columns=[self._own(target, name) for name in action.columns])
        elif action.verb == "INSERT" and target.table_key != table.key:
            raise Refused(f"INSERT through {target.name} without a list of columns")
        if action.verb == "UPDATE":
            values = dml.updated(self._compiler, table, action, scope)
        elif action.verb == "INSERT":
            columns = dml.inserted_columns(table, action.columns, self._identity_insert)
            row = dml.row(self._compiler, scope, table, columns, action.values)
            for column, value in zip(columns, row, strict=True):
                values[column.name] = assign(value, column.type, str(table), column.name).sql
        self.steps.append(_Step(action.verb, values))

    def _own(self, target: Source, name: str) -> str:
        """The table's name for a column of the target."""
        for (shown, _), own in zip(target.columns, self._base.columns, strict=True):
            if shown.lower() == name.lower():
                if own is None:
                    raise SqlError(f"'{name}' cannot be changed, as it is a derived field.")
                return own
        raise SqlError(f"Invalid column name '{name}'.")

    def finish(self, action: str, body: str, others: Scope) -> Callable[[], dml.Change]:
        """`others` has the tables that OUTPUT can read, besides `inserted` and `deleted`."""
        for step in self.steps:
            writes.refuse_triggers(self._table, step.verb)
        changes = " UNION ALL ".join(map(self._changes, range(len(self.steps))))
        output, into = self._output(self.carry(others)), None
        self._compiler.output_rows = output
        if output and (clause := self._statement.output) and clause.into:
            if self._catalog.get(clause.into).key == self._table.key:
                raise Refused("OUTPUT INTO the table that is being changed")
            into = dml.insert_rows(
                self._catalog, clause.into, clause.columns, output, self._identity_insert
            )
        used = set(map(int, re.findall(r"\bm\.x(\d+)", changes + (output.sql if output else ""))))
        inputs = "".join(f", {sql} AS x{at}" for sql, at in self._inputs.items() if at in used)
        matches = f"SELECT CAST({self._base.sql} AS BIGINT) AS rid, {action} AS step{inputs}{body}"

        def run() -> dml.Change:
            self._stage(matches, changes)
            change = self._write()
            if into and into().identity is not None:
                change = replace(change, is_insert=True, identity=None)
            return change if into else replace(change, output=output)

        return run

    def _changes(self, at: int) -> str:
        step, columns = self.steps[at], self._table.columns
        nothing = [f"CAST(NULL AS {column.type.storage})" for column in columns]
        old, join = [column.of(ROW).sql for column in columns], ""
        if step.verb == "INSERT":
            old, new = nothing, writes.new_row(self._table, step.values)
        else:
            join = f" JOIN {self._table.sql} AS {ROW} ON {ROW}.rowid = m.rid"
            kept = [step.values.get(c.name, sql) for c, sql in zip(columns, old, strict=True)]
            new = kept if step.verb == "UPDATE" else nothing
        listed = ", ".join(
            f"{before} AS o{n}, CAST({after} AS {column.type.storage}) AS n{n}"
            for n, (column, before, after) in enumerate(zip(columns, old, new, strict=True))
        )
        own = f"(SELECT *, rowid AS place FROM {_MATCHES} WHERE step = {at}) AS m"
        return f"SELECT m.*, '{step.verb}' AS verb, {listed} FROM {own}{join}"

    def _output(self, scope: Scope) -> Relation | None:
        if not (clause := self._statement.output):
            return None
        verbs = {step.verb for step in self.steps}
        is_merge = isinstance(self._statement, Merge)
        unknown = fail(f"{REFUSAL}OUTPUT of a computed column's new value.")
        for name, mark, absent in (("inserted", "n", "DELETE"), ("deleted", "o", "INSERT")):
            if is_merge or verbs != {absent}:
                columns = [
                    (
                        c.name,
                        Value(unknown if c.computed and mark == "n" else f"m.{mark}{n}", c.type),
                    )
                    for n, c in enumerate(self._table.columns)
                ]
                scope.sources.append(Source(name, columns))
        if is_merge:
            verb = Value("m.verb", string(10, unicode=True))
            scope.sources.append(Source("$", [("$action", verb)]))
        if self._base.columns not in ([], [column.name for column in self._table.columns]):
            raise Refused("OUTPUT from a change through a view or a common table expression")
        outputs = [each for item in clause.items for each in self._compiler.outputs(item, scope)]
        values = [value for _, value in outputs]
        sql = f"SELECT {select_list(values)} FROM {_CHANGES} AS m ORDER BY m.place"
        return Relation(sql, [name for name, _ in outputs], [value.type for value in values])

    def _stage(self, matches: str, changes: str) -> None:
        cursor = self._catalog.cursor
        cursor.run(f"CREATE OR REPLACE TEMPORARY TABLE {_MATCHES} AS {matches}")
        if self.top:
            first = f"SELECT DISTINCT rid FROM {_MATCHES} ORDER BY rid LIMIT {self.top}"
            cursor.run(f"DELETE FROM {_MATCHES} WHERE rid NOT IN ({first})")
        cursor.run(f"CREATE OR REPLACE TEMPORARY TABLE {_CHANGES} AS {changes}")
        repeated = (
            f"SELECT 1 FROM {_CHANGES} WHERE rid IS NOT NULL GROUP BY rid HAVING count(*) > 1"
        )
        if not cursor.row(f"{repeated} LIMIT 1"):
            return
        if isinstance(self._statement, Merge):
            if cursor.row(f"{repeated} AND bool_or(verb = 'UPDATE') LIMIT 1"):
                raise wrong(
                    8672,
                    "The MERGE statement attempted to UPDATE or DELETE the same row more than "
                    "once. This happens when a target row matches more than one source row.",
                )
        else:
            new = ", ".join(f"n{n}" for n in range(len(self._table.columns)))
            if cursor.row(f"{repeated} AND count(DISTINCT row({new})) > 1 LIMIT 1"):
                raise Refused(
                    f"an UPDATE whose FROM gives one row of '{self._table}' different new values",
                    "SQL Server would take any one of them. Make the join match once.",
                )
        kept = f"SELECT min(place) FROM {_CHANGES} GROUP BY rid"
        cursor.run(f"DELETE FROM {_CHANGES} WHERE rid IS NOT NULL AND place NOT IN ({kept})")

    def _write(self) -> dml.Change:
        catalog, cursor, table = self._catalog, self._catalog.cursor, self._table
        catalog.note_change(table)
        change = dml.Change(cursor.count(f"SELECT count(*) FROM {_CHANGES}"))
        for at, step in enumerate(self.steps):
            own = f"(FROM {_CHANGES} WHERE step = {at}) AS m"
            if step.verb == "DELETE":
                cursor.run(f"DELETE FROM {table.sql} WHERE rowid IN (SELECT rid FROM {own})")
            elif step.verb == "UPDATE":
                new = [
                    f"{c.sql} = m.n{n}"
                    for n, c in enumerate(table.columns)
                    if c.name in step.values
                ]
                cursor.run(
                    f"UPDATE {table.sql} AS {ROW} SET {', '.join(new)} FROM {own} "
                    f"WHERE {ROW}.rowid = m.rid"
                )
            else:
                row = ", ".join(f"n{n}" for n in range(len(table.columns)))
                count = cursor.count(
                    f"INSERT INTO {table.sql} SELECT {row} FROM {own} ORDER BY place"
                )
                writes.advance_identity(catalog, table, step.values, count)
                identity = dml.last_identity(catalog, table, step.values, count)
                change = replace(change, is_insert=bool(count), identity=identity)
        verbs = {step.verb for step in self.steps}
        for verb in sorted(verbs - {"INSERT"}):
            writes.check_references(catalog, table, verb)
        if verbs != {"DELETE"}:
            writes.check_rules(catalog, table)
        return change
