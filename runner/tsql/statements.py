"""The statements that the grammar knows. Queries and expressions in them are sqlglot's trees."""

from dataclasses import dataclass, field

from sqlglot import exp

from runner.tsql.catalog import Identity, Rule
from runner.tsql.types import SqlType

Name = tuple[str, ...]
"""The parts of a name as it was written, such as `("dbo", "emp")`."""


@dataclass(kw_only=True)
class Statement:
    line: int = 0


@dataclass
class Query(Statement):
    tree: exp.Expr


@dataclass
class Insert(Statement):
    table: Name
    columns: list[str] | None
    source: exp.Expr | list[list[exp.Expr | None]]
    """A query, or rows in which None is DEFAULT."""
    common_tables: exp.Expr | None = None


@dataclass
class Update(Statement):
    table: Name
    assignments: list[tuple[str, exp.Expr | None]]
    where: exp.Expr | None
    common_tables: exp.Expr | None = None


@dataclass
class Delete(Statement):
    table: Name
    alias: str | None
    where: exp.Expr | None
    common_tables: exp.Expr | None = None


@dataclass
class Truncate(Statement):
    table: Name


@dataclass
class Transaction(Statement):
    verb: str
    name: str | None


@dataclass
class Use(Statement):
    database: str


@dataclass
class SetIdentityInsert(Statement):
    table: Name
    on: bool


@dataclass
class SetPadding(Statement):
    on: bool


@dataclass
class NoEffect(Statement):
    """It changes neither data nor answers, like SET NOCOUNT ON."""


@dataclass
class ColumnDefinition:
    name: str
    type: SqlType
    nullable: bool | None = None
    identity: Identity | None = None


@dataclass
class RuleDefinition:
    """A constraint, a default or an index, before its names and expression are resolved."""

    rule: Rule
    expression: exp.Expr | None = None
    references: Name = ()


@dataclass
class CreateTable(Statement):
    table: Name
    columns: list[ColumnDefinition] = field(default_factory=list)
    rules: list[RuleDefinition] = field(default_factory=list)


@dataclass
class AddRules(Statement):
    table: Name
    rules: list[RuleDefinition]


@dataclass
class DropRule(Statement):
    table: Name
    name: str
    if_exists: bool


@dataclass
class EnforceRules(Statement):
    table: Name
    name: str | None
    """None is ALL."""
    on: bool


@dataclass
class DropTables(Statement):
    tables: list[Name]
    if_exists: bool


@dataclass
class CreateSchema(Statement):
    name: str


@dataclass
class DropSchema(Statement):
    name: str
    if_exists: bool
