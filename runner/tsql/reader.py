"""A cursor over a batch's tokens, on sqlglot's parser narrowed to T-SQL.

As shipped it takes every dialect's syntax, and rewrites function calls for other databases.
"""

import bisect
import re
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar, cast

from sqlglot import exp
from sqlglot.dialects.tsql import TSQL
from sqlglot.errors import ParseError
from sqlglot.parsers.tsql import TSQLParser
from sqlglot.tokenizer_core import Token, TokenType

from runner.tsql.errors import Refused, SqlError, Unreadable, undeclared
from runner.tsql.statements import CreateTable, Name
from runner.tsql.tokens import batch_tokens
from runner.tsql.types import SqlType

T = TypeVar("T")

COMPOUND: dict[str, type[exp.Expr]] = {
    "+": exp.Add,
    "-": exp.Sub,
    "*": exp.Mul,
    "/": exp.Div,
    "%": exp.Mod,
    "&": exp.BitwiseAnd,
    "|": exp.BitwiseOr,
    "^": exp.BitwiseXor,
}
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
_OWN_SYNTAX = ("JSON_OBJECT", "JSON_OBJECTAGG", "JSON_ARRAY", "JSON_ARRAYAGG", "PARSE", "TRY_PARSE")
_REREADINGS, _REREADING_ALWAYS_ALLOWED = 20, 50_000
_NOT_WORDS = {
    TokenType.STRING,
    TokenType.NATIONAL_STRING,
    TokenType.HEX_STRING,
    TokenType.IDENTIFIER,
}


class Conversion(exp.Expression):
    """CAST or CONVERT. `to` is the type's name, and `sizes` what follows it in brackets."""

    arg_types: ClassVar = {"this": True, "to": True, "sizes": False, "style": False, "safe": False}


class JsonRows(exp.Expression, exp.Func):
    """OPENJSON. Each of `columns` is a name, a type's name and sizes, a path, and AS JSON."""

    arg_types: ClassVar = {"expressions": True, "columns": False}


class NestedChange(exp.Expression):
    """In FROM, the rows of a change's OUTPUT."""

    arg_types: ClassVar = {"alias": True}


class XmlText(exp.Expression):
    """FOR XML PATH(''), by which rows are joined into one text.

    With TYPE, it has the path and the type that `.value()` reads.
    """

    arg_types: ClassVar = {"path": False, "to": False}


class Reader(TSQLParser):
    """The tokens of one batch."""

    # Otherwise the END of a block would pass for an alias.
    ID_VAR_TOKENS: ClassVar = TSQLParser.ID_VAR_TOKENS - {TokenType.END}
    ALIAS_TOKENS: ClassVar = TSQLParser.ALIAS_TOKENS - {TokenType.END}
    TABLE_ALIAS_TOKENS: ClassVar = TSQLParser.TABLE_ALIAS_TOKENS - {TokenType.END}
    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        "CAST": lambda self: self._cast(safe=False),
        "TRY_CAST": lambda self: self._cast(safe=True),
        "CONVERT": lambda self: self._convert(safe=False),
        "TRY_CONVERT": lambda self: self._convert(safe=True),
        **{name: lambda _, name=name: _refuse_function(name) for name in _OWN_SYNTAX},
        "OPENJSON": lambda self: self._json_rows(),
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar = {
        name: TSQLParser.NO_PAREN_FUNCTION_PARSERS[name] for name in ("CASE", "ANY", "NEXT")
    }

    def __init__(self, script: str, tokens: list[Token], line_ends: list[int]) -> None:
        super().__init__(dialect=TSQL())
        self.sql = script
        self._line_ends = line_ends
        self._tokens, self._tokens_size, self._index = tokens, len(tokens), -1
        self._advance()
        self._rereading_left = _REREADINGS * len(tokens) + _REREADING_ALWAYS_ALLOWED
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

    def bracketed(self, read: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = [read()]
        while self.accept(","):
            items.append(read())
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

    def _retreat(self, index: int) -> None:
        """sqlglot reads the rest twice for each JOIN that lacks its ON."""
        self._rereading_left -= abs(self._index - index)
        if self._rereading_left < 0:
            advice = "Put each ON straight after its JOIN."
            raise Refused("a statement that can be read in this many ways", advice, self.line)
        super()._retreat(index)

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

    def _parse_projections(self) -> tuple[list[exp.Expr], list[exp.Expr] | None]:
        """sqlglot reads `@a = 1` as `1 AS @a`, so those that had no AS are marked."""
        return [_as_alias(item) for item in self._parse_csv(self._projection)], None

    def _projection(self) -> exp.Expr | None:
        if not (self.word().startswith("@") and self.word(1) in COMPOUND and self.word(2) == "="):
            return self._parse_expression()
        variable, operation = exp.column(self.name(), quoted=False), COMPOUND[self.word()]
        self._advance(2)
        value = operation(this=variable.copy(), expression=exp.paren(self.scalar()))
        return exp.EQ(this=variable, expression=value)

    def _cast(self, *, safe: bool) -> exp.Expr:
        value = self.scalar()
        self.expect("AS")
        name, sizes = self.data_type()
        return self._closed(Conversion(this=value, to=name, sizes=tuple(sizes), safe=safe))

    def _convert(self, *, safe: bool) -> exp.Expr:
        name, sizes = self.data_type()
        self.expect(",")
        value = self.scalar()
        style = self.scalar() if self.accept(",") else None
        return self._closed(
            Conversion(this=value, to=name, sizes=tuple(sizes), style=style, safe=safe)
        )

    def _json_rows(self) -> exp.Expr:
        rows = JsonRows(expressions=self._parse_csv(self.scalar))
        if self.accept(")", "WITH", "("):
            rows.set("columns", tuple(self._parse_csv(self._json_column)))
        return self._closed(rows)

    def _json_column(self) -> tuple[object, ...]:
        name, (kind, sizes) = self.name(), self.data_type()
        path = None if self.word() else self.simple_value().name
        return name, kind, tuple(sizes), path, self.accept("AS", "JSON")

    def _closed(self, tree: exp.Expr) -> exp.Expr:
        if self.word() != ")":
            raise self.syntax_error()
        return tree

    def _parse_join(self, *arguments: Any, **options: Any) -> exp.Join | None:
        """sqlglot would read a JOIN that lacks its ON as a cross join, and forgive a last comma."""
        first = self.word()
        join = super()._parse_join(*arguments, **options)
        if first == "," and not join:
            self.raise_error("A table is missing")
        if first == "JOIN" and join:
            join.set("kind", "INNER")
        return join

    def _parse_table(self, *arguments: Any, **options: Any) -> exp.Expr | None:
        if not (self.word() == "(" and self.word(1) in ("MERGE", "INSERT", "UPDATE", "DELETE")):
            return super()._parse_table(*arguments, **options)
        read, self.nested = self.nested, None
        if read is None:
            raise SqlError("A nested change of rows is allowed only as the source of an INSERT.")
        self.expect("(")
        read()
        self.expect(")")
        return NestedChange(alias=self._required(self._parse_table_alias))

    def _parse_limit(self, *arguments: Any, **options: Any) -> exp.Expr | None:
        """A cursor's FETCH starts a statement, where that of OFFSET has a count of rows."""
        is_clause = self.word(1) in ("NEXT", "FIRST") and self.word(2) != "FROM"
        if self.word() == "FETCH" and not is_clause:
            return arguments[0] if arguments else options.get("this")
        return super()._parse_limit(*arguments, **options)

    def _parse_alias(self, this: exp.Expr | None, explicit: bool = False) -> exp.Expr | None:
        return this if self.word(1) == ":" else super()._parse_alias(this, explicit)

    def _parse_table_alias(self, *arguments: Any, **options: Any) -> exp.TableAlias | None:
        """A label after a query is no alias."""
        return None if self.word(1) == ":" else super()._parse_table_alias(*arguments, **options)

    def _parse_for(self) -> Any:
        form = self.word(1)
        if self.accept("FOR", "XML", "PATH", "(") and not self.simple_value().name:
            self.expect(")")
            if not self.accept(",", "TYPE"):
                return XmlText()
            # Left to sqlglot, a method call would turn the query's columns into bare names.
            # The call's closing bracket passes for that of the subquery.
            if self.accept(")", ".", "VALUE", "("):
                path = self.simple_value().name
                self.expect(",")
                return XmlText(path=path, to=self.simple_value().name)
        raise Refused(f"FOR {form}")

    def _parse_types(self, *arguments: Any, **options: Any) -> None:
        """In T-SQL `date '2024'` is a column with an alias, never a typed literal."""

    def _parse_csv(
        self, parse_method: Callable[[], T | None], sep: TokenType = TokenType.COMMA
    ) -> list[T]:
        """sqlglot would let `a,,b` and `a, FROM` pass."""
        items = [parse_method()]
        while self._match(sep):
            items.append(parse_method())
        if len(items) > 1 and any(item is None for item in items):
            self.raise_error("A list has an empty item")
        return [item for item in items if item is not None]


def _refuse_function(name: str) -> exp.Expr:
    raise Refused(f"the function {name}")


def _as_alias(item: exp.Expr) -> exp.Expr:
    if not (isinstance(item, exp.EQ) and isinstance(item.this, exp.Column)):
        return item
    name = item.this.this
    alias = exp.Alias(this=item.expression, alias=name)
    alias.meta["assigns"] = name.name.startswith("@") and not name.quoted
    return alias


def batches(script: str) -> Iterator[Reader]:
    line_ends = [found.start() for found in re.finditer("\n", script)]
    return (Reader(script, tokens, line_ends) for tokens in batch_tokens(script, line_ends))
