"""The columns that definitions declare, and those among them that need a culture."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.views import Dataset
from runner.copy.mapping import fold
from runner.copy.translator import ColumnHints, Translator
from runner.needs.unknowns import has_gap
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

_NATIVE = {
    name: kind
    for kind, names in {
        T.BOOLEAN: "bit boolean bool",
        T.BYTE: "tinyint",
        T.INT16: "smallint int2",
        T.INT32: "int integer int4 int_32",
        T.INT64: "bigint int8 int_64",
        T.SINGLE: "real",
        T.DOUBLE: "float double",
        T.DECIMAL: "decimal numeric money smallmoney number",
        T.BYTES: "binary varbinary image bytea",
        T.GUID: "uniqueidentifier uuid",
        T.DATE: "date",
        T.TIME: "time",
        T.DATE_TIME: "datetime datetime2 smalldatetime timestamp int96",
        T.DATE_TIME_OFFSET: "datetimeoffset timestamptz",
    }.items()
    for name in names.split()
} | {kind.casefold(): kind for kind in T}
_SPELLED_BY_CULTURE = (T.DATE, T.DATE_TIME, T.DATE_TIME_OFFSET, T.DECIMAL, T.DOUBLE, T.SINGLE)
_KEPT_AS_IT_IS = ("money", "smallmoney", "smalldatetime")


def declared_columns(dataset: Dataset) -> tuple[Column, ...]:
    return _columns(_declarations(dataset))


def mapped_columns(translator: Translator, *, of_sink: bool) -> tuple[Column, ...]:
    with suppress(DefinitionError):
        return _columns([(each.sink if of_sink else each.source).node for each in translator.pairs])
    return ()


def without_culture(source: Dataset, sink: Dataset, translator: Translator) -> Iterator[str]:
    """For a source whose values are all text. May raise DefinitionError."""
    if translator.conversion.culture:
        return
    of_source, of_sink = (
        {fold(str(node.get("name").value)): node for node in _declarations(dataset)}
        for dataset in (source, sink)
    )
    pairs = [(each.source.node, each.sink.node) for each in translator.pairs] or [
        (node, node) for node in (of_sink or of_source).values()
    ]
    for read, written in pairs:
        names = [fold(str(node.get("name").value)) for node in (read, written)]
        found = (written, of_sink.get(names[1]), read, of_source.get(names[0]))
        hints = [node for node in found if node]
        kind = next((each for each in map(_type_of, hints) if each is not T.STRING), T.STRING)
        is_stated = any(ColumnHints(each).format or ColumnHints(each).culture for each in hints)
        if kind in _SPELLED_BY_CULTURE and not (is_stated or translator.conversion.format_of(kind)):
            yield f"{read.get('name').value or written.get('name').value} ({kind})"


def _declarations(dataset: Dataset) -> list[Node]:
    for key in ("structure", "schema"):
        if isinstance((node := dataset.node.get(key)).value, list) and node.value:
            return [each for each in node.items() if isinstance(each.value, dict)]
    return []


def _columns(nodes: Sequence[Node]) -> tuple[Column, ...]:
    """None, unless each has a name."""
    columns: dict[str, Column] = {}
    for node in nodes:
        name = node.get("name").value
        if not name or not isinstance(name, str) or has_gap(name):
            return ()
        columns.setdefault(fold(name), _column(name, node))
    return tuple(columns.values())


def _column(name: str, node: Node) -> Column:
    kind, native = _type_of(node), _native_name(node)
    if native in _KEPT_AS_IT_IS:
        return Column(name, kind, native)
    precision, scale = (node.get(key).value for key in ("precision", "scale"))
    # ADF's studio writes a scale of 255 where it knows none.
    if isinstance(precision, int) and isinstance(scale, int) and 0 <= scale <= precision:
        return Column(name, kind, precision=precision, scale=scale if kind is T.DECIMAL else None)
    return Column(name, kind)


def _native_name(node: Node) -> str:
    spelled = str(node.get("physicalType").value or node.get("type").value).casefold()
    name = re.split(r"[ (]", spelled)[0]
    return "timestamptz" if name == "timestamp" and "with time zone" in spelled else name


def _type_of(node: Node) -> T:
    stated = _NATIVE.get(str(node.get("type").value).casefold(), T.STRING)
    physical = _NATIVE.get(_native_name(node), T.STRING)
    return stated if physical is T.STRING else physical
