"""Reading a script into statements. A statement ends where its grammar does, semicolon or not."""

from collections.abc import Callable, Mapping

from sqlglot import exp

from runner.tsql import cursor_grammar, ddl_grammar, dml_grammar, flow_grammar, module_grammar
from runner.tsql.errors import Refused, SqlError
from runner.tsql.parser import batches
from runner.tsql.reader import Reader
from runner.tsql.sources import table_name
from runner.tsql.statements import (
    Accumulate,
    AssignFromQuery,
    Batch,
    Block,
    ChangeOfRows,
    CreateTable,
    Function,
    GoTo,
    If,
    Jump,
    Label,
    NoEffect,
    Procedure,
    Query,
    SelectInto,
    SetIdentityInsert,
    SetOptions,
    Statement,
    Transaction,
    Truncate,
    Try,
    Use,
    View,
    While,
    blocks_of,
)
from runner.tsql.tokens import STATEMENT_WORDS
from runner.tsql.types import SqlType, declared

_EITHER_WAY = {"NOCOUNT", "XACT_ABORT", "ARITHABORT"}
_ALWAYS = {
    **dict.fromkeys(
        ("ANSI_NULLS", "ANSI_WARNINGS", "ANSI_NULL_DFLT_ON", "CONCAT_NULL_YIELDS_NULL"), "ON"
    ),
    "QUOTED_IDENTIFIER": "ON",
    "NUMERIC_ROUNDABORT": "OFF",
    "IMPLICIT_TRANSACTIONS": "OFF",
}


def parse(
    script: str, variables: Mapping[str, SqlType] | None = None, *, is_fixture: bool = False
) -> list[Batch]:
    """All of it, so that a script with a statement that is refused does not run in part."""
    parsed = []
    for reader in batches(script):
        reader.variables.update(variables or {})
        reader.in_fixture = is_fixture
        parsed.append(_batch(reader))
    return parsed


def parse_procedure(text: str) -> Procedure:
    """From the whole text of its CREATE. Its body is the rest of the batch."""
    reader = _after_heading(text)
    parameters = flow_grammar.parameters(reader)
    module_grammar.options(reader)
    reader.expect("AS")
    reader.in_procedure = True
    return Procedure(parameters, _batch(reader))


def parse_dynamic(text: str, signature: str) -> Procedure:
    """Dynamic SQL is a batch of its own, which sees no variables but its parameters."""
    declaring, (reader, *others) = next(batches(signature)), batches(text)
    if others:
        raise SqlError("Incorrect syntax near 'GO'.")
    parameters = flow_grammar.parameters(declaring)
    _expect_end(declaring)
    reader.variables, reader.tables = declaring.variables, declaring.tables
    reader.read_only = declaring.read_only
    return Procedure(parameters, _batch(reader))


def parse_function(text: str) -> Function:
    reader = _after_heading(text)
    parameters = flow_grammar.parameters(reader)
    reader.expect("RETURNS")
    if reader.word().startswith("@"):
        raise Refused("a function that fills a table variable")
    returns = None if reader.accept("TABLE") else declared(*reader.data_type())
    module_grammar.options(reader)
    reader.accept("AS")
    if returns:
        reader.in_procedure = True
        return Function(parameters, _batch(reader), returns)
    reader.expect("RETURN")
    return Function(parameters, Batch([], reader.variables, reader.tables), _whole_query(reader))


def parse_view(text: str) -> View:
    reader = _after_heading(text)
    columns = reader.bracketed(reader.name) if reader.word() == "(" else []
    module_grammar.options(reader)
    reader.expect("AS")
    return View(columns, _whole_query(reader))


def parse_table_type(text: str) -> CreateTable:
    reader = _after_heading(text)
    reader.expect("AS", "TABLE")
    return ddl_grammar.table_body(reader, CreateTable(()))


def parse_alias_type(text: str) -> tuple[SqlType, bool]:
    """The type that it stands for, and whether that may be null."""
    reader = _after_heading(text)
    reader.expect("FROM")
    return declared(*reader.data_type()), not reader.accept("NOT", "NULL")


def _after_heading(text: str) -> Reader:
    reader = next(batches(text))
    module_grammar.heading(reader)
    return reader


def _whole_query(reader: Reader) -> exp.Expr:
    tree = reader.query()
    if reader.word() == "WITH":
        raise Refused("WITH CHECK OPTION", line=reader.line)
    _expect_end(reader)
    return tree


def _expect_end(reader: Reader) -> None:
    while not reader.at_end:
        reader.expect(";")


def _batch(reader: Reader) -> Batch:
    statements = _sequence(reader)
    _check_labels(statements, set())
    return Batch(statements, reader.variables, reader.tables)


def _check_labels(statements: list[Statement], outside: set[str]) -> None:
    labels = outside | {each.name for each in statements if isinstance(each, Label)}
    for each in statements:
        if isinstance(each, GoTo) and each.label not in labels:
            raise Refused(f"GOTO {each.label}, a label of no block that it is in", line=each.line)
        for block in blocks_of(each):
            _check_labels(block, labels)


def _sequence(reader: Reader, end: str | None = None) -> list[Statement]:
    statements = []
    while not reader.at_end and reader.word() != end:
        if not reader.accept(";"):
            statements.append(statement(reader))
    return statements


def statement(reader: Reader) -> Statement:
    line, word = reader.line, reader.word()
    try:
        if word in ("DECLARE", "SET") and cursor_grammar.at_definition(reader):
            parsed = cursor_grammar.definition(reader)
        elif word in _STATEMENTS:
            parsed = _STATEMENTS[word](reader)
        elif word in (*STATEMENT_WORDS, "COPY"):
            raise Refused(f"{word} statements")
        elif reader.at_name and reader.word(1) == ":":
            parsed = Label(reader.name().lower())
            reader.expect(":")
        elif reader.at_start and reader.at_name:
            parsed = flow_grammar.execute(reader)
        else:
            raise reader.syntax_error()
    except RecursionError:
        raise Refused("a statement that is nested this deeply", line=line) from None
    except SqlError as error:
        error.line = error.line or line
        raise
    parsed.line = line
    return parsed


def _query(reader: Reader) -> Statement:
    tree = reader.query()
    first = tree
    while isinstance(first, exp.SetOperation):
        first = first.this
    if into := first.args.get("into"):
        first.set("into", None)
        name = tuple(table_name(into.this))
        if name[-1].startswith("@"):
            raise SqlError(f"Incorrect syntax near '{name[-1]}'.")
        return SelectInto(name, tree)
    return flow_grammar.assignment_by_query(tree) or Query(tree)


def _with(reader: Reader) -> Statement:
    common_tables = reader.common_tables()
    parsed = statement(reader)
    if isinstance(parsed, Query | Accumulate | AssignFromQuery | SelectInto):
        parsed.tree.set("with_", common_tables)
    elif isinstance(parsed, ChangeOfRows):
        parsed.common_tables = common_tables
    else:
        raise reader.syntax_error()
    return parsed


def _truncate(reader: Reader) -> Statement:
    reader.expect("TRUNCATE", "TABLE")
    table = reader.dotted_name()
    if reader.word() == "WITH":
        raise Refused("TRUNCATE of partitions")
    return Truncate(table)


def _transaction(reader: Reader) -> Statement:
    verb = reader.accept_one("BEGIN", "COMMIT", "ROLLBACK")
    if reader.accept_one("TRAN", "TRANSACTION"):
        return Transaction(verb, reader.name() if reader.at_name else None)
    reader.accept("WORK")
    return Transaction(verb, None)


def _begin(reader: Reader) -> Statement:
    if reader.word(1) in ("TRAN", "TRANSACTION"):
        return _transaction(reader)
    if reader.word(1) == "TRY":
        return _try(reader)
    if reader.word(1) in ("DISTRIBUTED", "ATOMIC", "DIALOG", "CONVERSATION"):
        raise Refused(f"BEGIN {reader.word(1)}")
    reader.expect("BEGIN")
    statements = _sequence(reader, "END")
    if not statements:
        raise reader.syntax_error()
    reader.expect("END")
    return Block(statements)


def _try(reader: Reader) -> Statement:
    reader.expect("BEGIN", "TRY")
    statements = _sequence(reader, "END")
    if not statements:
        raise reader.syntax_error()
    reader.expect("END", "TRY", "BEGIN", "CATCH")
    outside, reader.in_handler = reader.in_handler, True
    handler = _sequence(reader, "END")
    reader.in_handler = outside
    reader.expect("END", "CATCH")
    return Try(statements, handler)


def _while(reader: Reader) -> Statement:
    reader.expect("WHILE")
    outside, reader.in_loop = reader.in_loop, True
    loop = While(reader.scalar(), [statement(reader)])
    reader.in_loop = outside
    return loop


def _jump(reader: Reader) -> Statement:
    word = reader.accept_one("BREAK", "CONTINUE")
    if not reader.in_loop:
        raise SqlError(f"Cannot use a {word} statement outside the scope of a WHILE statement.")
    return Jump(word == "BREAK")


def _go_to(reader: Reader) -> Statement:
    reader.expect("GOTO")
    return GoTo(reader.name().lower())


def _if(reader: Reader) -> Statement:
    reader.expect("IF")
    condition, then = reader.scalar(), statement(reader)
    has_else = reader.accept("ELSE") or reader.accept(";", "ELSE")
    return If(condition, [then], [statement(reader)] if has_else else [])


def _define(reader: Reader) -> Statement:
    """CREATE, ALTER or DROP."""
    verb = reader.word()
    if not module_grammar.at_module(reader):
        return _DEFINITIONS[verb](reader)
    return module_grammar.drop(reader) if verb == "DROP" else module_grammar.create(reader)


def _use(reader: Reader) -> Statement:
    if reader.in_procedure:
        raise SqlError("A USE database statement is not allowed in a procedure.")
    reader.expect("USE")
    return Use(reader.name())


def _set(reader: Reader) -> Statement:
    reader.expect("SET")
    if reader.word().startswith("@"):
        return flow_grammar.assignment(reader)
    if reader.accept("IDENTITY_INSERT"):
        return SetIdentityInsert(reader.dotted_name(), _switch(reader) == "ON")
    if reader.accept("TRANSACTION", "ISOLATION", "LEVEL"):
        if reader.accept_one("READ", "REPEATABLE"):
            reader.skip()
        else:
            reader.name()
        return NoEffect()
    options = [reader.dotted_name()[0].upper()]
    while reader.accept(","):
        options.append(reader.name().upper())
    for option in options:
        if option not in (*_EITHER_WAY, *_ALWAYS, "ANSI_PADDING"):
            raise Refused(f"SET {option}")
    state = _switch(reader)
    for option in options:
        if _ALWAYS.get(option, state) != state:
            raise Refused(f"SET {option} {state}")
    return SetOptions(options, state == "ON")


def _switch(reader: Reader) -> str:
    state = reader.accept_one("ON", "OFF")
    if not state:
        raise reader.syntax_error()
    return state


_DEFINITIONS = {"CREATE": ddl_grammar.create, "ALTER": ddl_grammar.alter, "DROP": ddl_grammar.drop}
_STATEMENTS: dict[str, Callable[[Reader], Statement]] = {
    "SELECT": _query,
    "(": _query,
    "WITH": _with,
    "INSERT": dml_grammar.insert,
    "UPDATE": dml_grammar.update,
    "DELETE": dml_grammar.delete,
    "MERGE": dml_grammar.merge,
    **dict.fromkeys(("GRANT", "DENY", "REVOKE"), ddl_grammar.permission),
    "DBCC": ddl_grammar.dbcc,
    **dict.fromkeys(("OPEN", "FETCH", "CLOSE", "DEALLOCATE"), cursor_grammar.step),
    "GOTO": _go_to,
    "WHILE": _while,
    "BREAK": _jump,
    "CONTINUE": _jump,
    "TRUNCATE": _truncate,
    **dict.fromkeys(_DEFINITIONS, _define),
    "BEGIN": _begin,
    "COMMIT": _transaction,
    "ROLLBACK": _transaction,
    "USE": _use,
    "SET": _set,
    "DECLARE": flow_grammar.declare,
    "IF": _if,
    "RETURN": flow_grammar.return_,
    "PRINT": flow_grammar.print_,
    "RAISERROR": flow_grammar.raise_error,
    "THROW": flow_grammar.throw,
    "EXEC": flow_grammar.execute,
    "EXECUTE": flow_grammar.execute,
}
