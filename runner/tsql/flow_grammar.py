"""Reading the statements that deal in variables, messages and procedures."""

from sqlglot import exp

from runner.tsql.ddl_grammar import table_body, type_or_name
from runner.tsql.errors import Refused, SqlError
from runner.tsql.nodes import COMPOUND, Conversion
from runner.tsql.reader import Reader
from runner.tsql.statements import (
    Accumulate,
    Argument,
    Assign,
    AssignFromQuery,
    CreateTable,
    Declare,
    Execute,
    ExecuteText,
    Name,
    NoEffect,
    Print,
    ProcedureParameter,
    RaiseError,
    Rethrow,
    Return,
    Statement,
    Throw,
)
from runner.tsql.types import SqlType

_DESCRIPTIONS = ("sp_addextendedproperty", "sp_updateextendedproperty", "sp_addrolemember")


def _at_ending(reader: Reader) -> bool:
    return reader.at_next_statement or reader.word() == "WITH"


def _typed_variable(reader: Reader) -> tuple[str, SqlType | CreateTable | Name]:
    name = reader.name()
    if not name.startswith("@") or reader.word() == "CURSOR":
        raise Refused(f"cursors in this place, such as {name}")
    if name.lower() in reader.variables or name.lower() in reader.tables:
        raise SqlError(f"The variable name '{name}' has already been declared.")
    reader.accept("AS")
    if reader.accept("TABLE"):
        return name, table_body(reader, CreateTable((name,)))
    return name, type_or_name(reader)


def declare(reader: Reader) -> Statement:
    reader.expect("DECLARE")
    statement, types = Declare([]), dict[str, SqlType]()
    while True:
        name, kind = _typed_variable(reader)
        if name.lower() in types:
            raise SqlError(f"The variable name '{name}' has already been declared.")
        if not isinstance(kind, SqlType):
            if isinstance(kind, tuple) and reader.word() == "=":
                raise Refused(f"the data type {'.'.join(kind)}")
            reader.tables[name.lower()] = kind
        elif kind.name in ("text", "ntext", "image"):
            raise SqlError("The text, ntext, and image data types are invalid for local variables.")
        else:
            types[name.lower()] = kind
            if reader.accept("="):
                statement.values.append(Assign(name, reader.scalar()))
        if not reader.accept(","):
            break
    # They cannot be read until the whole statement has ended.
    reader.variables.update(types)
    return statement


def assignment(reader: Reader) -> Statement:
    """After SET."""
    name, operator = reader.variable(), reader.accept_one(*COMPOUND)
    reader.expect("=")
    value = reader.scalar()
    if operator:
        value = COMPOUND[operator](this=exp.column(name, quoted=False), expression=exp.paren(value))
    return Assign(name, value)


def assignment_by_query(tree: exp.Expr) -> Statement | None:
    """If the query is one. The variables are taken out of its tree."""
    items = tree.expressions if isinstance(tree, exp.Select) else []
    assigning = [item for item in items if item.meta.get("assigns")]
    if not assigning:
        return None
    if len(assigning) < len(items):
        raise SqlError(
            "A SELECT statement that assigns a value to a variable must not be combined with "
            "data-retrieval operations."
        )
    names = [item.alias.lower() for item in items]
    values = [item.this for item in items]
    # With no FROM, a value that reads its own variable reads it only once.
    has_rows = bool(tree.args.get("from_"))
    if not any(_reads(value, names if has_rows else names[:at]) for at, value in enumerate(values)):
        tree.set("expressions", values)
        return AssignFromQuery(names, tree)
    return _accumulation(tree, names, values)


def _reads(node: exp.Expr, names: list[str]) -> bool:
    return any(column.name.lower() in names for column in node.find_all(exp.Column))


def _accumulation(tree: exp.Expr, names: list[str], values: list[exp.Expr]) -> Statement:
    """`SELECT @s = @s + name FROM ...`: the query gives the parts that come from each row."""
    parts: list[exp.Expr] = [exp.Literal.number(1)]

    def lifted(node: exp.Expr) -> exp.Expr:
        is_value = isinstance(
            node, exp.Column | exp.Anonymous | exp.Case | exp.Subquery | Conversion
        )
        if not is_value or _reads(node, names) or not node.find(exp.Column, exp.Query):
            return node
        parts.append(node.copy())
        return exp.column(f"@ {len(parts) - 1}", quoted=False)

    steps = [Assign(name, v.transform(lifted)) for name, v in zip(names, values, strict=True)]
    tree.set("expressions", parts)
    order = tree.args["order"].expressions if tree.args.get("order") else []
    # In these, SQL Server is known to keep only some of the rows.
    is_unsure = tree.args.get("distinct") or not all(isinstance(o.this, exp.Column) for o in order)
    is_tangled = any(
        each.value.find(exp.Query) or _reads(each.value, [*names[:at], *names[at + 1 :]])
        for at, each in enumerate(steps)
    )
    if is_unsure or is_tangled or _reads(tree, names):
        raise Refused(
            f"a SELECT of this form that both assigns and reads {names[0]}",
            "Use SET, or an aggregate such as SUM or STRING_AGG.",
        )
    return Accumulate(tree, steps)


def return_(reader: Reader) -> Statement:
    reader.expect("RETURN")
    if _at_ending(reader):
        return Return(None)
    if not reader.in_procedure:
        raise SqlError("A RETURN statement with a return value cannot be used in this context.")
    return Return(reader.scalar())


def print_(reader: Reader) -> Statement:
    reader.expect("PRINT")
    return Print(reader.scalar())


def raise_error(reader: Reader) -> Statement:
    reader.expect("RAISERROR")
    values = reader.bracketed(reader.simple_value)
    if len(values) < 3:
        raise reader.syntax_error()
    if reader.accept("WITH"):
        while (option := reader.name().upper()) in ("NOWAIT", "SETERROR"):
            if not reader.accept(","):
                break
        else:
            raise Refused(f"RAISERROR WITH {option}")
    if values[0].is_number:
        raise Refused("RAISERROR with the number of a stored message")
    return RaiseError(values[0], values[1], values[2], values[3:])


def throw(reader: Reader) -> Statement:
    reader.expect("THROW")
    if _at_ending(reader) and reader.in_handler:
        return Rethrow()
    if _at_ending(reader):
        raise SqlError("To rethrow an error, a THROW statement must be used inside a CATCH block.")
    number = reader.simple_value()
    reader.expect(",")
    message = reader.simple_value()
    reader.expect(",")
    return Throw(number, message, reader.simple_value())


def execute(reader: Reader) -> Statement:
    """The first statement of a batch may leave EXEC out."""
    reader.accept_one("EXEC", "EXECUTE")
    status = None
    if reader.word().startswith("@") and reader.word(1) == "=":
        status = reader.variable()
        reader.expect("=")
    if reader.word() == "AS":
        raise Refused("EXECUTE AS")
    if reader.accept("("):
        return _text_in_brackets(reader)
    name = reader.simple_value() if reader.word().startswith("@") else reader.dotted_name()
    arguments = [] if _at_ending(reader) else reader.listed(lambda: _argument(reader))
    if reader.accept("WITH") and not reader.accept("RECOMPILE"):
        raise Refused(f"EXEC WITH {reader.word()} {reader.word(1)}".rstrip())
    built_in = name[-1].lower() if isinstance(name, tuple) else ""
    if built_in in _DESCRIPTIONS:
        return NoEffect()
    if built_in != "sp_executesql":
        return Execute(name, arguments, status)
    if isinstance(name, tuple) and len(name) > 2:
        raise Refused(f"sp_executesql by way of a database's name, as in {'.'.join(name)}")
    text, signature, *_ = [*(each.value for each in arguments), None, None]
    if text is None:
        raise SqlError("Procedure 'sp_executesql' expects parameter '@statement'.")
    return ExecuteText([text], signature, arguments[2:], status, needs_unicode=True)


def _text_in_brackets(reader: Reader) -> Statement:
    parts = [reader.simple_value()]
    while reader.accept("+"):
        parts.append(reader.simple_value())
    reader.expect(")")
    if reader.word() in ("AT", "AS") or (reader.word(), reader.word(1)) == ("WITH", "RESULT"):
        raise Refused(f"EXEC (...) {reader.word()} {reader.word(1)}".rstrip())
    return ExecuteText(parts)


def _argument(reader: Reader) -> Argument:
    name = None
    if reader.word().startswith("@") and reader.word(1) == "=":
        name = reader.name()
        reader.expect("=")
    value = None if reader.accept("DEFAULT") else _constant(reader)
    if not reader.accept_one("OUTPUT", "OUT"):
        return Argument(name, value)
    if not isinstance(value, exp.Column):
        raise SqlError("Cannot use the OUTPUT option when passing a constant to a procedure.")
    return Argument(name, value, value.name)


def _constant(reader: Reader) -> exp.Expr:
    """Here a bare word is text."""
    if reader.at_name and not reader.word().startswith("@") and reader.word() != "NULL":
        return exp.National(this=reader.name())
    return reader.simple_value()


def parameters(reader: Reader) -> list[ProcedureParameter]:
    """Those of a procedure, a function or sp_executesql."""
    found: list[ProcedureParameter] = []
    bracketed = reader.accept("(")
    while reader.accept(",") if found else reader.word().startswith("@"):
        name, kind = _typed_variable(reader)
        if isinstance(kind, CreateTable):
            raise reader.syntax_error()
        if isinstance(kind, tuple):
            if not reader.accept("READONLY"):
                raise Refused(f"the data type {'.'.join(kind)}")
            reader.tables[name.lower()] = kind
            reader.read_only.add(name.lower())
            found.append(ProcedureParameter(name, exp.Null(), False, kind))
            continue
        reader.variables[name.lower()] = kind
        reader.accept("NULL")
        default = _constant(reader) if reader.accept("=") else None
        found.append(ProcedureParameter(name, default, bool(reader.accept_one("OUTPUT", "OUT"))))
    if bracketed:
        reader.expect(")")
    return found
