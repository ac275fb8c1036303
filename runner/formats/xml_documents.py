"""An XML file as one document: attributes are `@name`, and text beside them is `_value_`."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any, BinaryIO
from xml.parsers import expat

from factories.definitions.json_text import MAX_DEPTH
from runner.formats.base import BadFile
from runner.formats.doubles import as_double
from runner.formats.encodings import WrongEncoding, utf8_blocks
from runner.formats.json_paths import OWN_TEXT, Repeatable
from runner.formats.json_values import Document, Number
from runner.formats.kinds import XmlFormat

LONGEST_FILE = 64 << 20
DEEPEST = MAX_DEPTH // 2
"""An element that repeats is two levels of JSON."""
_BLOCK_SIZE = 1 << 20
_SEPARATOR = "\x1f"
_NIL = ("http://www.w3.org/2001/XMLSchema-instance", "nil")
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
_FRACTION = re.compile(r"[-+]?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]{1,3})?")


def refuse_doctype(*_: object) -> None:
    raise ValueError(
        "it has a DOCTYPE, which can declare entities and refer to other files. Headrace reads "
        "neither, so remove it"
    )


class _Tree:
    def __init__(self, kind: XmlFormat, *, exact: bool) -> None:
        self._kind, self._exact = kind, exact
        self.root: Document = {}
        self._open: list[tuple[Document, list[str], bool]] = [(self.root, [], False)]
        """Each open element's members and text, and whether it is marked as nil."""

    def start(self, _: str, attributes: dict[str, str]) -> None:
        if len(self._open) > DEEPEST:
            raise ValueError(f"its elements nest over {DEEPEST} levels")
        members: Document = {}
        is_nil = False
        for name, text in attributes.items():
            if tuple(name.split(_SEPARATOR)[:2]) == _NIL:
                is_nil = text.strip() in ("true", "1")
            else:
                self._add(members, f"@{self._name(name)}", self._value(text))
        self._open.append((members, [], is_nil))

    def text(self, text: str) -> None:
        self._open[-1][1].append(text)

    def end(self, name: str) -> None:
        members, pieces, is_nil = self._open.pop()
        text = "".join(pieces)
        if members and text.strip(" \t\r\n"):
            self._add(members, OWN_TEXT, self._value(text))
        own = None if is_nil and not text.strip() else self._value(text)
        self._add(self._open[-1][0], self._name(name), members or own)

    def _add(self, members: Document, name: str, value: Any) -> None:
        if name not in members:
            members[name] = value
        elif isinstance(members[name], Repeatable):
            members[name].append(value)
        else:
            members[name] = Repeatable([members[name], value])

    def _name(self, spelled: str) -> str:
        if _SEPARATOR not in spelled:
            return spelled
        uri, name, *own = spelled.split(_SEPARATOR)
        prefix = self._kind.prefixes.get(uri, "".join(own))
        return f"{prefix}:{name}" if prefix else name

    def _value(self, text: str) -> Any:
        if text == self._kind.null:
            return None
        if not self._kind.detects_types:
            return text
        word = text.strip()
        if word.lower() in ("true", "false"):
            return word.lower() == "true"
        if _WHOLE_NUMBER.fullmatch(word):
            return int(word)
        if not _FRACTION.fullmatch(word):
            return text
        if self._exact:
            return Number(Decimal(word))
        return text if (double := as_double(word)) is None else double


def read_xml(stream: BinaryIO, kind: XmlFormat, label: str, *, exact: bool) -> Iterator[Document]:
    """A file with no bytes gives no document."""
    tree = _Tree(kind, exact=exact)
    separator = _SEPARATOR if kind.namespaces else None
    parser = expat.ParserCreate("UTF-8" if kind.encoding else None, separator)
    parser.namespace_prefixes = parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = tree.start, tree.end
    parser.CharacterDataHandler = tree.text
    blocks: Iterator[bytes] = iter(partial(stream.read, _BLOCK_SIZE), b"")
    size = 0
    try:
        for block in utf8_blocks(stream, kind.encoding, _BLOCK_SIZE) if kind.encoding else blocks:
            size += len(block)
            if size > LONGEST_FILE:
                raise ValueError(f"it is over {LONGEST_FILE >> 20} MB, the limit for one document")
            parser.Parse(block)
        if size:
            parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        problem = str(error) if isinstance(error, WrongEncoding) else f"{error}."
        if isinstance(error, expat.ExpatError):
            problem = f"this is not valid XML: {expat.ErrorString(error.code)}."
        if not kind.encoding and ("encoding" in problem or "invalid token" in problem):
            problem += " If it is not saved as UTF-8, set 'encodingName'."
        place = f"{label}, line {parser.CurrentLineNumber}"
        raise BadFile("XmlInvalidDataFormat", f"{place}: {problem}") from None
    if size:
        yield tree.root
