"""The statements that the grammar knows. Queries and expressions in them are sqlglot's trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from runner.tsql.errors import Refused
from runner.tsql.schema import Identity, ModuleKind, Rule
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
class SelectInto(Statement):
    table: Name
    tree: exp.Expr


@dataclass
class Output:
    items: list[exp.Expr]
    into: Name | None = None
    columns: list[str] | None = None


@dataclass
class ChangeOfRows(Statement):
    table: Name
    output: Output | None = field(default=None, kw_only=True)
    common_tables: exp.Expr | None = field(default=None, kw_only=True)


@dataclass
class Insert(ChangeOfRows):
    columns: list[str] | None
    source: exp.Expr | list[list[exp.Expr | None]]
    """A query, or rows in which None is DEFAULT."""
    nested: ChangeOfRows | None = None
    """A change in the query's FROM, whose OUTPUT the query reads."""


@dataclass
class InsertExecute(Statement):
    table: Name
    columns: list[str] | None
    call: Statement


@dataclass
class Action:
    """What becomes of a row."""

    verb: str
    columns: list[str] | None = None
    values: list[exp.Expr | None] = field(default_factory=list)
    """None is DEFAULT."""


@dataclass
class Rewrite(ChangeOfRows):
    """UPDATE or DELETE."""

    action: Action
    tables: exp.Select | None
    """Its FROM and joins, on a query that has nothing else."""
    where: exp.Expr | None
    top: exp.Expr | None


@dataclass
class MergeClause:
    in_target: bool
    in_source: bool
    condition: exp.Expr | None
    action: Action


@dataclass
class Merge(ChangeOfRows):
    alias: str | None
    source: exp.Expr
    on: exp.Expr
    clauses: list[MergeClause]


@dataclass
class Truncate(Statement):
    table: Name


@dataclass
class Reseed(Statement):
    table: Name
    value: int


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
    type: SqlType | Name | exp.Expr
    """The name of an alias type or, for a computed column, an expression."""
    nullable: bool | None = None
    identity: Identity | None = None


@dataclass
class RuleDefinition:
    """A constraint, a default or an index, before its names and expression are resolved."""

    rule: Rule
    expression: exp.Expr | None = None
    references: Name = ()
    fills: bool = False
    """WITH VALUES: a new column's default goes into the rows that are there."""


@dataclass
class CreateTable(Statement):
    table: Name
    columns: list[ColumnDefinition] = field(default_factory=list)
    rules: list[RuleDefinition] = field(default_factory=list)
    refusal: Refused | None = None
    """Why a fixture's table could not be read."""


@dataclass
class AddRules(Statement):
    table: Name
    rules: list[RuleDefinition]
    columns: list[ColumnDefinition] = field(default_factory=list)


@dataclass
class AlterColumn(Statement):
    table: Name
    column: ColumnDefinition


@dataclass
class DropColumns(Statement):
    table: Name
    names: list[str]
    if_exists: bool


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
class Accumulate(Statement):
    tree: exp.Expr
    steps: list[Assign]
    """They run for each of the query's rows, whose columns they read as `@ 0`, `@ 1` and so on."""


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
class While(Statement):
    condition: exp.Expr
    statements: list[Statement]


@dataclass
class Jump(Statement):
    """BREAK or CONTINUE."""

    leaves: bool


@dataclass
class Label(Statement):
    name: str


@dataclass
class GoTo(Statement):
    label: str


@dataclass
class CursorStep(Statement):
    """DECLARE, OPEN, FETCH, CLOSE or DEALLOCATE."""

    verb: str
    name: str
    options: list[str] = field(default_factory=list)
    tree: exp.Expr | None = None
    into: list[str] = field(default_factory=list)


@dataclass
class Try(Statement):
    statements: list[Statement]
    handler: list[Statement]


@dataclass
class Rethrow(Statement):
    pass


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
    state: exp.Expr
    arguments: list[exp.Expr]


@dataclass
class Throw(Statement):
    number: exp.Expr
    message: exp.Expr
    state: exp.Expr


@dataclass
class Argument:
    name: str | None
    value: exp.Expr | None
    """None is DEFAULT."""
    output: str | None = None
    """The variable that takes the parameter's last value."""


@dataclass
class Execute(Statement):
    name: Name | exp.Expr
    """Or the variable that holds it."""
    arguments: list[Argument]
    status: str | None = None
    """The variable that takes what the procedure returns."""


@dataclass
class ExecuteText(Statement):
    """EXEC (...) or sp_executesql."""

    parts: list[exp.Expr]
    signature: exp.Expr | None = None
    arguments: list[Argument] = field(default_factory=list)
    status: str | None = None
    needs_unicode: bool = False


@dataclass
class CreateModule(Statement):
    verb: str
    kind: ModuleKind
    name: Name
    text: str


@dataclass
class DropModules(Statement):
    word: str
    """Such as `view`."""
    names: list[Name]
    if_exists: bool


@dataclass
class Batch:
    statements: list[Statement]
    variables: dict[str, SqlType] = field(default_factory=dict)
    """By their names in lower case."""
    tables: dict[str, CreateTable | Name] = field(default_factory=dict)
    """Its table variables: each one's definition, or the name of its type."""


@dataclass
class ProcedureParameter:
    name: str
    default: exp.Expr | None
    is_output: bool
    table_type: Name | None = None


@dataclass
class Procedure:
    parameters: list[ProcedureParameter]
    body: Batch


@dataclass
class Function(Procedure):
    returns: SqlType | exp.Expr
    """The type of its value, or the query of its rows."""


@dataclass
class View:
    columns: list[str]
    tree: exp.Expr


def walk(statements: Sequence[Statement]) -> Iterator[Statement]:
    """Those, and the ones that they hold, in the order of the text."""
    for statement in statements:
        yield statement
        for block in blocks_of(statement):
            yield from walk(block)


def blocks_of(statement: Statement) -> list[list[Statement]]:
    match statement:
        case Block() | While():
            return [statement.statements]
        case If():
            return [statement.then, statement.otherwise]
        case Try():
            return [statement.statements, statement.handler]
        case InsertExecute():
            return [[statement.call]]
    return []
