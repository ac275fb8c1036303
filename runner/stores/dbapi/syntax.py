"""Taking a user's script apart, by the quoting rules of its database."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_BEGINS = re.compile(r"BEGIN( (TRAN|TRANSACTION|WORK|NAME)\b.*)?|START TRANSACTION\b.*")
_ENDS = re.compile(r"(COMMIT|ROLLBACK)\b(?!( WORK)? TO\b).*")
_ROUTINE = (
    r"CREATE (OR REPLACE )?((NON)?EDITIONABLE |DEFINER = (\S+ ){1,3}?)?"
    r"(PROCEDURE|FUNCTION|TRIGGER|PACKAGE|EVENT|TYPE BODY)\b"
)
BLOCKS = r"(DECLARE|BEGIN|DO BEGIN)\b"
BLOCKS_AND_ROUTINES = f"{BLOCKS}|{_ROUTINE}"
_END_OF_BLOCK = re.compile(r"(?m)^[ \t]*/[ \t]*\r?$|\Z")
_NAME = r'(?:[\w$]+|"[^".]+"|`[^`.]+`)'
_TRUNCATE = re.compile(
    rf"(?i)TRUNCATE (TABLE )?(?P<table>{_NAME}( \. {_NAME})*)( (DROP|DROP ALL|REUSE) STORAGE)?"
)
_LONGEST_OPENING = 10


@dataclass(frozen=True)
class Syntax:
    quoted: str = r"""'[^']*'|"[^"]*\""""
    """Matches a string or a quoted name. One with a doubled quote may count as two."""
    comment: str = r"--[^\r\n]*|/\*.*?\*/"
    block: str = BLOCKS_AND_ROUTINES
    """How a statement starts that has semicolons inside. It lasts until a line of one `/`."""
    is_sent_whole: bool = False
    """For T-SQL, whose variables live only as long as their batch."""

    @cached_property
    def _token(self) -> re.Pattern[str]:
        pattern = rf"(?P<comment>{self.comment})|{self.quoted}|@@\w*|[@:]?\w[\w$]*|::|\S"
        return re.compile(pattern, re.DOTALL)

    def tokens(self, sql: str, start: int = 0) -> Iterator[re.Match[str]]:
        return (each for each in self._token.finditer(sql, start) if each["comment"] is None)

    def words(self, sql: str) -> str:
        """In upper case, with one space between tokens and nothing inside strings."""
        return " ".join(
            "''" if len(each[0]) > 1 and each[0][-1] in "'\"`" else each[0].upper()
            for each in self.tokens(sql)
        )

    def split(self, script: str) -> list[str]:
        """The statements that are not empty, without the comments around them."""
        statements, position = list[str](), 0
        while True:
            own: list[re.Match[str]] = []
            for token in self.tokens(script, position):
                if token[0] != ";":
                    own.append(token)
                elif own:
                    break
            if not own:
                return statements
            start, position = own[0].start(), own[-1].end()
            opening = script[start : own[:_LONGEST_OPENING][-1].end()]
            if self.is_block(opening):
                end = next(_END_OF_BLOCK.finditer(script, start))
                statements.append(script[start : end.start()].rstrip())
                position = end.end()
            elif opening != "/":
                statements.append(script[start:position])

    def batches(self, script: str) -> list[str]:
        """What is sent to the driver, one at a time."""
        statements = self.split(script)
        return [script] if self.is_sent_whole and statements else statements

    def is_block(self, statement: str) -> bool:
        words = self.words(statement)
        return bool(re.match(self.block, words)) and not _BEGINS.fullmatch(words)

    def is_select(self, statement: str) -> bool:
        words = self.words(statement)
        changes = re.search(r"\b(INTO|(?<!FOR )UPDATE|DELETE|MERGE)\b| ; .", words)
        return bool(re.match(r"(\( )*(SELECT|WITH)\b", words)) and not changes

    def as_delete(self, statement: str) -> str:
        """A TRUNCATE as the DELETE that empties the same table. Anything else stays as it is."""
        found = _TRUNCATE.fullmatch(" ".join(each[0] for each in self.tokens(statement)))
        return f"DELETE FROM {found['table'].replace(' . ', '.')}" if found else statement

    def begins_transaction(self, statement: str) -> bool:
        return bool(_BEGINS.fullmatch(self.words(statement)))

    def ends_transaction(self, statement: str) -> bool:
        return bool(_ENDS.fullmatch(self.words(statement)))


_ESCAPING = r"'(?:[^'\\]|\\.)*'"
_DOLLARS = r"(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"

STANDARD = Syntax()
POSTGRES = Syntax(rf"[eE]{_ESCAPING}|{STANDARD.quoted}|{_DOLLARS}", block="(?!)")
REDSHIFT = Syntax(rf'{_ESCAPING}|"[^"]*"|{_DOLLARS}', block="(?!)")
TSQL = Syntax(rf"{STANDARD.quoted}|\[[^\]]*\]", block="(?!)", is_sent_whole=True)
# The server runs what is in /*! and /*M!, so those are no comments.
MYSQL = Syntax(
    rf'{_ESCAPING}|"(?:[^"\\]|\\.)*"|`[^`]*`', r"(?:--(?=\s|\Z)|#)[^\r\n]*|/\*(?!M?!).*?\*/"
)
ORACLE = Syntax(
    r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<mark>\S).*?(?P=mark))'|" + STANDARD.quoted
)
SNOWFLAKE = Syntax(rf'{_ESCAPING}|"[^"]*"|\$\$.*?\$\$', rf"{STANDARD.comment}|//[^\r\n]*", BLOCKS)
