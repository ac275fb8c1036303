"""sqlglot's parser, narrowed to T-SQL.

As shipped it takes every dialect's syntax, and rewrites function calls for other databases.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

from sqlglot import exp
from sqlglot.parsers.tsql import TSQLParser
from sqlglot.tokenizer_core import Token, TokenType

from runner.tsql.errors import Refused, SqlError
from runner.tsql.nodes import COMPOUND, Conversion, JsonRows, NestedChange, XmlText
from runner.tsql.reader import Reader
from runner.tsql.tokens import batch_tokens

T = TypeVar("T")
_OWN_SYNTAX = ("JSON_OBJECT", "JSON_OBJECTAGG", "JSON_ARRAY", "JSON_ARRAYAGG", "PARSE", "TRY_PARSE")
_REREADINGS, _REREADING_ALWAYS_ALLOWED = 20, 50_000


class _Parser(Reader):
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
        super().__init__(script, tokens, line_ends)
        self._rereading_left = _REREADINGS * len(tokens) + _REREADING_ALWAYS_ALLOWED

    def _retreat(self, index: int) -> None:
        """sqlglot reads the rest twice for each JOIN that lacks its ON."""
        self._rereading_left -= abs(self._index - index)
        if self._rereading_left < 0:
            advice = "Put each ON straight after its JOIN."
            raise Refused("a statement that can be read in this many ways", advice, self.line)
        super()._retreat(index)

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
    return (_Parser(script, tokens, line_ends) for tokens in batch_tokens(script, line_ends))
