"""The values of `encodingName`."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

_PYTHON_NAMES = {
    "utf-8 without bom": "utf-8",
    "unicode": "utf-16",
    "unicodefffe": "utf-16-be",
    "shift-jis": "cp932",
    "shift_jis": "cp932",
    "gb2312": "gbk",
}
# As in .NET, these mean little-endian.
_LITTLE_ENDIAN = {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32BE",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16BE",
    codecs.BOM_UTF8: "UTF-8",
}
_COMPRESSED = {
    b"\x1f\x8b\x08": 'compressed. Set the dataset\'s compression to "gzip"',
    b"PK\x03\x04": 'a workbook or zip file. Use Excel, or the compression "ZipDeflate"',
}


@dataclass(frozen=True)
class Encoding:
    name: str = "UTF-8"
    codec: str = "utf-8"
    writes_mark: bool = False

    @classmethod
    def named(cls, name: str) -> "Encoding":
        """Raises LookupError if there is no such encoding."""
        spelled = name.strip().lower()
        numbered = re.sub(r"^(?:windows-|ibm0*(?=\d{3}))", "cp", spelled)
        codec = codecs.lookup(_PYTHON_NAMES.get(spelled, numbered)).name
        "".encode(codec)  # Python also lists codecs that are not for text.
        marked = codec.startswith(("utf-8", "utf-16", "utf-32")) and "without" not in spelled
        return cls(name, _LITTLE_ENDIAN.get(codec, codec).removesuffix("-sig"), marked)


def marked_as(start: bytes) -> tuple[bytes, str]:
    """A file's byte order mark and the encoding that it names. Both are empty if it has none."""
    return next((each for each in _MARKS.items() if start.startswith(each[0])), (b"", ""))


class WrongEncoding(ValueError):
    """The message follows the place in a sentence."""


def utf8_blocks(stream: BinaryIO, encoding: Encoding, size: int) -> Iterator[bytes]:
    """The stream as valid UTF-8, with no byte order mark.

    All that precedes a bad byte is yielded before WrongEncoding, so the caller knows the place.
    """
    data = stream.read(max(size, 4))
    for start, kind in _COMPRESSED.items():
        if data.startswith(start):
            raise WrongEncoding(f"the file is not text, but {kind}.")
    mark, name = marked_as(data)
    if mark:
        if Encoding.named(name).codec != encoding.codec:
            raise WrongEncoding(
                f"the file is marked as {name}, but is read as {encoding.name}. "
                f"Set 'encodingName' to \"{name}\"."
            )
        data = data.removeprefix(mark) or stream.read(size)
    decoder = codecs.getincrementaldecoder(encoding.codec)()
    while True:
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(encoding.codec, "replace").encode()
            bad = error.object[error.start : error.end].hex(" ").upper()
            raise WrongEncoding(
                f"the bytes {bad} are not valid {encoding.name}. Set 'encodingName' to the "
                'encoding that the file was saved in, such as "WINDOWS-1252" or "UTF-8".'
            ) from None
        yield data if encoding.codec == "utf-8" else text.encode()
        if not data:
            return
        data = stream.read(size)
