"""Java's patterns for dates, numbers and regular expressions, as SQL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from runner.dataflows import sql
from runner.dataflows.errors import Position
from runner.dataflows.sql import Argument, Sql, Value, call, fill
from runner.dataflows.types import STRING, TIMESTAMP

_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split())
_NUMBERS = {
    "y": "year($1)",
    "M": "month($1)",
    "d": "day($1)",
    "D": "dayofyear($1)",
    "H": "hour($1)",
    "k": "(hour($1) + 23) % 24 + 1",
    "K": "hour($1) % 12",
    "h": "(hour($1) + 11) % 12 + 1",
    "m": "minute($1)",
    "s": "second($1)",
    "u": "isodow($1)",
}
_READ_AS_WORDS = {"a": "[ap]m", "E": "[a-z]+"} | dict.fromkeys(
    "XZz", r"Z|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?|UTC|GMT"
)
_ISO = (
    r"^\s*(?P<y>\d{4})(?:-(?P<M>\d\d?)(?:-(?P<d>\d\d?)"
    r"(?:[ T](?P<H>\d\d?):(?P<m>\d\d?)(?::(?P<s>\d\d?)(?:\.(?P<S>\d+))?)?"
    r" ?(?P<X>Z|[-+]\d\d(?::?\d\d)?)?)?)?)?\s*$"
)


def _tokens(pattern: str) -> Iterator[tuple[str, int] | str]:
    """A letter with its count, or literal text."""
    for found in re.finditer(r"'((?:''|[^'])*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        if found[2]:
            yield found[2], len(found[0])
        else:
            yield found[0] if found[1] is None else found[1].replace("''", "'") or "'"


def reads_offset(pattern: str) -> bool:
    return any(isinstance(each, tuple) and each[0] in "XZz" for each in _tokens(pattern))


def format_time(moment: Value, pattern: str, at: Position) -> Value:
    pieces: list[Argument] = []
    for token in _tokens(pattern):
        if isinstance(token, str):
            pieces.append(token.replace("%", "%%"))
        else:
            pieces.append(_time_code(*token) or _time_number(moment, *token, at))
    # Most patterns are one call of strftime.
    runs: list[Argument] = []
    for piece in pieces:
        if isinstance(piece, str) and runs and isinstance(runs[-1], str):
            runs[-1] += piece
        else:
            runs.append(piece)
    texts = [call("strftime", moment, each) if isinstance(each, str) else each for each in runs]
    return Value(
        fill("CASE WHEN $1 IS NOT NULL THEN $2 END", moment, call("concat", "", *texts)), STRING
    )


def _time_code(letter: str, size: int) -> str:
    if letter in "MdHhms" and size <= 2:
        return "%" + "-" * (size == 1) + dict(zip("MdHhms", "mdHIMS", strict=True))[letter]
    codes = {
        "y": {2: "%y", 4: "%Y"}.get(size, ""),
        "M": "%b" if size == 3 else "%B",
        "E": "%a" if size < 4 else "%A",
        "S": "%g" if size == 3 else "",
        "a": "%p",
        "X": "Z",
        "Z": "+0000",
        "z": "UTC",
    }
    return codes.get(letter, "")


def _time_number(moment: Value, letter: str, size: int, at: Position) -> Sql:
    if letter == "S":
        return fill("left(rpad(strftime($1, '%f'), 9, '0'), $2)", moment, size)
    if letter not in _NUMBERS:
        raise at.lacks(f"the letter '{letter}' in a date pattern")
    return call("printf", f"%0{size}d", fill(_NUMBERS[letter], moment))


def _time_regex(pattern: str, at: Position) -> tuple[str, list[str], dict[str, int]]:
    """The regex, the names of its groups, and the size of each letter that it reads."""
    tokens = list(_tokens(pattern))
    regex, groups, sizes = r"(?i)^\s*", list[str](), {}
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if isinstance(token, str):
            regex += " +" if token == " " else re.escape(token)
            continue
        letter, size = token
        if letter == "M" and size > 2:
            piece = _MONTH
        elif letter in _READ_AS_WORDS:
            piece = _READ_AS_WORDS[letter]
        elif letter in "yMdHhKmsS":
            abuts = isinstance(following, tuple) and following[0] not in _READ_AS_WORDS
            abuts = abuts and not (following[0] == "M" and int(following[1]) > 2)
            piece = rf"\d{{{size}}}" if abuts else r"\d+"
        else:
            raise at.lacks(f"the letter '{letter}' in a pattern for reading dates")
        letter = "X" if letter in "Zz" else letter
        # As in Java, a letter that comes twice keeps its last value.
        groups = [f"old{len(groups)}" if each == letter else each for each in groups] + [letter]
        regex, sizes[letter] = f"{regex}({piece})", size
    return regex, groups, sizes


def read_time(
    text: Value, pattern: str, at: Position, *, digits: int, whole: bool = False
) -> Value:
    """Null if it does not fit. Unless `whole`, any text after it is passed over, as in Java."""
    if pattern:
        regex, groups, sizes = _time_regex(pattern, at)
        regex += r"\s*$" * whole
    else:
        regex, groups, sizes = re.sub(r"\?P<.>", "", _ISO), list("yMdHmsSX"), {}
    if not groups:
        raise at.error(f"The pattern '{pattern}' has no part of a date or time.")
    found = exp.var("found")

    def part(letter: str) -> Sql:
        if letter not in groups:
            return sql.null(STRING).sql
        return fill("nullif(struct_extract($1, $2), '')", found, f"g{groups.index(letter)}")

    def number(letter: str, default: int) -> Sql:
        return fill(
            "CASE WHEN $1 IS NULL THEN $2 ELSE TRY_CAST($1 AS INT) END", part(letter), default
        )

    year, month, hour = number("y", 1970), number("M", 1), number("H", 0)
    if sizes.get("y", 4) <= 2:
        # Java takes the century that puts it within 80 years before now and 20 after.
        near = fill("$1 + 100 * ((year(now()) + 19 - $1) // 100)", year)
        year = fill("CASE WHEN length($1) = 2 THEN $2 ELSE $3 END", part("y"), near, year)
    if sizes.get("M", 0) > 2:
        names = call("list_value", *(name[:3] for name in _MONTHS.split()))
        month = fill("list_position($1, lower(left($2, 3)))", names, part("M"))
    if "H" not in groups:
        clock = fill("ifnull(nullif($1, 12), 0)", number("h" if "h" in groups else "K", 0))
        hour = fill("$1 + CASE WHEN lower($2) = 'pm' THEN 12 ELSE 0 END", clock, part("a"))
    fraction = fill("left(ifnull($1, '0'), $2)", part("S"), digits)
    fields = (year, month, number("d", 1), hour, number("m", 0), number("s", 0), fraction)
    offset = fill("regexp_extract(ifnull($1, ''), '[-+].*')", part("X"))
    spelled = call("printf", "%04d-%02d-%02d %02d:%02d:%02d.%s%s", *fields, offset)
    moment = fill("TRY_CAST($1 AS TIMESTAMP)", spelled)
    if "X" in groups:
        moment = fill("make_timestamp(epoch_us(TRY_CAST($1 AS TIMESTAMPTZ)))", spelled)
    names = call("list_value", *(f"g{at}" for at in range(len(groups))))
    body = sql.case([(fill("struct_extract($1, 'g0') <> ''", found), moment)])
    parts = call("regexp_extract", text, regex, names)
    return Value(sql.let(parts, sql.lambda_(body, "found")), TIMESTAMP)


@dataclass(frozen=True)
class NumberPattern:
    prefix: str
    suffix: str
    least_whole: int
    least_fraction: int
    most_fraction: int
    is_grouped: bool

    @classmethod
    def of(cls, pattern: str, at: Position) -> "NumberPattern":
        affix = r"([^#0,.;%‰¤'E]*)"
        found = re.fullmatch(rf"{affix}([#0,]*)(?:\.([#0]*))?{affix}", pattern)
        if not found or len(found[2].rpartition(",")[2]) != 3 * ("," in found[2]) > 0:
            raise at.lacks(f"the number pattern '{pattern}'")
        whole, fraction = found[2], found[3] or ""
        least = whole.count("0") or int("0" not in fraction)
        return cls(found[1], found[4], least, fraction.count("0"), len(fraction), "," in whole)

    def plain(self, text: Value) -> Value:
        """The number in the text, without what the pattern adds to it."""
        regex = rf"^\s*(-?){re.escape(self.prefix)}([\d,]*\.?\d*){re.escape(self.suffix)}\s*$"
        digits = fill("regexp_extract($1, $2, 1) || regexp_extract($1, $2, 2)", text, regex)
        return Value(call("replace", digits, ",", "") if self.is_grouped else digits, STRING)

    def spelled(self, rounded: Value) -> Value:
        """From plain text that has `most_fraction` digits after its point."""
        whole = fill("ltrim(split_part($1, '.', 1), '-0')", rounded)
        whole = fill(
            "lpad($1, CAST(greatest(length($1), $2) AS INT), '0')", whole, self.least_whole
        )
        if self.is_grouped:
            whole = fill(
                r"ltrim(reverse(regexp_replace(reverse($1), '(...)', '\1,', 'g')), ',')", whole
            )
        spare = f"0{{0,{self.most_fraction - self.least_fraction}}}$"
        fraction = fill(
            "rtrim('.' || regexp_replace(split_part($1, '.', 2), $2, ''), '.')", rounded, spare
        )
        template = "regexp_extract($1, '^-') || $2 || $3 || $4 || $5"
        return Value(fill(template, rounded, self.prefix, whole, fraction, self.suffix), STRING)


_CLASSES = "Alpha|Digit|Alnum|Punct|Upper|Lower|Space|Blank|ASCII|Cntrl|Print|Graph|XDigit"


def regex(pattern: str, at: Position) -> str:
    """Java's regex for RE2, which does not backtrack."""
    result, in_class = "", False
    pieces = r"\\[pP]\{\w+\}|\\u[\da-fA-F]{4}|\\.|\(\?<?[=!>]|\(\?<|[*+?]\+|&&|."
    for piece in re.findall(pieces, pattern, re.DOTALL):
        if in_class:
            is_refused = piece in ("&&", "[")
        else:
            is_refused = bool(re.fullmatch(r"\\[1-9kGZRh]|\(\?<?[=!>]|[*+?]\+", piece))
        if is_refused:
            advice = "It has no look-around, back reference, possessive repeat or nested class."
            raise at.lacks(f"'{piece}' in a regular expression", advice)
        if re.fullmatch(_CLASSES, piece[3:-1]):
            named = f"[:{'^' * (piece[1] == 'P')}{piece[3:-1].lower()}:]"
            result += named if in_class else f"[{named}]"
        elif piece.startswith("\\u"):
            result += f"\\x{{{piece[2:]}}}"
        else:
            result += "(?P<" if piece == "(?<" and not in_class else piece
        in_class = piece == "[" or (in_class and piece != "]")
    return result


def replacement(text: str) -> str:
    def translated(found: re.Match[str]) -> str:
        return f"\\{found[2]}" if found[2] else found[1].replace("\\", "\\\\")

    return re.sub(r"\\(.)|\$(\d)", translated, text)
