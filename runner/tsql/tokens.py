"""sqlglot's tokenizer, narrowed to T-SQL: as shipped it takes every dialect's words."""

import bisect
from collections.abc import Iterator
from typing import ClassVar

from sqlglot.dialects.tsql import TSQL
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from runner.tsql.errors import Refused, SqlError

_QUERY_WORDS = (
    "ALL AND ANY APPLY AS ASC BETWEEN CASE COLLATE CROSS DEFAULT DESC DISTINCT ELSE END ESCAPE "
    "EXCEPT EXISTS FETCH FIRST FOR FROM FULL HAVING IN INNER INTERSECT INTO IS JOIN LEFT LIKE NEXT "
    "NOT NULL OFFSET ON OPTION OR OUTER OVER PERCENT PIVOT RANGE RIGHT ROW ROWS SELECT SOME "
    "TABLESAMPLE THEN TOP UNION UNPIVOT VALUES WHEN WHERE WITH ROLLUP CUBE CURRENT_TIMESTAMP"
)
_STATEMENT_WORDS = (
    "ALTER BACKUP BEGIN BREAK BULK CHECKPOINT CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE "
    "DELETE DENY DROP EXEC EXECUTE GOTO GRANT IF INSERT KILL MERGE OPEN PRINT RAISERROR "
    "RECONFIGURE RESTORE RETURN REVERT REVOKE ROLLBACK SAVE SET SHUTDOWN TRUNCATE UPDATE USE "
    "WAITFOR WHILE"
)
STATEMENT_WORDS = _STATEMENT_WORDS.split()
_RESERVED = [*STATEMENT_WORDS, "CHECK", "CONSTRAINT", "FOREIGN", "PRIMARY", "REFERENCES", "UNIQUE"]


class _Tokenizer(TSQL.Tokenizer):
    KEYWORDS: ClassVar = {
        **{
            word: TSQL.Tokenizer.KEYWORDS[word]
            for word in (*_QUERY_WORDS.split(), "GROUP BY", "ORDER BY", "PARTITION BY")
        },
        **{sign: TSQL.Tokenizer.KEYWORDS[sign] for sign in ("<=", ">=", "<>", "!=")},
        "GROUPING SETS": TokenType.GROUPING_SETS,
        # A query never takes BEGIN for an alias, so it ends where the next statement starts.
        **dict.fromkeys(_RESERVED, TokenType.BEGIN),
    }
    SINGLE_TOKENS: ClassVar = {
        sign: kind for sign, kind in TSQL.Tokenizer.SINGLE_TOKENS.items() if sign not in "@#$"
    }
    COMMANDS: ClassVar = set()


def batch_tokens(script: str, line_ends: list[int]) -> Iterator[list[Token]]:
    """Split at each line that holds only GO."""
    tokenizer = _Tokenizer(dialect=TSQL())
    try:
        tokens = tokenizer.tokenize(script)
    except TokenError:
        read = tokenizer.tokens[-1].end + 1 if tokenizer.tokens else 0
        start = len(script) - len(script[read:].lstrip())
        raise SqlError(
            "A quotation mark, bracket or comment is not closed.",
            bisect.bisect_left(line_ends, start) + 1,
        ) from None
    lines = [bisect.bisect_left(line_ends, token.start) for token in tokens]
    start = 0
    for index, token in enumerate(tokens):
        if token.token_type is TokenType.IDENTIFIER and script[token.start] == "0":
            token.token_type, token.text = TokenType.HEX_STRING, token.text[2:]
        if token.token_type is not TokenType.VAR or token.text.upper() != "GO":
            continue
        if index and bisect.bisect_left(line_ends, tokens[index - 1].end) == lines[index]:
            continue
        rest = [
            each.text
            for each, line in zip(
                tokens[index + 1 : index + 3], lines[index + 1 : index + 3], strict=True
            )
            if line == lines[index]
        ]
        if len(rest) == 1 and rest[0].isdigit():
            raise Refused("GO with a count", line=lines[index] + 1)
        if rest in ([], [";"]):
            yield tokens[start:index]
            start = index + 1
    yield tokens[start:]
