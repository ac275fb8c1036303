"""PostgreSQL's SQL on DuckDB. sqlglot translates it, within a list of statements and functions."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from uuid import uuid4

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import ParseError, TokenError, UnsupportedError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.tokenizer_core import Token, TokenType

from runner.rows.columns import LogicalType
from runner.stores.local.postgres_dialect import ANY_NUMERIC, column_of, duck_schema, logical_form
from runner.stores.postgres.statements import input_text, with_parameters
from runner.stores.procedures import Parameter, digits
from runner.stores.scripts import Listener
from runner.stores.tables import TableName
from runner.tsql.duck import Result, fail, quote, refuse, text
from runner.tsql.errors import Refused, SqlError

if TYPE_CHECKING:
    from runner.stores.local.postgres_dialect import PostgresDialect

Type = exp.DType
_POSTGRES = sqlglot.Dialect.get_or_raise("postgres")
_FIRST_WORDS = re.compile(
    r"(SELECT|WITH|VALUES|INSERT|UPDATE|DELETE|TRUNCATE|BEGIN|START|COMMIT|ROLLBACK)\b|\("
    r"|(CREATE|DROP) (UNIQUE )?(TABLE|SCHEMA|INDEX)\b"
)
# DuckDB has functions that read files, and that run SQL given as text.
_SOURCES = (exp.Identifier, exp.GenerateSeries)
_FUNCTIONS_BY_NAME = {"age", "make_date", "octet_length"}
_SERIALS = {Type.SMALLSERIAL: "SMALLINT", Type.SERIAL: "INTEGER", Type.BIGSERIAL: "BIGINT"}
_STORAGE = {
    **_SERIALS,
    **dict.fromkeys((Type.TEXT, Type.VARCHAR, Type.CHAR, Type.JSON), "VARCHAR"),
    Type.BOOLEAN: "BOOLEAN",
    Type.SMALLINT: "SMALLINT",
    Type.INT: "INTEGER",
    Type.BIGINT: "BIGINT",
    Type.FLOAT: "FLOAT",
    Type.DOUBLE: "DOUBLE",
    Type.VARBINARY: "BLOB",
    Type.UUID: "UUID",
    Type.DATE: "DATE",
    Type.TIME: "TIME",
    Type.TIMESTAMP: "TIMESTAMP",
    Type.TIMESTAMPTZ: "TIMESTAMPTZ",
}


class PostgresScript:
    def __init__(
        self, dialect: "PostgresDialect", sql: str, parameters: Sequence[Parameter] = ()
    ) -> None:
        self._dialect = dialect
        self._cursor = dialect.cursor
        self._statements = self._read(sql, parameters)
        result_count = sum(_is_query(tree) for _, tree in self._statements)
        self.is_query = result_count == 1
        self.writes = result_count < len(self._statements)
        self._has_begun = False
        """Whether the open transaction is one that BEGIN asked for."""

    def _read(self, sql: str, parameters: Sequence[Parameter]) -> list[tuple[int, exp.Expr]]:
        """Each statement, with its line."""
        sql = with_parameters(sql, parameters, literal) if parameters else sql
        return [
            (tokens[0].line, normalize_identifiers(parse(tokens, sql, _POSTGRES), "postgres"))
            for tokens in split(sql, _POSTGRES)
        ]

    def run(self) -> Iterator[Result]:
        shared = self._cursor.in_transaction
        yield from self._run(Listener(), shared=shared)
        if self._cursor.in_transaction and not shared:
            self._cursor.commit()

    def run_block(self, listener: Listener) -> Iterator[Result]:
        self._has_begun = self._cursor.in_transaction
        yield from self._run(listener, shared=False)
        if self._cursor.in_transaction and not self._has_begun:
            self._cursor.commit()

    def _run(self, listener: Listener, *, shared: bool) -> Iterator[Result]:
        """As on the server, statements that are sent together share a transaction."""
        cursor = self._cursor
        for line, tree in self._statements:
            try:
                if self.writes and not cursor.in_transaction:
                    cursor.begin()
                if _is_query(tree):
                    yield self._result(tree, line)
                elif not isinstance(tree, exp.Transaction | exp.Commit | exp.Rollback):
                    self._change(tree, listener)
                elif shared:
                    raise SqlError(
                        "It shares one transaction with the rows, so it cannot use BEGIN, COMMIT "
                        "or ROLLBACK."
                    )
                elif any(tree.args.values()):
                    raise Refused("savepoints or transaction options")
                else:
                    self._has_begun = isinstance(tree, exp.Transaction)
                    if isinstance(tree, exp.Commit):
                        cursor.commit()
                    elif isinstance(tree, exp.Rollback):
                        cursor.rollback()
            except SqlError as error:
                error.line = error.line or line
                raise

    def _result(self, tree: exp.Expr, line: int) -> Result:
        for item in list(tree.selects) if isinstance(tree, exp.Query) else []:
            if not isinstance(item, exp.Alias | exp.Column | exp.Star):
                name = item.output_name if isinstance(item, exp.Cast) else ""
                is_call = not isinstance(item, exp.Binary)
                function = re.match(r"(\w+)\(", item.sql("postgres")) if is_call else None
                name = name or (function[1].lower() if function else "?column?")
                item.replace(exp.alias_(item.copy(), name, quoted=True))
        sql = self._translate(tree)
        columns = tuple(column_of(*row[:2]) for row in self._cursor.rows(f"DESCRIBE {sql}"))
        names = [f"c{position}" for position in range(len(columns))]
        values = ", ".join(map(logical_form, columns, names))
        last = not self.writes and tree is self._statements[-1][1]
        return Result(f"SELECT {values} FROM ({sql}) AS q({', '.join(names)})", columns, line, last)

    def _change(self, tree: exp.Expr, listener: Listener) -> None:
        if isinstance(tree, exp.Insert | exp.Update | exp.Delete):
            listener.changed(self._cursor.count(self._translate(tree)))
            return
        if isinstance(tree, exp.TruncateTable):
            if (
                tree.text("identity").upper() == "RESTART"
                or tree.text("option").upper() == "CASCADE"
            ):
                raise Refused("TRUNCATE with RESTART IDENTITY or CASCADE")
            for table in tree.expressions:
                self._cursor.run(self._translate(exp.Delete(this=table.copy())))
            return
        notes = {}
        if isinstance(tree, exp.Create) and tree.kind == "TABLE":
            if tree.args.get("properties") or not isinstance(tree.this, exp.Schema):
                raise Refused("CREATE TABLE with AS or with options")
            name = TableName(tree.this.this.db or "public", tree.this.this.name)
            if tree.args.get("exists") and name in self._dialect.tables():
                return
            notes = {each.name: self._define(each) for each in list(tree.find_all(exp.ColumnDef))}
        self._cursor.run(self._translate(tree))
        for column, note in notes.items():
            if note:
                table = self._dialect.sql_name(name)
                self._cursor.run(f"COMMENT ON COLUMN {table}.{quote(column)} IS {text(note)}")

    def _define(self, column: exp.ColumnDef) -> str | None:
        """Give the column its storage and checks. Returns its type, if DuckDB would forget it."""
        kind, name = column.args["kind"], quote(column.name)
        sizes = [int(size.name) for size in kind.expressions if size.name.isdigit()]
        if kind.this is not Type.DECIMAL and kind.this not in _STORAGE:
            raise Refused(f"the data type {kind.sql('postgres').lower()}")
        identity = column.find(exp.GeneratedAsIdentityColumnConstraint)
        if identity and identity.expression:
            raise Refused(f"computed columns, such as {column.name}")
        if identity or kind.this in _SERIALS:
            self._count_up(column, identity)
        if kind.this is Type.DECIMAL:
            return None
        column.set("kind", exp.var(_STORAGE[kind.this]))
        if not sizes and kind.this is not Type.CHAR:
            return None
        size = sizes[0] if sizes else 1
        note = f"{kind.this.name.lower()}({size})"
        if kind.this in (Type.VARCHAR, Type.CHAR):
            too_long = fail(f"value too long for type {note} in column {name}: ", name)
            tests = f"WHEN length({name}) > {size} THEN {too_long}"
            if kind.this is Type.CHAR:
                tests += f" WHEN length({name}) < {size} THEN {refuse(f'padding to {note}', name)}"
        elif _STORAGE[kind.this].startswith("TIME") and size <= 6:
            step = 10 ** (6 - size)
            tests = (
                f"WHEN epoch_us({name}) % {step} <> 0 THEN {refuse(f'rounding to {note}', name)}"
            )
        else:
            raise Refused(f"the data type {note}")
        column.append("constraints", exp.var(f"CHECK (CASE {tests} ELSE true END)"))
        return note

    def _count_up(self, column: exp.ColumnDef, identity: exp.Expr | None) -> None:
        options = identity.args if identity else {}
        start, step = (int(str(options.get(each) or 1)) for each in ("start", "increment"))
        if identity and identity.parent:
            identity.parent.pop()
        sequence = f"headrace_{uuid4().hex}"
        self._cursor.run(f"CREATE SEQUENCE {sequence} START {start} INCREMENT {step}")
        column.append("constraints", exp.var(f"NOT NULL DEFAULT nextval('{sequence}')"))

    def _translate(self, tree: exp.Expr) -> str:
        common = {each.alias for each in tree.find_all(exp.CTE)}
        for node in list(tree.walk()):
            if isinstance(node, exp.Table):
                self._resolve(node, common)
            elif isinstance(node, exp.Column) and node.db:
                node.set("db", None)
            elif isinstance(node, exp.Anonymous) and node.name.lower() not in _FUNCTIONS_BY_NAME:
                raise Refused(f"the function {node.name}")
            elif isinstance(node, exp.Returning | exp.Into | exp.Command):
                raise Refused(node.sql("postgres")[:60])
            elif isinstance(node, exp.DataType):
                _adapt_type(node)
            elif isinstance(node, exp.Literal) and re.fullmatch(r"\\x([0-9a-fA-F]{2})*", node.name):
                _adapt_hex(node)
        try:
            return tree.sql(
                "duckdb", unsupported_level=ErrorLevel.RAISE, identify=True, comments=False
            )
        except UnsupportedError as error:
            raise Refused(f"this statement: {error}") from None

    def _resolve(self, table: exp.Table, common: set[str]) -> None:
        if table.this is None:
            return
        if not isinstance(table.this, _SOURCES) or table.catalog:
            raise Refused(f"{table.sql('postgres')[:60]} as a table")
        # DuckDB would try a name that is no table as a file's.
        named = isinstance(table.this, exp.Identifier) and (table.db or table.name not in common)
        if named and not table.find_ancestor(exp.Create, exp.Drop):
            self._dialect.describe(TableName(table.db or None, table.name))
        if table.db:
            table.set("db", exp.to_identifier(duck_schema(table.db)))


def literal(parameter: Parameter) -> str:
    value = input_text(parameter)
    if value is None:
        return "NULL"
    if parameter.type is LogicalType.BYTES:
        # DuckDB marks each byte, where PostgreSQL marks only the first.
        value = re.sub("..", r"\\x\g<0>", value[2:])
    if parameter.type is LogicalType.DECIMAL and max(digits(value)[0] - 2, digits(value)[1]) > 18:
        raise Refused(f"the parameter '{parameter.name}', which has more digits than it keeps")
    return text(value)


def _adapt_hex(literal: exp.Literal) -> None:
    """DuckDB would take only the first two digits for a byte, and the rest for letters."""
    cast = literal.parent if isinstance(literal.parent, exp.Cast) else None
    if cast and cast.to.this is Type.VARBINARY:
        literal.set("this", re.sub("..", r"\\x\g<0>", literal.name[2:]))
    elif not cast and len(literal.name) > len(r"\x00"):
        raise Refused(f"'{literal.name[:20]}' with no cast. Add ::bytea or ::text")


def _adapt_type(kind: exp.DataType) -> None:
    if kind.this is Type.DECIMAL and not kind.expressions:
        kind.set("expressions", exp.DataType.build(ANY_NUMERIC).expressions)
    elif kind.this is not Type.DECIMAL and kind.expressions:
        raise Refused(f"a cast to {kind.sql('postgres').lower()}")


def _is_query(tree: exp.Expr) -> bool:
    return isinstance(tree, exp.Query | exp.Values)


def split(sql: str, reader: sqlglot.Dialect) -> list[list[Token]]:
    try:
        tokens = reader.tokenize(sql)
    except TokenError:
        raise SqlError("A quotation mark or comment is not closed.") from None
    statements: list[list[Token]] = [[]]
    for token in tokens:
        if token.token_type is TokenType.SEMICOLON:
            statements.append([])
        else:
            statements[-1].append(token)
    return [each for each in statements if each]


def parse(tokens: list[Token], sql: str, reader: sqlglot.Dialect) -> exp.Expr:
    words, line = [token.text.upper() for token in tokens[:3]], tokens[0].line
    if not _FIRST_WORDS.match(" ".join(words)):
        raise Refused(
            f"{' '.join(words[: 1 + (words[0] in ('CREATE', 'DROP'))])} statements", line=line
        )
    try:
        [tree] = reader.parser().parse(tokens, sql)
    except ParseError as error:
        fault = error.errors[0] if error.errors else {}
        near = fault.get("highlight", "")
        raise SqlError(f'syntax error at or near "{near}"', fault.get("line", line)) from None
    if tree is None or (_is_query(tree) and tree.find(exp.Insert, exp.Update, exp.Delete)):
        raise Refused("a query that changes rows", line=line)
    return tree
