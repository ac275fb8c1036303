"""How a delimited file is laid out, whichever kind of dataset describes it."""

from dataclasses import dataclass, field

from runner.formats.encodings import Encoding


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """The defaults are those of DelimitedText."""

    delimiter: str = ","
    row_delimiter: str | None = None
    """None reads CRLF, LF and CR, and writes CRLF."""
    quote: str = '"'
    escape: str = "\\"
    """Inside quotes it protects a quote. With no quote character, it protects delimiters."""
    nulls: tuple[str, ...] = ("",)
    """Each is null when it is not in quotes. The first is written."""
    header: bool = False
    skip_lines: int = 0
    quote_all_text: bool = True
    encoding: Encoding = field(default_factory=Encoding)

    @property
    def distinct_escape(self) -> str:
        """Nothing if the escape is the quote: doubled quotes are always understood."""
        return "" if self.escape == self.quote else self.escape

    @property
    def separator_starts(self) -> list[str]:
        """The characters that could begin the end of a value."""
        return sorted({self.delimiter[0], (self.row_delimiter or "\n")[0], "\r", "\n"})
