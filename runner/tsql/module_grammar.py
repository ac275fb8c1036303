"""Reading CREATE and DROP of the objects that are kept as text.

Each is read only as far as its name. So a database's whole script builds, and an object that the
stand-in cannot run fails when it is used.
"""

from runner.tsql.ddl_grammar import without_effect
from runner.tsql.errors import Refused, SqlError
from runner.tsql.reader import Reader
from runner.tsql.schema import Kind, ModuleKind, Rule
from runner.tsql.statements import (
    AddRules,
    CreateModule,
    DropModules,
    Name,
    RuleDefinition,
    Statement,
)

_WORDS = ("PROCEDURE", "PROC", "VIEW", "FUNCTION", "TRIGGER", "TYPE", "SYNONYM", "SEQUENCE")
_HARMLESS_OPTIONS = ("RECOMPILE", "ENCRYPTION", "SCHEMABINDING", "VIEW_METADATA")


def at_module(reader: Reader) -> bool:
    return reader.word(3 if reader.word(1) == "OR" else 1) in _WORDS


def heading(reader: Reader) -> tuple[str, str, Name]:
    """The verb, the kind of object and its name."""
    verb = "CREATE OR ALTER" if reader.accept("CREATE", "OR", "ALTER") else ""
    verb = verb or reader.accept_one("CREATE", "ALTER")
    return verb, _word(reader), reader.dotted_name()


def _word(reader: Reader) -> str:
    word = reader.accept_one(*_WORDS)
    return "PROCEDURE" if word == "PROC" else word


def create(reader: Reader) -> Statement:
    start = reader.position
    verb, word, name = heading(reader)
    if word == "TYPE" and reader.accept("FROM"):
        reader.data_type()
        if not reader.accept("NOT", "NULL"):
            reader.accept("NULL")
        return CreateModule(verb, ModuleKind.ALIAS_TYPE, name, reader.text_since(start))
    if word == "TYPE":
        if not reader.accept("AS", "TABLE"):
            raise Refused(f"types from an assembly, such as {'.'.join(name)}")
        reader.skip()
        if reader.word() == "WITH" and reader.word(1) == "(":
            reader.skip()
            reader.skip()
        return CreateModule(verb, ModuleKind.TABLE_TYPE, name, reader.text_since(start))
    if word in ("SYNONYM", "SEQUENCE"):
        without_effect(reader)
        return CreateModule(verb, ModuleKind[word], name, reader.text_since(start))
    if start:
        raise SqlError(f"'CREATE/ALTER {word}' must be the first statement in a query batch.")
    parsed: Statement
    if word == "TRIGGER":
        parsed = _trigger(reader, name)
    else:
        kind = _function_kind(reader) if word == "FUNCTION" else ModuleKind[word]
        parsed = CreateModule(verb, kind, name, reader.batch_text)
    reader.skip_rest()
    return parsed


def _function_kind(reader: Reader) -> ModuleKind:
    reader.skip()
    reader.expect("RETURNS")
    if reader.word().startswith("@"):
        return ModuleKind.TABLE_FUNCTION
    return ModuleKind.INLINE_FUNCTION if reader.word() == "TABLE" else ModuleKind.SCALAR_FUNCTION


def _trigger(reader: Reader, name: Name) -> Statement:
    """It never runs. It is kept so that a change which would fire it is refused."""
    reader.expect("ON")
    if reader.word() in ("DATABASE", "ALL"):
        raise Refused(f"triggers on a database, such as {name[-1]}")
    table, rule = reader.dotted_name(), Rule(Kind.TRIGGER, name[-1])
    while not (rule.acts_on and reader.word() == "AS"):
        if reader.word() in ("INSERT", "UPDATE", "DELETE"):
            rule.acts_on.append(reader.word())
        reader.skip()
    return AddRules(table, [RuleDefinition(rule)])


def options(reader: Reader) -> None:
    """Read what may stand between a heading and its body."""
    while reader.accept_one("WITH", ","):
        if reader.accept_one("EXECUTE", "EXEC"):
            reader.expect("AS")
            reader.skip()
        elif not reader.accept_one(*_HARMLESS_OPTIONS):
            raise Refused(f"the option WITH {reader.word()}")


def drop(reader: Reader) -> Statement:
    reader.expect("DROP")
    word = _word(reader).lower()
    if_exists = reader.accept("IF", "EXISTS")
    return DropModules(word, reader.listed(reader.dotted_name), if_exists)
