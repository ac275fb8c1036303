"""Reading INSERT, UPDATE, DELETE and MERGE."""

from sqlglot import exp

from runner.tsql import flow_grammar
from runner.tsql.ddl_grammar import without_effect
from runner.tsql.errors import Refused, SqlError
from runner.tsql.nodes import COMPOUND
from runner.tsql.reader import Reader
from runner.tsql.statements import (
    Action,
    ChangeOfRows,
    Insert,
    InsertExecute,
    Merge,
    MergeClause,
    Name,
    Output,
    Rewrite,
    Statement,
)


def _refuse(reader: Reader, verb: str, *words: str) -> None:
    if reader.word() in words:
        raise Refused(f"{verb} with {reader.word()}")


def _target(reader: Reader) -> Name:
    table = reader.target()
    if reader.accept("WITH"):
        for hint in reader.bracketed(reader.name):
            if not hint.upper().endswith(("LOCK", "LOCKX", "SERIALIZABLE", "READPAST")):
                raise Refused(f"the table hint {hint}")
    return table


def _or_default(reader: Reader) -> exp.Expr | None:
    return None if reader.accept("DEFAULT") else reader.scalar()


def _row(reader: Reader) -> list[exp.Expr | None]:
    return reader.bracketed(lambda: _or_default(reader))


def _columns(reader: Reader) -> list[str] | None:
    listed = reader.word() == "(" and reader.word(1) != "SELECT"
    return reader.bracketed(lambda: reader.dotted_name()[-1]) if listed else None


def _output(reader: Reader) -> Output | None:
    if not reader.accept("OUTPUT"):
        return None
    output = Output(reader.select_list())
    if reader.accept("INTO"):
        output.into, output.columns = reader.target(), _columns(reader)
    if reader.word() == "OUTPUT":
        raise Refused("two OUTPUT clauses in one statement")
    return output


def insert(reader: Reader) -> Statement:
    reader.expect("INSERT")
    _refuse(reader, "INSERT", "TOP")
    reader.accept("INTO")
    table, columns, output = _target(reader), _columns(reader), _output(reader)
    if reader.word() in ("EXEC", "EXECUTE") and not output:
        line, call = reader.line, flow_grammar.execute(reader)
        call.line = line
        return InsertExecute(table, columns, call)
    if reader.accept("DEFAULT", "VALUES"):
        return Insert(table, [], [[]], output=output)
    if not reader.accept("VALUES"):
        return _insert_query(reader, Insert(table, columns, [], output=output))
    return Insert(table, columns, reader.listed(lambda: _row(reader)), output=output)


def _insert_query(reader: Reader, statement: Insert) -> Insert:
    def nested() -> None:
        read = {"MERGE": merge, "INSERT": insert, "UPDATE": update, "DELETE": delete}
        change = read[reader.word()](reader)
        if not isinstance(change, ChangeOfRows) or not change.output or change.output.into:
            raise SqlError("A nested change of rows must have an OUTPUT clause with no INTO.")
        statement.nested = change

    reader.nested = nested
    statement.source = reader.query()
    reader.nested = None
    if statement.nested and statement.output:
        raise Refused("OUTPUT on an INSERT that has a nested change of rows")
    return statement


def _top(reader: Reader, verb: str) -> exp.Expr | None:
    if not reader.accept("TOP", "("):
        return None
    count = reader.scalar()
    reader.expect(")")
    _refuse(reader, verb, "PERCENT")
    return count


def _assignments(reader: Reader, target: str) -> Action:
    reader.expect("SET")
    columns: list[str] = []
    values: list[exp.Expr | None] = []
    while not columns or reader.accept(","):
        *qualifier, column = reader.dotted_name()
        operator = reader.accept_one(*COMPOUND)
        reader.expect("=")
        columns.append(column)
        if operator:
            old = exp.column(column, qualifier[-1] if qualifier else target, quoted=True)
            operation = COMPOUND[operator]
            values.append(operation(this=old, expression=exp.paren(reader.scalar())))
        else:
            values.append(_or_default(reader))
    return Action("UPDATE", columns, values)


def _rewrite(reader: Reader, table: Name, action: Action, top: exp.Expr | None) -> Statement:
    output = _output(reader)
    tables = reader.tables_with_joins() if reader.word() == "FROM" else None
    if reader.word() == "WHERE" and (reader.word(1), reader.word(2)) == ("CURRENT", "OF"):
        raise Refused("cursors, as in WHERE CURRENT OF")
    where = reader.scalar() if reader.accept("WHERE") else None
    _refuse(reader, action.verb, "OPTION")
    return Rewrite(table, action, tables, where, top, output=output)


def update(reader: Reader) -> Statement:
    reader.expect("UPDATE")
    if reader.accept("STATISTICS"):
        return without_effect(reader)
    top, table = _top(reader, "UPDATE"), _target(reader)
    return _rewrite(reader, table, _assignments(reader, table[-1]), top)


def delete(reader: Reader) -> Statement:
    reader.expect("DELETE")
    top = _top(reader, "DELETE")
    reader.accept("FROM")
    return _rewrite(reader, _target(reader), Action("DELETE"), top)


def merge(reader: Reader) -> Statement:
    reader.expect("MERGE")
    _refuse(reader, "MERGE", "TOP")
    reader.accept("INTO")
    table = _target(reader)
    alias = reader.name() if reader.accept("AS") or reader.word() != "USING" else None
    reader.expect("USING")
    source = reader.table()
    _refuse(reader, "a MERGE source", "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS")
    reader.expect("ON")
    on, clauses = reader.scalar(), list[MergeClause]()
    while not clauses or reader.word() == "WHEN":
        clauses.append(_clause(reader, alias or table[-1], clauses))
    output = _output(reader)
    _refuse(reader, "MERGE", "OPTION")
    if reader.word() not in (";", ")"):
        raise SqlError("A MERGE statement must be terminated by a semi-colon (;).")
    return Merge(table, alias, source, on, clauses, output=output)


def _clause(reader: Reader, target: str, earlier: list[MergeClause]) -> MergeClause:
    reader.expect("WHEN")
    in_target = in_source = not reader.accept("NOT")
    reader.expect("MATCHED")
    if not in_target:
        in_target = reader.accept("BY", "SOURCE")
        in_source = not in_target
        reader.accept("BY", "TARGET")
    condition = reader.scalar() if reader.accept("AND") else None
    reader.expect("THEN")
    if not in_target:
        reader.expect("INSERT")
        action = Action("INSERT", _columns(reader))
        if reader.accept("DEFAULT", "VALUES"):
            action.columns = []
        else:
            reader.expect("VALUES")
            action.values = _row(reader)
    elif reader.accept("DELETE"):
        action = Action("DELETE")
    else:
        reader.expect("UPDATE")
        action = _assignments(reader, target)
    for other in earlier:
        is_alike = (other.in_target, other.in_source) == (in_target, in_source)
        if is_alike and (other.action.verb == action.verb or not other.condition):
            raise SqlError(
                "In a MERGE statement, a second WHEN clause of one kind needs an action of its "
                "own, and a search condition on the first."
            )
    return MergeClause(in_target, in_source, condition, action)
