"""The statements that the grammar knows. Queries and expressions in them are sqlglot's trees."""

from collections.abc import Iterator, Sequence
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
class SetOptions(Statement):
    names: list[str]
    on: bool


@dataclass
class NoEffect(Statement):
    """It changes neither data nor answers, like an isolation level."""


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


@dataclass
class Assign(Statement):
    name: str
    value: exp.Expr


@dataclass
class AssignFromQuery(Statement):
    names: list[str]
    """The variable for each of the query's columns."""
    tree: exp.Expr


@dataclass
class Declare(Statement):
    values: list[Assign]
    """For those that are given one. The batch has the types."""


@dataclass
class Block(Statement):
    statements: list[Statement]


@dataclass
class If(Statement):
    condition: exp.Expr
    then: list[Statement]
    otherwise: list[Statement]


@dataclass
class Return(Statement):
    value: exp.Expr | None


@dataclass
class Print(Statement):
    value: exp.Expr


@dataclass
class RaiseError(Statement):
    message: exp.Expr
    severity: exp.Expr
    arguments: list[exp.Expr]


@dataclass
class Throw(Statement):
    number: exp.Expr
    message: exp.Expr


@dataclass
class Argument:
    name: str | None
    value: exp.Expr | None
    """None is DEFAULT."""
    output: str | None = None
    """The variable that takes the parameter's last value."""


@dataclass
class Execute(Statement):
    name: Name
    arguments: list[Argument]
    status: str | None = None
    """The variable that takes what the procedure returns."""


@dataclass
class CreateProcedure(Statement):
    verb: str
    name: Name
    text: str


@dataclass
class DropProcedures(Statement):
    names: list[Name]
    if_exists: bool


@dataclass
class Batch:
    statements: list[Statement]
    variables: dict[str, SqlType] = field(default_factory=dict)
    """By their names in lower case."""


@dataclass
class ProcedureParameter:
    name: str
    default: exp.Expr | None
    is_output: bool


@dataclass
class Procedure:
    parameters: list[ProcedureParameter]
    body: Batch


def walk(statements: Sequence[Statement]) -> Iterator[Statement]:
    """Those, and the ones that they hold, in the order of the text."""
    for statement in statements:
        yield statement
        if isinstance(statement, Block):
            yield from walk(statement.statements)
        elif isinstance(statement, If):
            yield from walk([*statement.then, *statement.otherwise])
