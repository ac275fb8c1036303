"""Taking a user's script apart: its statements, and the parameters that they name."""

import re
from collections.abc import Callable, Iterator, Sequence

from runner.errors import Failure
from runner.rows.columns import LogicalType
from runner.stores.procedures import Parameter

TYPE_NAMES = {
    LogicalType.STRING: "text",
    LogicalType.BOOLEAN: "boolean",
    LogicalType.INT16: "smallint",
    LogicalType.INT32: "integer",
    LogicalType.INT64: "bigint",
    LogicalType.SINGLE: "real",
    LogicalType.DOUBLE: "double precision",
    LogicalType.DECIMAL: "numeric",
    LogicalType.GUID: "uuid",
    LogicalType.BYTES: "bytea",
    LogicalType.TIME: "time",
    LogicalType.DATE_TIME: "timestamp",
    LogicalType.DATE_TIME_OFFSET: "timestamptz",
}
_TIMES = (LogicalType.TIME, LogicalType.DATE_TIME, LogicalType.DATE_TIME_OFFSET)
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n\r]*) | (?P<opening>/\*)
      | [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | @@ | @\w+ | \$\d+
      | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag) | \w[\w$]* | \S""",
    re.VERBOSE | re.DOTALL,
)
_CHANGING = {"INSERT", "UPDATE", "DELETE", "MERGE"}


def split_statements(script: str) -> list[str]:
    """The statements that are not empty, without the comments around them."""
    spans: list[list[tuple[int, int]]] = [[]]
    for token in _tokens(script):
        if token[0] == ";":
            spans.append([])
        else:
            spans[-1].append(token.span())
    return [script[each[0][0] : each[-1][1]] for each in spans if each]


def names_a_change(statement: str) -> bool:
    return any(token[0].upper() in _CHANGING for token in _tokens(statement))


def with_parameters(
    sql: str, parameters: Sequence[Parameter], write: Callable[[Parameter], str]
) -> str:
    """Put what `write` gives in the place of each `@name` and `$1` that means a parameter."""
    known = {f"${position}": each for position, each in enumerate(parameters, 1)}
    known |= {f"@{each.name.lower()}": each for each in parameters if each.name}
    pieces, position = [], 0
    for token in _tokens(sql):
        if parameter := known.get(token[0].lower()):
            cast = f" CAST({write(parameter)} AS {TYPE_NAMES[parameter.type]})"
            pieces += [sql[position : token.start()], cast]
            position = token.end()
    return "".join([*pieces, sql[position:]])


def input_text(parameter: Parameter) -> str | None:
    if parameter.value is None:
        return None
    if parameter.type is LogicalType.BYTES:
        return f"\\x{parameter.value}"
    if parameter.type in _TIMES:
        # The server would round a seventh digit, which can carry into the next day.
        return re.sub(r"(\.\d{6})\d", r"\1", parameter.value)
    if "\0" in parameter.value:
        raise Failure(
            "SqlOperationFailed",
            f"The parameter '{parameter.name}' holds a NUL character, which PostgreSQL cannot.",
        )
    return parameter.value


def _tokens(script: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _TOKEN.search(script, position):
        position = _comment_end(script, token.start()) if token["opening"] else token.end()
        if not token["comment"] and not token["opening"]:
            yield token


def _comment_end(script: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(script, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise Failure("SqlOperationFailed", "The SQL has a /* comment that is never closed.")
