"""Reading a JSON file as objects: one, one after another, or an array of them."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from factories.definitions.json_text import MAX_DEPTH, is_deeper
from factories.definitions.node import Json, JsonObject
from runner.formats.base import BadFile
from runner.formats.doubles import as_double
from runner.formats.encodings import Encoding, WrongEncoding, utf8_blocks
from runner.formats.json_values import Number

BLOCK_SIZE = 1 << 16
LONGEST_OBJECT = 64 << 20

_COMMENT = r"//[^\r\n]*+|/\*.*?\*/"
_SPACE = re.compile(rf"(?>\s++|{_COMMENT})*+", re.DOTALL)
# ADF takes comments and trailing commas. What is not closed takes the rest of the text.
_STRING_OR_EXTRA = re.compile(
    rf'("(?>[^"\\]++|\\.)*+"?)|{_COMMENT}|(/\*.*)|,(?={_SPACE.pattern}[\]}}])', re.DOTALL
)
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class JsonReader:
    """It reads only as far as the object that is asked for. `label` names the file in messages."""

    def __init__(
        self,
        stream: BinaryIO,
        encoding: Encoding,
        label: str,
        warn: Callable[[str], None] = lambda message: None,
        block_size: int = BLOCK_SIZE,
        *,
        exact: bool = False,
    ) -> None:
        """With `exact`, a number with a fraction is a Number, for Copy, and never a float."""
        self._label, self._warn = label, warn
        self._blocks = utf8_blocks(stream, encoding, block_size)
        self._utf8 = codecs.getincrementaldecoder("utf-8")()
        self._decoder = json.JSONDecoder(
            object_pairs_hook=_without_repeats,
            parse_float=Number if exact else self._fraction,
            parse_int=_exact_whole_number if exact else self._whole_number,
            parse_constant=_no_number,
            strict=False,
        )
        self._text, self._at, self._ended = "", 0, False
        self._line = 1
        """The line on which the text starts."""

    def objects(self) -> Iterator[JsonObject]:
        while sign := self._next_sign():
            if sign == "[":
                yield from self._items()
            else:
                yield self._object()

    def _items(self) -> Iterator[JsonObject]:
        self._at += 1
        while self._next_sign() != "]":
            yield self._object()
            sign = self._next_sign()
            if sign not in (",", "]"):
                raise self._fault(self._at, "a comma or the array's closing ] must come here.")
            self._at += sign == ","
        self._at += 1

    def _next_sign(self) -> str:
        """Move to the next character that counts. It is empty at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._at)
            end = space.end() if space else self._at
            sign = self._text[end : end + 1]
            if self._ended or sign not in ("", "/"):
                self._at = end
                return sign
            self._read_more()

    def _object(self) -> JsonObject:
        if self._text[self._at : self._at + 1] != "{":
            raise self._fault(
                self._at, "an object must start here. A file holds objects, or an array of them."
            )
        is_repaired = False
        while True:
            start = self._at
            try:
                found, self._at = self._decoder.raw_decode(self._text, start)
                return self._checked(found, self._text[start : self._at])
            except json.JSONDecodeError as error:
                if not self._ended:
                    self._read_more()
                elif not is_repaired:
                    self._text = self._text[:start] + _blanked(self._text[start:])
                    is_repaired = True
                else:
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self._fault(error.pos, f"this is not valid JSON. {cause}.") from None
            except RecursionError:
                raise self._fault(start, f"the object nests over {MAX_DEPTH} levels.") from None
            except ValueError as error:
                raise self._fault(start, str(error)) from None

    def _checked(self, found: JsonObject, source: str) -> JsonObject:
        """Refuse what could not be stored as an output."""
        if source.count("{") + source.count("[") > MAX_DEPTH and is_deeper(found, MAX_DEPTH):
            raise RecursionError
        if "\\u" in source and _HALF_A_CHARACTER.search(json.dumps(found, ensure_ascii=False)):
            raise ValueError("a \\u escape in the object gives only half of a character.")
        return found

    def _read_more(self) -> None:
        self._line += self._text.count("\n", 0, self._at)
        parts, size = [self._text[self._at :]], len(self._text) - self._at
        self._text, self._at = parts[0], 0
        if size > LONGEST_OBJECT:
            problem = f"no valid JSON object ends within {LONGEST_OBJECT >> 20} MB of here."
            raise self._fault(0, problem)
        # Doubling keeps a long object from being parsed again for each block.
        wanted = min(2 * size, LONGEST_OBJECT)
        try:
            while not self._ended and size <= wanted:
                block = next(self._blocks, None)
                self._ended = block is None
                parts.append(self._utf8.decode(block or b""))
                size += len(parts[-1])
        except WrongEncoding as error:
            self._text = "".join(parts)
            raise self._fault(size, str(error)) from None
        self._text = "".join(parts)

    def _fraction(self, spelling: str) -> Json:
        return self._as_text(spelling) if (double := as_double(spelling)) is None else double

    def _whole_number(self, spelling: str) -> Json:
        fits = len(spelling) <= 20 and -(2**63) <= int(spelling) < 2**63
        return int(spelling) if fits else self._as_text(spelling)

    def _as_text(self, spelling: str) -> str:
        self._warn(f"{self._label}: numbers that would be rounded are given as text.")
        return spelling

    def _fault(self, offset: int, problem: str) -> BadFile:
        line = self._line + self._text.count("\n", 0, offset)
        return BadFile("JsonInvalidDataFormat", f"{self._label}, line {line}: {problem}")


def _blanked(text: str) -> str:
    """Without comments and trailing commas. Every offset stays as it was."""
    return _STRING_OR_EXTRA.sub(lambda m: m[1] or m[2] or re.sub(r"[^\n]", " ", m[0]), text)


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    members: JsonObject = {}
    for key, value in pairs:
        if key in members and members[key] != value:
            raise ValueError(f"the object gives the key '{key[:80]}' two different values.")
        members[key] = value
    return members


def _exact_whole_number(spelling: str) -> Json:
    return int(spelling) if len(spelling) <= 20 else Number(spelling)


def _no_number(spelling: str) -> Json:
    raise ValueError(f"the object holds {spelling}, which is not a number in JSON.")
