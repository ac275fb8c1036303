"""Reading the statements of cursors."""

from runner.tsql.errors import Refused
from runner.tsql.reader import Reader
from runner.tsql.statements import CursorStep, NoEffect, Statement

_OPTIONS = (
    *("LOCAL", "GLOBAL", "FORWARD_ONLY", "SCROLL", "STATIC", "KEYSET", "DYNAMIC"),
    *("FAST_FORWARD", "READ_ONLY", "INSENSITIVE", "CURSOR"),
)


def at_definition(reader: Reader) -> bool:
    """At DECLARE or SET."""
    return reader.word(2) in ("CURSOR", "INSENSITIVE", "SCROLL") or (
        reader.word(2) in ("=", "AS") and reader.word(3) == "CURSOR"
    )


def definition(reader: Reader) -> Statement:
    verb, name, options = reader.accept_one("DECLARE", "SET"), reader.name(), []
    reader.accept_one("=", "AS")
    while option := reader.accept_one(*_OPTIONS):
        options.append(option)
    if verb == "DECLARE" and name.startswith("@"):
        return NoEffect()
    reader.expect("FOR")
    return CursorStep("DECLARE", name, options, reader.query())


def step(reader: Reader) -> Statement:
    verb = reader.accept_one("OPEN", "FETCH", "CLOSE", "DEALLOCATE")
    if reader.word() in ("PRIOR", "FIRST", "LAST", "ABSOLUTE", "RELATIVE", "SYMMETRIC", "MASTER"):
        raise Refused(f"{verb} {reader.word()}")
    reader.accept("NEXT")
    reader.accept("FROM")
    statement = CursorStep(verb, reader.name())
    if verb == "FETCH":
        if not reader.accept("INTO"):
            raise Refused("FETCH without INTO")
        statement.into = reader.listed(reader.variable)
    return statement
