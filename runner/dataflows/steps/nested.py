"""Steps for arrays and structures."""

import json
import re
from dataclasses import replace

from runner.dataflows import sql, types
from runner.dataflows.casts import convert, json_text, to_text
from runner.dataflows.scope import member, structure
from runner.dataflows.sql import Value, fill
from runner.dataflows.streams import Field, Key, Stream
from runner.dataflows.syntax import Term
from runner.dataflows.types import ANY, STRING, Type
from runner.dataflows.work import Work

_TEXT_OR_NUMBER = r'"((?:[^"\\]|\\.)*)"|(-?\d[\d.eE+-]*)'


def _path(term: Term) -> tuple[str, ...]:
    if term.kind == "member":
        return (*holder, term.name.casefold()) if (holder := _path(term.parts[0])) else ()
    return (term.name.casefold(),) if term.kind == "column" else ()


def _prefixes(term: Term) -> list[Term]:
    return [*_prefixes(term.parts[0]), term] if term.kind == "member" else [term]


def flatten(work: Work) -> Stream:
    work.allow("unroll unrollMultiple mapColumn skipDuplicateMapInputs skipDuplicateMapOutputs")
    unroll = work.step.inside("unroll")
    arrays, root = [*unroll[:1], *work.step.inside("unrollMultiple")], unroll[1:2]
    if not arrays or not all(map(_path, arrays + root)):
        raise work.at.lacks("a flatten that does not name its array, as in unroll(orders)")
    stream, items = work.stream, set[tuple[str, ...]]()

    def rewritten(term: Term) -> Term:
        """An array that has been unrolled stands for its item, which travels as a mark."""
        if _path(term) in items:
            return Term("variable", term.at, repr(_path(term)))
        if term.kind == "assignment":
            return replace(term, parts=(term.parts[0], rewritten(term.parts[1])))
        return replace(term, parts=tuple(map(rewritten, term.parts)))

    for term in (prefix for each in arrays for prefix in _prefixes(each)):
        scope = work.scope(stream).binding(stream.marks)
        value, path = scope.value(rewritten(term)), _path(term)
        if path in items or value.type.kind != "array":
            if term in arrays and path not in items and value.type != ANY:
                raise term.at.error(f"Only an array can be unrolled, and this is {value.type}.")
            continue
        listed = value.sql
        if not (root and _path(root[0])[: len(path)] == path):
            listed = fill("CASE WHEN len($1) > 0 THEN $1 ELSE list_value(NULL) END", value)
        item = Value(sql.call("unnest", listed), value.type.item)
        stream = replace(stream, order=(*stream.order, Key(fill("unnest(range(len($1)))", listed))))
        stream = stream.marked(repr(path), item).saved(work.database, work.at)
        items.add(path)

    def named(term: Term) -> Term:
        is_bare = term.kind in ("column", "member")
        own = Term("column", term.at, term.name)
        return rewritten(Term("assignment", term.at, parts=(own, term)) if is_bare else term)

    fields = tuple(
        replace(each, value=stream.marks.get(repr((each.name.casefold(),)), each.value))
        for each in stream.fields
    )
    scope = work.scope(replace(stream, fields=fields)).binding(stream.marks)
    clause = Term("call", work.at, parts=tuple(map(named, work.step.inside("mapColumn"))))
    marks = {name: stream.marks[name] for name in work.stream.marks}
    return replace(work.mapped(scope, clause), marks=marks).saved(work.database, work.at)


def _typed(work: Work, known: str) -> list[tuple[str, Value, Type]]:
    found, scope = [], work.scope()
    for term in work.allow(known, is_free=True):
        if term.kind != "assignment" or term.parts[0].kind != "column":
            raise term.at.error("Expected `column = value ? type`.")
        name, value = term.parts
        inner, kind = (value.parts[0], value.type) if value.kind == "typed" else (value, STRING)
        found.append((name.name, scope.value(inner), kind))
    return found


def of_texts(kind: Type) -> Type:
    """The same shape, with text for every simple value."""
    return replace(kind, parts=tuple(map(of_texts, kind.parts))) if kind.parts else STRING


def _json_shape(kind: Type, work: Work) -> object:
    if kind.kind == "map":
        if kind.item.parts:
            raise work.at.lacks("parsing a map of arrays or structures")
        return "MAP(VARCHAR, VARCHAR)"
    if kind.kind == "array":
        return [_json_shape(kind.item, work)]
    return {name: _json_shape(part, work) for name, part in kind.members.items()} or "VARCHAR"


def parse(work: Work) -> Stream:
    known = "format documentForm columnDelimiter columnNamesAsHeader nullValue"
    is_json, columns = work.choice("format", "json", "delimited") == "json", _typed(work, known)
    work.refuse("columnNamesAsHeader")
    fields = []
    for name, value, kind in columns:
        text = convert(value, STRING, work.at)
        if is_json:
            # DuckDB would read a number as a double, and so lose a decimal's digits.
            quoted = sql.call("regexp_replace", text, _TEXT_OR_NUMBER, r'"\1\2"', "g")
            own = quoted if "decimal" in str(kind) else text
            template = "from_json(CASE WHEN json_valid($1) THEN $2 END, $3)"
            texts = Value(
                fill(template, text, own, json.dumps(_json_shape(kind, work))), of_texts(kind)
            )
        else:
            texts = _split(work, text, kind)
        fields.append(Field.new(name, convert(texts, kind, work.at), work.step.name))
    return work.stream.with_fields(fields).saved(work.database, work.at)


def _split(work: Work, text: Value, kind: Type) -> Value:
    delimiter = work.text("columnDelimiter", ",")
    if not kind.names or any(each.parts for each in kind.parts) or not delimiter:
        raise work.at.error("Delimited text needs a delimiter, and a structure of simple values.")
    cell = rf'(?s)("(?:[^"\\]|\\.|"")*"|.*?){re.escape(delimiter)}'
    cells = fill("regexp_extract_all($1 || $2, $3, 1)", text, delimiter, cell)
    template = r"""CASE WHEN regexp_full_match($1, '(?s)".*"')
        THEN regexp_replace(substr($1, 2, length($1) - 2), '\\(.)|"(")', '\1\2', 'g')
        ELSE nullif($1, $2) END"""
    null = work.text("nullValue")
    members = {
        name: Value(fill(template, sql.call("list_extract", cells, at), null), STRING)
        for at, name in enumerate(kind.names, 1)
    }
    return Value(sql.case([(fill("$1 IS NOT NULL", text), structure(members))]), of_texts(kind))


def stringify(work: Work) -> Stream:
    columns = _typed(work, "format columnDelimiter columnNamesAsHeader nullValue")
    is_json = work.choice("format", "json", "delimited") == "json"
    work.refuse("columnNamesAsHeader")
    fields = [
        Field.new(
            name, json_text(value, work.at) if is_json else _joined(work, value), work.step.name
        )
        for name, value, _ in columns
    ]
    return work.stream.with_fields(fields).saved(work.database, work.at)


def _joined(work: Work, value: Value) -> Value:
    if value.type != types.ANY and not value.type.names:
        raise work.at.error(f"Delimited text is made from a structure, not {value.type}.")
    delimiter, null = work.text("columnDelimiter", ","), work.text("nullValue")
    template = r"""CASE WHEN $1 IS NULL THEN $3 WHEN regexp_matches($1, $2) OR $1 = $3
        THEN '"' || regexp_replace($1, '["\\]', '\\\0', 'g') || '"' ELSE $1 END"""
    special = rf'["\r\n]|{re.escape(delimiter)}'
    texts = (to_text(member(value, name, work.at), work.at) for name in value.type.names)
    joined = sql.call(
        "concat_ws", delimiter, None, *(fill(template, t, special, null) for t in texts)
    )
    return Value(sql.case([(fill("$1 IS NOT NULL", value), joined)]), STRING)
