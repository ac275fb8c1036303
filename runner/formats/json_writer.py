"""Rows as JSON text, with Arrow's kernels."""

import base64
import codecs
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from runner.formats.encodings import Encoding
from runner.formats.json_values import quoted
from runner.rows.arrays import concat, each_where, joined_bytes
from runner.rows.canonical import to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

JSON_TEXT = "JSON text"
"""The `native_type` of a column whose values are JSON already."""

_ESCAPED = bytes(range(32)) + b'"\\'


def json_texts(values: pa.Array, column: Column) -> pa.Array:
    """Each value as JSON. What JSON has no number for, such as NaN, is a string."""
    if column.type is T.BYTES:
        encoded = [value and base64.b64encode(value) for value in values.to_pylist()]
        texts = pa.array(encoded, pa.string())
    else:
        texts = to_text(column, values)
    match column.type:
        case T.STRING if column.native_type == JSON_TEXT:
            pass
        case T.BOOLEAN | T.BYTE | T.INT16 | T.INT32 | T.INT64:
            pass
        case T.SINGLE | T.DOUBLE | T.DECIMAL:
            texts = each_where(texts, pc.match_substring_regex(texts, "[nN]"), _not_finite)
        case T.DATE_TIME | T.DATE_TIME_OFFSET:
            texts = _strings(pc.replace_substring(texts, " ", "T"))
        case _:
            texts = _strings(texts)
    return texts.fill_null("null")


def _not_finite(text: str) -> str:
    return '"NaN"' if "a" in text.lower() else f'"{"-" * text.startswith("-")}Infinity"'


def _strings(texts: pa.Array) -> pa.Array:
    data = joined_bytes(texts)
    if len(data.translate(None, _ESCAPED)) != len(data):
        special = pc.match_substring_regex(texts, r'[\x00-\x1f"\\]')
        texts = each_where(texts, special, lambda text: quoted(text)[1:-1])
    return concat('"', texts, '"')


class Layout:
    """Where each column stands in an object. One with no steps is the object itself."""

    def __init__(self, paths: Sequence[Sequence[str]]) -> None:
        self._whole = next((index for index, steps in enumerate(paths) if not steps), None)
        tree: dict[str, Any] = {}
        for index, steps in enumerate(paths):
            if not steps:
                continue
            branch: Any = tree
            for step in steps[:-1]:
                branch = branch.setdefault(step, {}) if isinstance(branch, dict) else None
            if not isinstance(branch, dict) or steps[-1] in branch:
                raise ValueError(f"'{'.'.join(steps)}' overlaps with another column's place")
            branch[steps[-1]] = index
        self._pieces = _pieces(tree)

    def objects(self, columns: Sequence[pa.Array]) -> pa.Array:
        pieces = [columns[each] if isinstance(each, int) else each for each in self._pieces]
        if self._whole is None:
            return concat(*pieces)
        whole = columns[self._whole]
        if len(columns) == 1:
            return whole
        comma = pc.if_else(pc.equal(whole, "{}"), "", ",")
        return concat(pc.utf8_slice_codeunits(whole, 0, -1), comma, *pieces[1:])


def _pieces(tree: dict[str, Any]) -> list[str | int]:
    pieces: list[str | int] = ["{"]
    for position, (key, branch) in enumerate(tree.items()):
        pieces.append(f"{',' * bool(position)}{quoted(key)}:")
        pieces += _pieces(branch) if isinstance(branch, dict) else [branch]
    return [*pieces, "}"]


class JsonWriter:
    """Takes one column, of objects, and puts each on a line. An array adds its punctuation."""

    def __init__(self, encoding: Encoding, *, as_array: bool) -> None:
        self._encoding, self._as_array = encoding, as_array
        self._encoder = codecs.getincrementalencoder(encoding.codec)("json-escape")
        self._is_first = True

    def start(self) -> bytes:
        return self._encoder.encode("\ufeff" * self._encoding.writes_mark + "[" * self._as_array)

    def rows(self, columns: Sequence[pa.Array]) -> bytes:
        comma = "," * self._as_array
        data = joined_bytes(concat(comma, columns[0], "\r\n"))
        if data and self._is_first:
            data, self._is_first = data[len(comma) :], False
        return data if self._encoding.codec == "utf-8" else self._encoder.encode(data.decode())

    def end(self) -> bytes:
        return self._encoder.encode("]" * self._as_array, final=True)


def _escape(error: UnicodeError) -> tuple[str, int]:
    """JSON can spell any character, also one that the file's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    units = error.object[error.start : error.end].encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units), error.end


codecs.register_error("json-escape", _escape)
