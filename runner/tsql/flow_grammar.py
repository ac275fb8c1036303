"""Reading the statements that deal in variables, messages and procedures."""

from sqlglot import exp

from runner.tsql.errors import Refused, SqlError
from runner.tsql.reader import Reader
from runner.tsql.statements import (
    Argument,
    Assign,
    AssignFromQuery,
    CreateProcedure,
    Declare,
    DropProcedures,
    Execute,
    NoEffect,
    Print,
    ProcedureParameter,
    RaiseError,
    Return,
    Statement,
    Throw,
)
from runner.tsql.tokens import STATEMENT_WORDS
from runner.tsql.types import SqlType, declared

_COMPOUND: dict[str, type[exp.Expr]] = {
    "+": exp.Add,
    "-": exp.Sub,
    "*": exp.Mul,
    "/": exp.Div,
    "%": exp.Mod,
    "&": exp.BitwiseAnd,
    "|": exp.BitwiseOr,
    "^": exp.BitwiseXor,
}
_ENDINGS = (*STATEMENT_WORDS, "SELECT", "WITH", "THROW", "END", "ELSE", ";")
_PROCEDURE = ("PROCEDURE", "PROC")
_SYSTEM_CALLS = {"sp_executesql": "dynamic SQL, such as sp_executesql"}


def _at_ending(reader: Reader) -> bool:
    return reader.at_end or reader.word() in _ENDINGS


def _typed_variable(reader: Reader) -> tuple[str, SqlType]:
    name = reader.name()
    if not name.startswith("@"):
        raise Refused(f"cursors, such as {name}")
    reader.accept("AS")
    if reader.word() in ("TABLE", "CURSOR"):
        raise Refused(f"{reader.word().lower()} variables, such as {name}")
    kind = declared(*reader.data_type())
    if name.lower() in reader.variables:
        raise SqlError(f"The variable name '{name}' has already been declared.")
    return name, kind


def declare(reader: Reader) -> Statement:
    reader.expect("DECLARE")
    statement, types = Declare([]), dict[str, SqlType]()
    while not types or reader.accept(","):
        name, kind = _typed_variable(reader)
        if name.lower() in types:
            raise SqlError(f"The variable name '{name}' has already been declared.")
        if kind.name in ("text", "ntext", "image"):
            raise SqlError("The text, ntext, and image data types are invalid for local variables.")
        types[name.lower()] = kind
        if reader.accept("="):
            statement.values.append(Assign(name, reader.scalar()))
    # They cannot be read until the whole statement has ended.
    reader.variables.update(types)
    return statement


def assignment(reader: Reader) -> Statement:
    """After SET."""
    name, operator = reader.variable(), reader.accept_one(*_COMPOUND)
    reader.expect("=")
    value = reader.scalar()
    if operator:
        value = _COMPOUND[operator](
            this=exp.column(name, quoted=False), expression=exp.paren(value)
        )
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
    for position, item in enumerate(items):
        # SQL Server does not promise which value it would read.
        unsettled = names if tree.args.get("from_") else names[:position]
        for column in item.this.find_all(exp.Column):
            if column.name.lower() in unsettled:
                raise Refused(
                    f"a SELECT that both assigns and reads {column.name}",
                    "Use SET, or an aggregate such as SUM or STRING_AGG.",
                )
    tree.set("expressions", [item.this for item in items])
    return AssignFromQuery(names, tree)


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
    return RaiseError(values[0], values[1], values[3:])


def throw(reader: Reader) -> Statement:
    reader.expect("THROW")
    if _at_ending(reader):
        raise SqlError("To rethrow an error, a THROW statement must be used inside a CATCH block.")
    number = reader.simple_value()
    reader.expect(",")
    message = reader.simple_value()
    reader.expect(",")
    reader.simple_value()
    return Throw(number, message)


def execute(reader: Reader) -> Statement:
    """The first statement of a batch may leave EXEC out."""
    reader.accept_one("EXEC", "EXECUTE")
    status = None
    if reader.word().startswith("@") and reader.word(1) == "=":
        status = reader.variable()
        reader.expect("=")
    if reader.word() == "AS":
        raise Refused("EXECUTE AS")
    if reader.word() == "(" or reader.word().startswith("@"):
        raise Refused("EXEC of dynamic SQL")
    name = reader.dotted_name()
    if name[-1].lower() in _SYSTEM_CALLS:
        raise Refused(_SYSTEM_CALLS[name[-1].lower()])
    arguments = [] if _at_ending(reader) else [_argument(reader)]
    while reader.accept(","):
        arguments.append(_argument(reader))
    if reader.accept("WITH") and not reader.accept("RECOMPILE"):
        raise Refused(f"EXEC WITH {reader.word()} {reader.word(1)}".rstrip())
    # SSMS writes each description as a call of this one.
    if name[-1].lower() == "sp_addextendedproperty":
        return NoEffect()
    return Execute(name, arguments, status)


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


def at_procedure(reader: Reader) -> bool:
    """Whether CREATE, ALTER or DROP of one is next."""
    return reader.word(3 if reader.word(1) == "OR" else 1) in _PROCEDURE


def procedure_name(reader: Reader) -> CreateProcedure:
    """Read as far as the name. The rest is read when it is called."""
    if not reader.at_start:
        raise SqlError("'CREATE/ALTER PROCEDURE' must be the first statement in a query batch.")
    verb = "CREATE OR ALTER" if reader.accept("CREATE", "OR", "ALTER") else ""
    verb = verb or reader.accept_one("CREATE", "ALTER")
    reader.skip()
    return CreateProcedure(verb, reader.dotted_name(), reader.batch_text)


def procedure_parameters(reader: Reader) -> list[ProcedureParameter]:
    """Read from the name to the body."""
    parameters: list[ProcedureParameter] = []
    bracketed = reader.accept("(")
    while reader.accept(",") if parameters else reader.word().startswith("@"):
        name, kind = _typed_variable(reader)
        reader.variables[name.lower()] = kind
        reader.accept("NULL")
        default = _constant(reader) if reader.accept("=") else None
        is_output = bool(reader.accept_one("OUTPUT", "OUT"))
        parameters.append(ProcedureParameter(name, default, is_output))
    if bracketed:
        reader.expect(")")
    while reader.accept_one("WITH", ","):
        if reader.accept_one("EXECUTE", "EXEC"):
            reader.expect("AS")
            reader.skip()
        elif not reader.accept_one("RECOMPILE", "ENCRYPTION"):
            raise Refused(f"a procedure WITH {reader.word()}")
    reader.expect("AS")
    return parameters


def drop_procedures(reader: Reader) -> Statement:
    reader.expect("DROP")
    reader.skip()
    if_exists, names = reader.accept("IF", "EXISTS"), [reader.dotted_name()]
    while reader.accept(","):
        names.append(reader.dotted_name())
    return DropProcedures(names, if_exists)
