"""The transformations. Each makes a stream from its inputs."""

from collections.abc import Callable

from runner.dataflows.steps import groups, joins, nested, rows
from runner.dataflows.streams import Stream
from runner.dataflows.work import Work

MANY = 1000
TRANSFORMATIONS: dict[str, tuple[Callable[[Work], Stream], int, int]] = {
    # With the least and the most inputs that each takes.
    "select": (rows.select, 1, 1),
    "derive": (rows.derive, 1, 1),
    "filter": (rows.filter_, 1, 1),
    "sort": (rows.sort, 1, 1),
    "alterRow": (rows.alter_row, 1, 1),
    "keyGenerate": (rows.key_generate, 1, 1),
    "cast": (rows.cast, 1, 1),
    "join": (joins.join, 2, 2),
    "lookup": (joins.lookup, 2, 2),
    "exists": (joins.exists, 2, 2),
    "union": (joins.union, 2, MANY),
    "assert": (joins.assert_, 1, 2),
    "aggregate": (groups.aggregate, 1, 1),
    "window": (groups.window, 1, 1),
    "rank": (groups.rank, 1, 1),
    "pivot": (groups.pivot, 1, 1),
    "unpivot": (groups.unpivot, 1, 1),
    "foldDown": (nested.flatten, 1, 1),
    "parse": (nested.parse, 1, 1),
    "stringify": (nested.stringify, 1, 1),
}
