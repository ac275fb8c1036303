"""How far a few lines of T-SQL may grow, on their way to DuckDB and in it."""

from dataclasses import dataclass

from runner.tsql.errors import Refused

LONGEST_SQL = 5_000_000
"""Of a translation, beside the long texts and variables that stand in it."""
LONGEST_TEXT = 64_000_000
MOST_PARTS = 4_000
"""Queries in one statement. DuckDB takes memory in the square of a UNION's."""
MOST_INLINED = 500
"""Uses of views and of the database's own functions in one statement, at any depth."""
LONG_TEXT = f"a text of over {LONGEST_TEXT:,} characters"

_USES_OF_A_LONG_TEXT = 16


@dataclass
class Growth:
    """Of one statement. Views, functions and NULLIF write their parts out, and so can double."""

    parts: int = 0
    inlined: int = 0
    longest_given: int = 0

    def add_part(self) -> None:
        self.parts += 1
        if self.parts > MOST_PARTS:
            raise Refused(f"a statement of over {MOST_PARTS:,} queries")

    def add_inlined(self) -> None:
        self.inlined += 1
        if self.inlined > MOST_INLINED:
            raise Refused(f"a statement that uses views and functions over {MOST_INLINED} times")

    def check(self, sql: str, *, is_given: bool = False) -> None:
        if is_given:
            self.longest_given = max(self.longest_given, len(sql))
        elif len(sql) > LONGEST_SQL + _USES_OF_A_LONG_TEXT * self.longest_given:
            raise Refused(f"a statement that grows to over {LONGEST_SQL:,} characters")
