"""What a running batch or procedure can read besides tables: its variables, and `@@` values."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from runner.tsql.casts import implicit
from runner.tsql.cursors import RowCursor
from runner.tsql.duck import Cursor, text
from runner.tsql.errors import Refused, SqlError, undeclared
from runner.tsql.limits import LONG_TEXT, LONGEST_TEXT
from runner.tsql.types import INT, MOST_DIGITS, Family, SqlType, Value, decimal

_IDENTITY = decimal(MOST_DIGITS, 0)


@dataclass
class LastIdentity:
    value: int | None = None
    is_sure: bool = True

    def note(self, value: int | None) -> None:
        """After an INSERT. None if its table has no identity column."""
        self.is_sure = value is not None or self.value is None
        self.value = self.value if value is None else value

    def read(self, name: str) -> Value:
        if not self.is_sure:
            raise Refused(
                f"{name} after a later INSERT into a table with no identity column",
                "Put it in a variable straight after its own INSERT.",
            )
        return held(None if self.value is None else Decimal(self.value), _IDENTITY)


@dataclass
class Counters:
    """The session's, which every frame shares."""

    row_count: int = 0
    identity: LastIdentity = field(default_factory=LastIdentity)
    transactions: list[str | None] = field(default_factory=list)
    """The name of each BEGIN TRANSACTION that is open."""
    is_doomed: bool = False
    """Whether the open transaction can only be read in and rolled back."""
    last_error: int = 0
    fetch_status: int = 0
    cursors: dict[str, RowCursor] = field(default_factory=dict)
    caught: list[SqlError] = field(default_factory=list)
    """The error of each CATCH block that is running."""


@dataclass(frozen=True)
class Options:
    """What SET has changed. A procedure's changes end with it."""

    no_count: bool = False
    xact_abort: bool = False
    ansi_padding: bool = True
    identity_insert: str | None = None
    """The key of the table for which it is on."""


@dataclass
class Frame:
    counters: Counters = field(default_factory=Counters)
    variables: dict[str, Value] = field(default_factory=dict)
    """By their names in lower case, with the `@`."""
    identity: LastIdentity = field(default_factory=LastIdentity)
    cursors: dict[str, RowCursor] = field(default_factory=dict)
    procedure: str | None = None
    procedure_id: int | None = None
    depth: int = 0
    caller: str = ""
    """In dynamic SQL, what a message about the statement that runs it starts with."""
    call_line: int = 0
    """In a procedure, the line of the script that led to it."""
    status: int = 0
    """What the procedure returns if it does not say."""

    def declare(self, types: dict[str, SqlType]) -> None:
        """A variable exists from the start of its batch, even if its DECLARE is never reached."""
        for name, kind in types.items():
            self.variables.setdefault(name, held(None, kind))

    def read(self, name: str) -> Value:
        match name.upper():
            case "@@ROWCOUNT":
                return held(self.counters.row_count, INT)
            case "@@TRANCOUNT":
                return held(len(self.counters.transactions), INT)
            case "@@NESTLEVEL":
                return held(self.depth, INT)
            case "@@ERROR":
                return held(self.counters.last_error, INT)
            case "@@FETCH_STATUS":
                return held(self.counters.fetch_status, INT)
            case "@@PROCID":
                return held(self.procedure_id, INT)
            case "@@IDENTITY":
                return self.counters.identity.read("@@IDENTITY")
        if name.lower() not in self.variables:
            raise undeclared(name, self.variables)
        return self.variables[name.lower()]

    def fitted(self, name: str, value: Value) -> Value:
        """In the variable's type. Unlike a column, a variable cuts text that is too long."""
        return implicit(value, self.read(name).type)

    def assign(self, cursor: Cursor, name: str, value: Value) -> None:
        fitted = self.fitted(name, value)
        self.variables[name.lower()] = held(evaluate(cursor, fitted), fitted.type)

    def place(self, line: int) -> tuple[int, str]:
        """The script's line for one of this frame, and what a message about it starts with."""
        if not self.depth and self.procedure is None:
            return line, ""
        if self.procedure is None:
            return self.call_line, f"{self.caller}In dynamic SQL, at its line {line}: "
        return self.call_line, f"In the procedure {self.procedure}, at its line {line}: "


def evaluate(cursor: Cursor, value: Value) -> Any:
    return cursor.rows(f"SELECT CAST({value.sql} AS {value.type.storage})")[0][0]


def held(value: Any, kind: SqlType) -> Value:
    """A value that DuckDB gave, as SQL that gives it again."""
    if isinstance(value, str | bytes) and len(value) > LONGEST_TEXT:
        raise Refused(LONG_TEXT)
    if value is None:
        sql = "NULL"
    elif kind.family is Family.BINARY:
        sql = f"unhex('{value.hex()}')"
    elif kind.family is Family.OFFSET:
        sql = f"{{'ticks': {value['ticks']:d}, 'offset': {value['offset']:d}}}"
    else:
        sql = text(format(value, "f" if kind.storage.startswith("DECIMAL") else ""))
    return Value(f"CAST({sql} AS {kind.storage})", kind)
