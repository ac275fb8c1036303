"""Reading a script into statements. A statement ends where its grammar does, semicolon or not."""

from collections.abc import Callable

from sqlglot import exp

from runner.tsql import ddl_grammar
from runner.tsql.errors import Refused, SqlError
from runner.tsql.statements import (
    Delete,
    Insert,
    NoEffect,
    Query,
    SetIdentityInsert,
    SetPadding,
    Statement,
    Transaction,
    Truncate,
    Update,
    Use,
)
from runner.tsql.tokens import STATEMENT_WORDS, Reader, batches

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


def parse(script: str) -> list[Statement]:
    """All of it, so that a script with a statement that is refused does not run in part."""
    statements = []
    for reader in batches(script):
        while not reader.at_end:
            if not reader.accept(";"):
                statements.append(statement(reader))
    return statements


def statement(reader: Reader) -> Statement:
    line, word = reader.line, reader.word()
    try:
        if word in _STATEMENTS:
            parsed = _STATEMENTS[word](reader)
        elif word in (*STATEMENT_WORDS, "THROW", "COPY"):
            raise Refused(f"{word} statements")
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
    return Query(reader.query())


def _with(reader: Reader) -> Statement:
    common_tables = reader.common_tables()
    parsed = statement(reader)
    if isinstance(parsed, Query):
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
    if verb == "BEGIN":
        raise Refused("BEGIN TRY" if reader.word() == "TRY" else "BEGIN ... END blocks")
    reader.accept("WORK")
    return Transaction(verb, None)


def _use(reader: Reader) -> Statement:
    reader.expect("USE")
    return Use(reader.name())


def _print(reader: Reader) -> Statement:
    reader.expect("PRINT")
    reader.scalar()
    return NoEffect()


def _execute(reader: Reader) -> Statement:
    """SSMS writes each description as a call of this one procedure."""
    reader.skip()
    procedure = reader.dotted_name() if reader.at_name else ("of dynamic SQL",)
    if procedure[-1].lower() != "sp_addextendedproperty":
        raise Refused(f"EXEC {'.'.join(procedure)}")
    reader.scalar()
    while reader.accept(","):
        reader.scalar()
    return NoEffect()


def _set(reader: Reader) -> Statement:
    reader.expect("SET")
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
    return SetPadding(state == "ON") if "ANSI_PADDING" in options else NoEffect()


def _switch(reader: Reader) -> str:
    state = reader.accept_one("ON", "OFF")
    if not state:
        raise reader.syntax_error()
    return state


_STATEMENTS: dict[str, Callable[[Reader], Statement]] = {
    "SELECT": _query,
    "(": _query,
    "WITH": _with,
    "INSERT": _insert,
    "UPDATE": _update,
    "DELETE": _delete,
    "TRUNCATE": _truncate,
    "CREATE": ddl_grammar.create,
    "ALTER": ddl_grammar.alter,
    "DROP": ddl_grammar.drop,
    "BEGIN": _transaction,
    "COMMIT": _transaction,
    "ROLLBACK": _transaction,
    "USE": _use,
    "SET": _set,
    "PRINT": _print,
    "EXEC": _execute,
    "EXECUTE": _execute,
}
