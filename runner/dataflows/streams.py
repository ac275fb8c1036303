"""What flows between two steps, and how a step makes one stream from another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from runner.dataflows import sql
from runner.dataflows.database import Database
from runner.dataflows.errors import Position
from runner.dataflows.sql import Sql, Value
from runner.dataflows.types import ANY, STRING, array

POLICY, ERRORS, MATCH = "policy", "errors", "match"
"""The marks that a row carries beside its columns."""


@dataclass(frozen=True)
class Field:
    name: str
    value: Value
    stream: str
    """The step that last gave it its name or value."""
    origin: str
    passed: frozenset[str] = frozenset()
    """Every stream that it has been in, in lower case."""
    is_drifted: bool = False

    @classmethod
    def new(cls, name: str, value: Value, step: str, *, is_drifted: bool = False) -> "Field":
        return cls(name, value, step, step, is_drifted=is_drifted)


@dataclass(frozen=True)
class Key:
    sql: Sql
    descending: bool = False
    nulls_first: bool = False

    @property
    def ordered(self) -> exp.Ordered:
        return exp.Ordered(this=self.sql.copy(), desc=self.descending, nulls_first=self.nulls_first)


def order_by(keys: Iterable[Key]) -> exp.Order | None:
    listed = [key.ordered for key in keys]
    return exp.Order(expressions=listed) if listed else None


def over(
    function: Sql, partition: Iterable[Sql], keys: Iterable[Key], frame: Sql | None = None
) -> Sql:
    return exp.Window(
        this=function,
        partition_by=[each.copy() for each in partition],
        order=order_by(keys),
        spec=frame.copy() if frame else None,
        over="OVER",
    )


@dataclass(frozen=True)
class Stream:
    """Its fields, marks and keys are expressions over its table. `saved` makes them columns."""

    table: str
    fields: tuple[Field, ...]
    order: tuple[Key, ...] = ()
    """SQL has no order of rows, but flows rely on it after a sort. So it is carried as data."""
    marks: Mapping[str, Value] = field(default_factory=dict)
    is_in_order: bool = False
    """Whether reading the table gives that order with no sort."""
    is_open: bool = False
    """While a flow is only checked: whether the data may bring more columns."""
    is_kept: bool = False
    weight: int = 0
    """Roughly how many bytes its sources hold."""

    @cached_property
    def _by_name(self) -> dict[str, list[Field]]:
        found: dict[str, list[Field]] = {}
        for each in self.fields:
            found.setdefault(each.name.casefold(), []).append(each)
        return found

    def named(self, name: str, stream: str = "") -> list[Field]:
        """The best matches. Those that the script knows of come before drifted ones."""
        found = self._by_name.get(name.casefold(), [])
        # ADF's studio sometimes writes a stream's name twice.
        if stream := "@".join(dict.fromkeys(stream.casefold().split("@"))):
            own = [each for each in found if each.stream.casefold() == stream]
            found = own or [each for each in found if stream in each.passed]
            # A split's branch gives its own name to its columns, so those of a bypass come first.
            if own and "@" not in stream:
                splits = [sum("@" in name for name in each.passed) for each in own]
                found = [each for each, n in zip(own, splits, strict=True) if n == min(splits)]
        found = [each for each in found if not each.is_drifted] or found
        return [each for each in found if each.name == name] or found

    def with_fields(self, added: Iterable[Field]) -> "Stream":
        """Each takes the place of those that have its name, or else comes last."""
        new = {each.name.casefold(): each for each in added}
        replaced, fields = set(new), []
        for old in self.fields:
            if (key := old.name.casefold()) not in replaced:
                fields.append(old)
            elif key in new:
                fields.append(new.pop(key))
        return replace(self, fields=(*fields, *new.values()))

    def marked(self, mark: str, value: Value) -> "Stream":
        return replace(self, marks={**self.marks, mark: value})

    @property
    def policy(self) -> Value:
        return Value(sql.call("ifnull", self.marks.get(POLICY), "insert"), STRING)

    @property
    def errors(self) -> Value:
        """The ids of the checks that the row has failed."""
        none = sql.cast(sql.call("list_value"), array(STRING))
        return Value(sql.call("ifnull", self.marks.get(ERRORS), none), none.type)

    def with_errors(self, failures: Iterable[tuple[Sql, str]]) -> "Stream":
        ids = sql.call("list_value", *(sql.case([each]) for each in failures))
        joined = sql.fill(
            "list_concat($1, list_filter($2, LAMBDA id: id IS NOT NULL))", self.errors, ids
        )
        return self.marked(ERRORS, sql.cast(joined, array(STRING)))

    def select(self, *columns: Sql) -> exp.Select:
        return exp.Select(expressions=[each.copy() for each in columns]).from_(self.table)

    def in_order(self, *columns: Sql) -> exp.Select:
        query = self.select(*columns)
        query.set("order", None if self.is_in_order else order_by(self.order))
        return query

    def saved(
        self,
        database: Database,
        at: Position,
        rest: exp.Select | None = None,
        *,
        keep: bool = False,
    ) -> "Stream":
        """`rest` is the query without its columns. Each column gets a name that no other has."""
        query = rest or self.select()

        def column(node: Sql) -> Sql:
            name = database.new_name("c")
            query.append("expressions", exp.Alias(this=node.copy(), alias=exp.to_identifier(name)))
            return exp.column(name)

        def value(old: Value) -> Value:
            return sql.null() if old.type == ANY else Value(column(old.sql), old.type)

        fields = tuple(replace(each, value=value(each.value)) for each in self.fields)
        marks = {name: value(each) for name, each in self.marks.items()}
        order = tuple(replace(each, sql=column(each.sql)) for each in self.order)
        if not query.expressions:
            column(exp.true())
        # DuckDB makes a join of a subquery, which mixes the rows.
        is_in_order = self.is_in_order and not query.find(exp.Subquery)
        table = database.create(query, at, keep=keep)
        saved = replace(self, table=table, fields=fields, marks=marks, order=order)
        return replace(saved, is_kept=keep, is_in_order=is_in_order)

    def kept(self, database: Database, at: Position) -> "Stream":
        """For reading more than once: the work is not repeated, and `uuid()` stays what it was."""
        return self if self.is_kept else self.saved(database, at, keep=True)
