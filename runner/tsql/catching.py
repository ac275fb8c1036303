"""Which errors CATCH takes, and under what number.

Only one that is known to be SQL Server's own is taken. A refusal, or a fault of the stand-in,
must never pass for an error that a procedure has dealt with.
"""

import re

from runner.tsql.errors import Refused, SqlError

# The first that matches counts.
_NUMBERS = {
    "Violation of unique index": 2601,
    "Violation of ": 2627,
    "A row of table .* conflicted with|The \\w+ statement conflicted with": 547,
    "Cannot insert the value NULL": 515,
    "String or binary data would be truncated": 2628,
    "Divide by zero": 8134,
    "Arithmetic overflow error converting (small)?int to data type (tiny|small)int": 220,
    "Arithmetic overflow": 8115,
    "Conversion failed .* type smalldatetime": 295,
    "Conversion failed .* type (date|time)": 241,
    "Conversion failed .* type uniqueidentifier": 8169,
    "Conversion failed .* type (bit|tinyint|smallint|int)": 245,
    "Conversion failed .* type (small)?money": 235,
    "Conversion failed": 8114,
    "Subquery returned more than 1 value": 512,
    "Invalid length parameter": 537,
    "Adding a value to a ": 517,
    "An invalid floating point operation": 3623,
    "The statement terminated. The maximum recursion": 530,
    "Cannot insert explicit value for identity": 544,
    "There is already an object named": 2714,
    "Cannot truncate table": 4712,
    "Could not drop object": 3726,
    "Could not find stored procedure": 2812,
    "Procedure or function .* expects parameter": 201,
    "Procedure or function .* has too many arguments": 8144,
    "The COMMIT TRANSACTION request has no": 3902,
    "The ROLLBACK TRANSACTION request has no": 3903,
    "Transaction count after EXECUTE": 266,
    "Invalid object name": 208,
    "Invalid column name": 207,
    "Ambiguous column name": 209,
    "Column name or number of supplied values": 213,
}
_OF_COMPILING = {207, 208, 209, 213}
_OF_A_KEY = {2601, 2627}
_DOOMING = {235, 241, 245, 295, 8114, 8169}


def takes(error: SqlError, depth: int) -> bool:
    """For a TRY at that depth of calls. An error that it takes gets its number."""
    if isinstance(error, Refused) or error.origin is None:
        return False
    if error.number is None:
        text = error.origin.text
        error.number = next(
            (n for start, n in _NUMBERS.items() if re.match(start, text, re.S)), None
        )
        error.severity = 14 if error.number in _OF_A_KEY else error.severity
    # A name that does not bind ends its own batch, whatever TRY is there.
    return error.number is not None and not (
        error.number in _OF_COMPILING and error.origin.depth == depth
    )


def dooms(error: SqlError) -> bool:
    """Whether it leaves a transaction unable to commit, even with XACT_ABORT OFF."""
    return error.number in _DOOMING
