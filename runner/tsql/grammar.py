"""Reading a script into statements. A statement ends where its grammar does, semicolon or not."""

from collections.abc import Callable, Mapping

from sqlglot import exp

from runner.tsql import ddl_grammar, flow_grammar
from runner.tsql.errors import Refused, SqlError
from runner.tsql.reader import Reader, batches
from runner.tsql.statements import (
    AssignFromQuery,
    Batch,
    Block,
    Delete,
    If,
    Insert,
    NoEffect,
    Procedure,
    Query,
    SetIdentityInsert,
    SetOptions,
    Statement,
    Transaction,
    Truncate,
    Update,
    Use,
)
from runner.tsql.tokens import STATEMENT_WORDS
from runner.tsql.types import SqlType

# The first fault ends a script and its transaction, so XACT_ABORT makes no difference.
_EITHER_WAY = {"NOCOUNT", "XACT_ABORT", "ARITHABORT"}
_ALWAYS = {
    **dict.fromkeys(
        ("ANSI_NULLS", "ANSI_WARNINGS", "ANSI_NULL_DFLT_ON", "CONCAT_NULL_YIELDS_NULL"), "ON"
    ),
    "QUOTED_IDENTIFIER": "ON",
    "NUMERIC_ROUNDABORT": "OFF",
    "IMPLICIT_TRANSACTIONS": "OFF",
}


def parse(script: str, variables: Mapping[str, SqlType] | None = None) -> list[Batch]:
    """All of it, so that a script with a statement that is refused does not run in part."""
    parsed = []
    for reader in batches(script):
        reader.variables.update(variables or {})
        parsed.append(Batch(_sequence(reader), reader.variables))
    return parsed


def parse_procedure(text: str) -> Procedure:
    """From the whole text of its CREATE. Its body is the rest of the batch."""
    reader = next(batches(text))
    flow_grammar.procedure_name(reader)
    parameters = flow_grammar.procedure_parameters(reader)
    reader.in_procedure = True
    return Procedure(parameters, Batch(_sequence(reader), reader.variables))


def _sequence(reader: Reader, end: str | None = None) -> list[Statement]:
    statements = []
    while not reader.at_end and reader.word() != end:
        if not reader.accept(";"):
            statements.append(statement(reader))
    return statements


def statement(reader: Reader) -> Statement:
    line, word = reader.line, reader.word()
    try:
        if word in _STATEMENTS:
            parsed = _STATEMENTS[word](reader)
        elif word in (*STATEMENT_WORDS, "COPY"):
            raise Refused(f"{word} statements")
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
    return flow_grammar.assignment_by_query(tree) or Query(tree)


def _with(reader: Reader) -> Statement:
    common_tables = reader.common_tables()
    parsed = statement(reader)
    if isinstance(parsed, Query | AssignFromQuery):
        parsed.tree.set("with_", common_tables)
    elif isinstance(parsed, Insert | Update | Delete):
        parsed.common_tables = common_tables
    else:
        raise reader.syntax_error()
    return parsed


def _refuse(reader: Reader, verb: str, *words: str) -> None:
    if reader.word() in words:
        raise Refused(f"{verb} with {reader.word()}")


def _hints(reader: Reader) -> None:
    if reader.accept("WITH"):
        for hint in reader.bracketed(reader.name):
            if not hint.upper().endswith(("LOCK", "LOCKX")):
                raise Refused(f"the table hint {hint}")


def _or_default(reader: Reader) -> exp.Expr | None:
    return None if reader.accept("DEFAULT") else reader.scalar()


def _insert(reader: Reader) -> Statement:
    reader.expect("INSERT")
    _refuse(reader, "INSERT", "TOP")
    reader.accept("INTO")
    table = reader.dotted_name()
    _hints(reader)
    has_columns = reader.word() == "(" and reader.word(1) != "SELECT"
    columns = reader.bracketed(reader.name) if has_columns else None
    _refuse(reader, "INSERT", "OUTPUT", "EXEC", "EXECUTE")
    if reader.accept("DEFAULT", "VALUES"):
        return Insert(table, [], [[]])
    if not reader.accept("VALUES"):
        return Insert(table, columns, reader.query())
    rows = [reader.bracketed(lambda: _or_default(reader))]
    while reader.accept(","):
        rows.append(reader.bracketed(lambda: _or_default(reader)))
    return Insert(table, columns, rows)


def _where(reader: Reader, verb: str) -> exp.Expr | None:
    _refuse(reader, verb, "OUTPUT", "FROM", "JOIN", "INNER", "LEFT", ",")
    where = reader.scalar() if reader.accept("WHERE") else None
    _refuse(reader, verb, "OPTION")
    return where


def _update(reader: Reader) -> Statement:
    reader.expect("UPDATE")
    _refuse(reader, "UPDATE", "TOP", "STATISTICS")
    table = reader.dotted_name()
    _hints(reader)
    reader.expect("SET")
    assignments: list[tuple[str, exp.Expr | None]] = []
    while not assignments or reader.accept(","):
        *_, column = reader.dotted_name()
        if reader.word(1) == "=":
            raise Refused(f"the operator {reader.word()}=")
        reader.expect("=")
        assignments.append((column, _or_default(reader)))
    return Update(table, assignments, _where(reader, "UPDATE"))


def _delete(reader: Reader) -> Statement:
    reader.expect("DELETE")
    _refuse(reader, "DELETE", "TOP")
    reader.accept("FROM")
    table, alias = reader.dotted_name(), None
    if reader.accept("FROM"):
        target, table = table, reader.dotted_name()
        if reader.accept("AS") or (reader.at_name and reader.word() not in ("LEFT", "OUTPUT")):
            alias = reader.name()
        if target[-1].casefold() != (alias or table[-1]).casefold():
            raise Refused("DELETE with a second table in FROM")
    _hints(reader)
    return Delete(table, alias, _where(reader, "DELETE"))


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
    if reader.word(1) in ("TRY", "DISTRIBUTED", "ATOMIC", "DIALOG", "CONVERSATION"):
        raise Refused(f"BEGIN {reader.word(1)}")
    reader.expect("BEGIN")
    statements = _sequence(reader, "END")
    if not statements:
        raise reader.syntax_error()
    reader.expect("END")
    return Block(statements)


def _if(reader: Reader) -> Statement:
    reader.expect("IF")
    condition, then = reader.scalar(), statement(reader)
    has_else = reader.accept("ELSE") or reader.accept(";", "ELSE")
    return If(condition, [then], [statement(reader)] if has_else else [])


def _define(reader: Reader) -> Statement:
    """CREATE, ALTER or DROP."""
    verb = reader.word()
    if not flow_grammar.at_procedure(reader):
        return _DEFINITIONS[verb](reader)
    if verb == "DROP":
        return flow_grammar.drop_procedures(reader)
    parsed = flow_grammar.procedure_name(reader)
    reader.skip_rest()
    return parsed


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
    "INSERT": _insert,
    "UPDATE": _update,
    "DELETE": _delete,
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
