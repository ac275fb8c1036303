"""A file as text, and the bytes of an edit that changes nothing but what was typed."""

import codecs
import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher

from runner.errors import Failure
from runner.formats.encodings import Encoding, marked_as
from runner.stores.files import Entry, FileStore

MOST_SHOWN = 64 * 1024
MOST_EDITED = 2 << 20
ENCODINGS = (
    *("UTF-8", "UTF-16", "UTF-16BE", "WINDOWS-1252", "WINDOWS-1250", "WINDOWS-1251"),
    *("ISO-8859-1", "ISO-8859-15", "IBM850", "macintosh", "SHIFT-JIS", "GB18030", "BIG5", "EUC-KR"),
)
REFUSED = "FileNotChanged"

_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Text:
    entry: Entry
    text: str
    encoding: Encoding
    mark: bytes
    is_cut: bool
    is_exact: bool
    """Whether the text gives the same bytes again."""
    digest: str

    @property
    def is_binary(self) -> bool:
        return "\0" in self.text

    @property
    def why_not_editable(self) -> str:
        if self.is_cut:
            return f"It is over {MOST_EDITED >> 20} MB. Download it, and upload it once edited."
        if self.is_binary or not self.is_exact:
            return f"It is not {self.encoding.name} text. Choose the encoding that it was saved in."
        return ""

    def edited(self, typed: str) -> bytes:
        """A browser sends one kind of line end, so each line gets back the one that it had."""
        old, ends = _LINE_END.split(self.text), _LINE_END.findall(self.text)
        new = _LINE_END.split(typed)
        kinds = Counter(ends).most_common() or [("\n", 0)]
        new_ends = [kinds[0][0]] * (len(new) - 1)
        for _, at, end, new_at, new_end in (
            SequenceMatcher(None, old, new).get_opcodes() if len(kinds) > 1 else ()
        ):
            pairs = zip(range(new_at, min(new_end, len(new_ends))), ends[at:end], strict=False)
            for index, kept in pairs:
                new_ends[index] = kept
        text = "".join(line + end for line, end in zip(new, [*new_ends, ""], strict=True))
        try:
            return self.mark + text.encode(self.encoding.codec)
        except UnicodeEncodeError as error:
            line = len(_LINE_END.findall(text, 0, error.start)) + 1
            raise Failure(
                REFUSED,
                f"Line {line} has '{text[error.start]}', which {self.encoding.name} cannot hold. "
                "Nothing was saved.",
            ) from None


def read_text(store: FileStore, entry: Entry, encoding: str = "", most: int = MOST_SHOWN) -> Text:
    """A byte order mark decides. Without one it is `encoding`, or else UTF-8."""
    with store.open(entry.path) as stream:
        data = stream.read(most + 1)
    mark, marked = marked_as(data)
    chosen = Encoding.named(marked or (encoding if encoding in ENCODINGS else "UTF-8"))
    body, is_cut = data[len(mark) : most], len(data) > most
    text = codecs.getincrementaldecoder(chosen.codec)("replace").decode(body, final=not is_cut)
    again = text.encode(chosen.codec, "replace")
    is_exact = body.startswith(again) if is_cut else body == again
    return Text(entry, text, chosen, mark, is_cut, is_exact, hashlib.sha256(data).hexdigest())
