"""A cursor over a batch's tokens, for the grammars. `parser.batches` makes them."""

import bisect
import re
from collections.abc import Callable
from typing import TypeVar, cast

from sqlglot import exp
from sqlglot.dialects.tsql import TSQL
from sqlglot.errors import ParseError
from sqlglot.parsers.tsql import TSQLParser
from sqlglot.tokenizer_core import Token, TokenType

from runner.tsql.errors import Refused, SqlError, Unreadable, undeclared
from runner.tsql.statements import CreateTable, Name
from runner.tsql.tokens import STATEMENT_WORDS
from runner.tsql.types import SqlType

T = TypeVar("T")

_UNREAD = {
    r"![<>]": "the operators !< and !>",
    r"\$\d+\.": "money literals, such as $1.50",
    r"^TRIM\s*\(.*\bFROM\b": "TRIM with FROM",
}
_SYSTEM_VALUES = (
    "@@FETCH_STATUS",
    "@@ROWCOUNT",
    "@@TRANCOUNT",
    "@@NESTLEVEL",
    "@@IDENTITY",
    "@@ERROR",
    "@@PROCID",
)
_STARTS_OF_STATEMENTS = (*STATEMENT_WORDS, "SELECT", "THROW", "FETCH", "END", "ELSE", ";")
_NOT_WORDS = {
    TokenType.STRING,
    TokenType.NATIONAL_STRING,
    TokenType.HEX_STRING,
    TokenType.IDENTIFIER,
}


class Reader(TSQLParser):
    """The tokens of one batch."""

    def __init__(self, script: str, tokens: list[Token], line_ends: list[int]) -> None:
        super().__init__(dialect=TSQL())
        self.sql = script
        self._line_ends = line_ends
        self._tokens, self._tokens_size, self._index = tokens, len(tokens), -1
        self._advance()
        self.variables: dict[str, SqlType] = {}
        """Those that are declared so far, by their names in lower case."""
        self.tables: dict[str, CreateTable | Name] = {}
        self.read_only: set[str] = set()
        """The table parameters."""
        self.in_procedure = False
        self.in_fixture = False
        self.nested: Callable[[], None] | None = None
        """Reads a change of rows in FROM, where one may stand."""
        self.in_loop = False
        self.in_handler = False

    @property
    def position(self) -> int:
        return self._index

    def text_since(self, position: int) -> str:
        return self.sql[self._tokens[position].start : self._tokens[self._index - 1].end + 1]

    @property
    def batch_text(self) -> str:
        return self.sql[self._tokens[0].start : self._tokens[-1].end + 1]

    @property
    def at_start(self) -> bool:
        return self._index == 0

    @property
    def at_end(self) -> bool:
        return self._index >= self._tokens_size

    @property
    def at_next_statement(self) -> bool:
        """Or at the end. WITH is not counted, as it may also go on with the present one."""
        return self.at_end or self.word() in _STARTS_OF_STATEMENTS or self.word(1) == ":"

    @property
    def line(self) -> int:
        return bisect.bisect_left(self._line_ends, self._nearest.start) + 1

    @property
    def _nearest(self) -> Token:
        return self._tokens[min(self._index, self._tokens_size - 1)]

    def word(self, ahead: int = 0) -> str:
        """The next keyword or sign in capitals, or nothing if a string or a quoted name is next."""
        index = self._index + ahead
        if index >= self._tokens_size or self._tokens[index].token_type in _NOT_WORDS:
            return ""
        return self._tokens[index].text.upper()

    def accept(self, *words: str) -> bool:
        found = all(self.word(ahead) == word for ahead, word in enumerate(words))
        if found:
            self._advance(len(words))
        return found

    def accept_one(self, *words: str) -> str:
        return next((word for word in words if self.accept(word)), "")

    def expect(self, *words: str) -> None:
        for word in words:
            if not self.accept(word):
                raise self.syntax_error()

    def skip(self) -> None:
        """Pass one token, or a whole group in round brackets."""
        if self.at_end:
            raise self.syntax_error()
        if not self.accept("("):
            self._advance()
            return
        while not self.accept(")"):
            self.skip()

    def return_to(self, position: int) -> None:
        self._retreat(position)

    def skip_rest(self) -> None:
        self._advance(self._tokens_size - self._index)

    @property
    def at_name(self) -> bool:
        return not self.at_end and self._curr.token_type in self.ID_VAR_TOKENS | {
            TokenType.IDENTIFIER
        }

    def name(self) -> str:
        if not self.at_name:
            raise self.syntax_error()
        self._advance()
        return self._prev.text

    def dotted_name(self) -> tuple[str, ...]:
        if self.word().startswith("@"):
            raise Refused(f"a variable in this place, such as {self._curr.text}", line=self.line)
        parts = [self.name()]
        while self.accept("."):
            parts.append("" if self.word() == "." else self.name())
        return tuple(parts)

    def target(self) -> tuple[str, ...]:
        """The name of a table that is changed, which may be a variable."""
        if not self.word().startswith("@"):
            return self.dotted_name()
        name = self.name()
        if name.lower() in self.read_only:
            raise SqlError(
                f'The table-valued parameter "{name}" is READONLY and cannot be modified.'
            )
        if name.lower() not in self.tables:
            raise SqlError(f'Must declare the table variable "{name}".')
        return (name,)

    def variable(self) -> str:
        """One that is to be assigned."""
        name = self.name()
        if name.lower() not in self.variables:
            raise undeclared(name, self.variables)
        return name

    def simple_value(self) -> exp.Expr:
        """A constant or a variable, which is all that EXEC, RAISERROR and THROW take."""
        if self.word().startswith("@"):
            self._check_variables(self._index, self._index + 1)
            return exp.column(self.name(), quoted=False)
        sign = self.accept_one("-", "+")
        if self.word() == "(":
            raise self.syntax_error()
        value = self._required(self._parse_primary)
        # sqlglot joins two strings in a row, which here lack a comma.
        if isinstance(value, exp.Concat):
            raise self.syntax_error()
        return exp.Neg(this=value) if sign == "-" else value

    def number(self) -> int:
        sign = self.accept_one("-", "+")
        digits = self.word()
        if not re.fullmatch(r"[0-9]{1,38}", digits):
            raise self.syntax_error()
        self._advance()
        return int(sign + digits)

    def listed(self, read: Callable[[], T]) -> list[T]:
        """One or more, with commas between them."""
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def bracketed(self, read: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = self.listed(read)
        self.expect(")")
        return items

    def data_type(self) -> tuple[str, list[int | None]]:
        if self.accept("DOUBLE", "PRECISION"):
            return "float", []
        name = ".".join(self.dotted_name())
        if self.word() != "(":
            return name, []
        if name.lower() == "xml":
            # Its brackets hold the name of a schema collection, not a size.
            self.skip()
            return name, []
        return name, self.bracketed(lambda: None if self.accept("MAX") else self.number())

    def scalar(self) -> exp.Expr:
        return self._required(self._parse_disjunction)

    def operand(self) -> exp.Expr:
        """A value with no comparison, so that `DEFAULT 0 NOT NULL` ends after the 0."""
        return self._required(self._parse_bitwise)

    def query(self) -> exp.Expr:
        if self.word() != "(":
            return self._required(self._parse_select)
        tree = self._required(lambda: self._parse_set_operations(self._parse_paren()))
        return self._required(lambda: self._parse_query_modifiers(tree))

    def table(self) -> exp.Expr:
        return self._required(self._parse_table)

    def tables_with_joins(self) -> exp.Select:
        def read() -> exp.Expr:
            return exp.Select(from_=self._parse_from(), joins=list(self._parse_joins()))

        return cast(exp.Select, self._required(read))

    def select_list(self) -> list[exp.Expr]:
        return self._required(
            lambda: exp.Tuple(expressions=self._parse_projections()[0])
        ).expressions

    def common_tables(self) -> exp.Expr:
        return self._required(self._parse_with)

    def syntax_error(self) -> SqlError:
        """Or a refusal, where the text is T-SQL that this grammar does not read."""
        start = self._tokens[max(min(self._index, self._tokens_size) - 3, 0)].start
        for pattern, feature in _UNREAD.items():
            if re.search(pattern, self.sql[start : self._nearest.end + 2], re.IGNORECASE):
                return Refused(feature, line=self.line)
        return Unreadable(f"Incorrect syntax near '{self._nearest.text[:60]}'.", self.line)

    def _required(self, parse: Callable[[], exp.Expr | None]) -> exp.Expr:
        start = self._index
        try:
            tree = parse()
        except ParseError:
            tree = None
        if tree is None:
            raise self.syntax_error()
        self._check_variables(start, self._index)
        return tree

    def _check_variables(self, start: int, end: int) -> None:
        """SQL Server finds one that is not declared before it runs any of the batch."""
        for token in self._tokens[start:end]:
            name = token.text
            is_variable = token.token_type is TokenType.VAR and name.startswith("@")
            if is_variable and not (
                name.lower() in self.variables
                or name.lower() in self.tables
                or name.upper() in _SYSTEM_VALUES
            ):
                raise undeclared(name, self.variables)
