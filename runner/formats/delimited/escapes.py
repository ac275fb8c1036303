"""Noticing a file whose backslashes are not escapes, before `\\\\srv` loses one of them.

A program that escapes doubles every backslash, and never doubles a quote. So a file that has a
backslash before an ordinary character, or a doubled quote, did not come from one.
"""

import re

from runner.formats.delimited.dialect import Dialect


class EscapeWatch:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._pair = (dialect.distinct_escape * 2).encode()
        self._has_pair = self._has_plain = False
        if not dialect.distinct_escape:
            return
        quote, escape = re.escape(dialect.quote), re.escape(dialect.escape)
        if quote:
            self._up_to_pair = self._quoted_values(f"{quote}{quote}|{escape}[^{escape}]")
            self._up_to_plain = self._quoted_values(f"{escape}[{quote}{escape}]")
        else:
            protected = escape + "".join(map(re.escape, dialect.separator_starts))
            nulls = [null for null in dialect.nulls if null.startswith(dialect.escape)]
            escaped = "|".join([f"{escape}[{protected}]", *map(re.escape, nulls)])
            self._up_to_pair = re.compile(f"(?>[^{escape}]++|{escape}(?!{escape}))*+")
            self._up_to_plain = re.compile(f"(?>[^{escape}]++|{escaped})*+")

    def contradiction(self, data: bytes, end: int) -> int | None:
        """Takes the file's whole records in turn. The offset at which it has shown both ways."""
        dialect = self._dialect
        if not self._pair or (dialect.quote and data.find(dialect.quote.encode(), 0, end) < 0):
            return None
        records = data[:end]
        signs = [dialect.escape, *([dialect.quote * 2] if dialect.quote else [])]
        found = []
        # Looking for one byte is many times quicker than looking for two.
        if not self._has_pair and self._pair[:1] in records and self._pair in records:
            found += _stop(self._up_to_pair, records)
            self._has_pair = bool(found)
        if not self._has_plain and any(sign.encode() in records for sign in signs):
            found += (plain := _stop(self._up_to_plain, records))
            self._has_plain = bool(plain)
        return max(found) if found and self._has_pair and self._has_plain else None

    def _quoted_values(self, allowed: str) -> re.Pattern[str]:
        """It matches up to the first quoted value with a quote or escape that is not `allowed`."""
        dialect = self._dialect
        quote, escape = re.escape(dialect.quote), re.escape(dialect.escape)
        row_ends = {None: ["\r", "\n"], "\r": ["\r", "\r\n"]}.get(dialect.row_delimiter)
        before = [dialect.delimiter, *(row_ends or [dialect.row_delimiter or ""])]
        stray = "(?<=.)" + "".join(f"(?<!{re.escape(each)})" for each in before) + quote
        plain = f"[^{quote}{escape}]*+"
        value = f"{quote}{plain}(?>(?:{allowed}){plain})*+{quote}(?!{quote})"
        return re.compile(f"[^{quote}]*+(?>(?:{stray}|{value})[^{quote}]*+)*+", re.DOTALL)


def _stop(pattern: re.Pattern[str], records: bytes) -> list[int]:
    """Where the pattern stops, if that is before the end."""
    text = records.decode()
    end = found.end() if (found := pattern.match(text)) else 0
    return [len(text[:end].encode())] if end < len(text) else []
