"""The allow-list's other half: a node that is known may still carry a part that is not."""

from sqlglot import ErrorLevel, exp

from runner.tsql.errors import Refused

_FEATURES = {
    "into": "SELECT INTO in this place",
    "for_": "FOR XML, except to join one column of text in a subquery",
    "laterals": "APPLY",
    "lateral": "APPLY",
    "pivots": "PIVOT and UNPIVOT",
    "sample": "TABLESAMPLE",
    "version": "FOR SYSTEM_TIME",
    "percent": "TOP with PERCENT",
    "with_ties": "TOP WITH TIES",
    "joins": "joins in brackets or nested joins",
    "attimezone": "AT TIME ZONE",
    "groupingsets": "GROUPING SETS",
    "nextvaluefor": "NEXT VALUE FOR",
}


def only(node: exp.Expr, *understood: str) -> None:
    """Refuse the node if it has any other part, which would otherwise be dropped in silence."""
    for part, value in node.args.items():
        if part not in understood and value not in (None, False, []):
            raise Refused(_FEATURES.get(part) or f"{part.strip('_').upper()} in {_excerpt(node)}")


def unknown(node: exp.Expr) -> Refused:
    return Refused(_FEATURES.get(node.key) or f"{node.key.upper()}, as in {_excerpt(node)}")


def _excerpt(node: exp.Expr) -> str:
    try:
        written = node.sql("tsql", unsupported_level=ErrorLevel.IGNORE, comments=False)
    except ValueError:
        return "this statement"
    return f"`{written[:80]}`"
