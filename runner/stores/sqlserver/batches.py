"""What can be told for sure from the words of a batch of T-SQL. In doubt, each test says no."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""--[^\n\r]* | /\* | '[^']*' | "[^"]*" | \[(?:[^\]]|\]\])*\] | [\w@#$]+ | \S""", re.VERBOSE
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_JOINING = {"UNION", "ALL", "EXCEPT", "INTERSECT"}
# With these, a batch may give a result set that no SELECT shows, or repeat one, or skip one.
_STEERING_WORDS = "DBCC EXEC EXECUTE GOTO IF OUTPUT READTEXT RECEIVE RETURN TRY WHILE CURSOR"
_OTHER_WORDS = (
    "ALTER BACKUP BEGIN BULK CHECKPOINT COMMIT CREATE DECLARE DELETE DENY DISABLE DROP ENABLE "
    "GRANT INSERT INTO KILL MERGE OPENQUERY OPENROWSET PRINT RAISERROR RENAME RESTORE REVOKE "
    "ROLLBACK SEND SET THROW TRUNCATE UPDATE USE WAITFOR WRITETEXT"
)
_STEERING, _OTHERS = set(_STEERING_WORDS.split()), set(_OTHER_WORDS.split())


def gives_one_result_at_most(sql: str) -> bool:
    depth, selects, previous = 0, 0, ""
    for word in _words(sql):
        # A batch may start with a procedure's name, and a statement with a bracket.
        is_call = not previous and word not in (*_OTHERS, "SELECT", "WITH", ";")
        if is_call or word in _STEERING or (previous, word) == (";", "("):
            return False
        depth += (word == "(") - (word == ")")
        selects += word == "SELECT" and not depth and previous not in _JOINING
        previous = word
    return selects <= 1


def only_reads(sql: str) -> bool:
    """Whether it is one SELECT, so that nothing is lost if its rows are left unread."""
    return gives_one_result_at_most(sql) and _OTHERS.isdisjoint(_words(sql))


def starts_with_select(sql: str) -> bool:
    return next(_words(sql), "") == "SELECT"


def _words(sql: str) -> Iterator[str]:
    position = 0
    while token := _TOKEN.search(sql, position):
        position = token.end()
        if token[0] == "/*":
            depth = 1
            while depth and (mark := _COMMENT_MARK.search(sql, position)):
                depth, position = depth + (1 if mark[0] == "/*" else -1), mark.end()
        elif not token[0].startswith("--"):
            yield token[0].upper()
