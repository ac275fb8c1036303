"""What names mean at one place in a query."""

from dataclasses import dataclass, field, replace

from factories.definitions.errors import did_you_mean
from runner.tsql.errors import Refused, SqlError
from runner.tsql.schema import Table
from runner.tsql.types import SqlType, Value


@dataclass(frozen=True)
class Base:
    """The one table that some rows come from, through which they can be changed."""

    table: Table
    columns: list[str | None]
    """For each of their columns, the table's own, unless it is worked out."""
    sql: str
    """For a source, its row's id. For a relation, its query with that id as the column `rid`."""


@dataclass(frozen=True)
class Relation:
    """A query in DuckDB's SQL. Its columns are called c0, c1 and so on, whatever their names."""

    sql: str
    names: list[str]
    types: list[SqlType]
    base: Base | None = None

    def values(self, alias: str) -> list[Value]:
        return [Value(f"{alias}.c{position}", kind) for position, kind in enumerate(self.types)]


@dataclass(frozen=True)
class Source:
    """A table in FROM."""

    name: str
    columns: list[tuple[str, Value]]
    schema: str | None = None
    base: Base | None = None
    table_key: str | None = None
    """What it is under its alias: the key of a table or a view, or a common table's name."""
    is_partial: bool = False
    """A system view of which the stand-in has only some columns."""
    everything: list[tuple[str, Value]] | None = None
    """What `*` gives of such a view, if the other columns can be filled in."""

    def answers_to(self, qualifier: list[str]) -> bool:
        own = [(self.schema or "").lower(), self.name.lower()]
        return [part.lower() for part in qualifier[-2:]] in (own, own[1:], [])


@dataclass
class Stage:
    """An inner step of a query with aggregates or windows. The next sees only its results."""

    alias: str
    keys: dict[str, Value] = field(default_factory=dict)
    """The grouped values, by their SQL before grouping."""
    computed: list[str] = field(default_factory=list)

    def place(self, sql: str) -> str:
        if sql not in self.computed:
            self.computed.append(sql)
        return f"{self.alias}.a{self.computed.index(sql)}"

    def around(self, body: str, filler: str) -> str:
        """The filler stands in if nothing is computed, and decides how many rows there are."""
        columns = (f"{sql} AS a{at}" for at, sql in enumerate([*self.computed, filler]))
        return f" FROM (SELECT {', '.join(columns)}{body}) AS {self.alias}"


@dataclass(frozen=True)
class Scope:
    sources: list[Source] = field(default_factory=list)
    outer: "Scope | None" = None
    common_tables: dict[str, Relation | None] = field(default_factory=dict)
    """None for the one that is being defined."""
    grouping: Stage | None = None
    window_input: Stage | None = None
    allows_windows: bool = False

    def column(self, qualifier: list[str], name: str) -> Value:
        scope: Scope | None = self
        known: list[str] = []
        while scope:
            sources = [source for source in scope.sources if source.answers_to(qualifier)]
            columns = [column for source in sources for column in source.columns]
            found = [value for each, value in columns if each.lower() == name.lower()]
            if len(found) > 1:
                raise SqlError(f"Ambiguous column name '{name}'.")
            if found:
                return scope.after_grouping(name, found[0])
            for source in sources:
                if source.is_partial:
                    raise Refused(f"the column {name} of the system view {source.name}")
            known += [each for each, _ in columns]
            scope = None if qualifier and sources else scope.outer
        if qualifier and not known:
            written = ".".join([*qualifier, name])
            raise SqlError(f'The multi-part identifier "{written}" could not be bound.')
        raise SqlError(f"Invalid column name '{name}'.{did_you_mean(name, known)}")

    def after_grouping(self, name: str, value: Value) -> Value:
        if self.grouping is None:
            return self.staged(value)
        if value.sql not in self.grouping.keys:
            raise SqlError(
                f"Column '{name}' is invalid here because it is not contained in either an "
                "aggregate function or the GROUP BY clause."
            )
        return self.staged(self.grouping.keys[value.sql])

    def before_grouping(self) -> "Scope":
        return replace(self, grouping=None, window_input=None, allows_windows=False)

    def staged(self, value: Value) -> Value:
        return Value(self.window_input.place(value.sql), value.type) if self.window_input else value
