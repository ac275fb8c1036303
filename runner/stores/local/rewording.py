"""Another database's syntax tree in PostgreSQL's terms, or a refusal of what would differ."""

import re

from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from runner.stores.dbapi.families import Family
from runner.tsql.errors import Refused

# Those that mean the same everywhere, or whose differences sqlglot translates.
_FUNCTIONS = (
    *(exp.And, exp.Or, exp.Exists, exp.Case, exp.If, exp.Cast, exp.Coalesce, exp.Nullif),
    *(exp.Nvl2, exp.DecodeCase, exp.Count, exp.Sum, exp.Min, exp.Max, exp.Abs, exp.Round),
    *(exp.Floor, exp.Ceil, exp.Upper, exp.Lower, exp.Trim, exp.Concat, exp.Replace, exp.Length),
    *(exp.Substring, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Lag, exp.Lead, exp.Extract),
    *(exp.Year, exp.Month, exp.Day, exp.CurrentDate, exp.CurrentTimestamp, exp.DateStrToDate),
    *(exp.StrToDate, exp.StrToTime, exp.TimeToStr, exp.TimeStrToTime, exp.TsOrDsToDate),
    *(exp.TsOrDsToTimestamp, exp.DateAdd, exp.DateSub),
)
# They say how a table is stored or described, and not what it takes.
_STORAGE_ONLY = (
    *(exp.EngineProperty, exp.CharacterSetProperty, exp.SchemaCommentProperty),
    *(exp.DistKeyProperty, exp.DistStyleProperty, exp.SortKeyProperty, exp.IndexColumnConstraint),
    *(exp.CommentColumnConstraint, exp.CharacterSetColumnConstraint, exp.EncodeColumnConstraint),
)
_LACKING = (
    *(exp.Parameter, exp.SessionParameter, exp.Placeholder, exp.OnConflict, exp.Connect),
    *(exp.Pseudocolumn, exp.OnUpdateColumnConstraint),
)
_COLLATIONS = (exp.CollateProperty, exp.CollateColumnConstraint)
_RANGES = {
    **{f"U{name}": "{0} >= 0" for name in ("SMALLINT", "MEDIUMINT", "INT", "BIGINT")},
    "UTINYINT": "{0} BETWEEN 0 AND 255",
}
_IN_SECONDS = "date_trunc('second', CAST(current_timestamp AS TIMESTAMP))"


def reword(tree: exp.Expr, family: Family) -> exp.Expr:
    if family.folds_upper or family.name == "redshift":
        tree = normalize_identifiers(tree, dialect="oracle" if family.folds_upper else "redshift")
    if isinstance(tree, exp.Query) and family.name != "redshift":
        _name_results(tree, family)
    # From the leaves up, so that what replaces a node holds its children as they have become.
    for node in reversed(list(tree.walk())):
        _check(node, family)
        _adapt(node, family)
    return tree


def _name_results(query: exp.Query, family: Family) -> None:
    """A column with no name is called as it is written."""
    for item in list(query.selects):
        if not isinstance(item, exp.Alias | exp.Column | exp.Star):
            name = item.sql(family.sql_dialect, comments=False)
            name = name.upper() if family.folds_upper else name
            item.replace(exp.alias_(item.copy(), name, quoted=True))


def _check(node: exp.Expr, family: Family) -> None:
    def written() -> str:
        return node.sql(family.sql_dialect)[:60]

    if isinstance(node, exp.Div | exp.IntDiv | exp.Avg):
        raise Refused(written(), "Each database divides to a precision of its own.")
    if isinstance(node, exp.Func) and not isinstance(node, _FUNCTIONS) and not _is_now(node):
        raise Refused(f"the function {written().partition('(')[0]}")
    if isinstance(node, exp.Substring):
        start = node.args.get("start")
        if not (isinstance(start, exp.Literal) and start.name.isdigit() and int(start.name)):
            raise Refused(written(), "Its start must be a number from 1 up.")
    if isinstance(node, exp.Length) and node.args.get("binary"):
        raise Refused("LENGTH, which counts bytes", "Use CHAR_LENGTH.")
    is_insensitive = family.ignores_case and node.name.lower().endswith("_ci")
    is_row_number = isinstance(node, exp.Column) and node.name.upper() in ("ROWNUM", "ROWID")
    if (
        isinstance(node, _LACKING)
        or (isinstance(node, _COLLATIONS) and not is_insensitive)
        or (isinstance(node, exp.Column) and node.args.get("join_mark"))
        or (is_row_number and family.name == "oracle")
    ):
        raise Refused(written())
    if isinstance(node, exp.Insert) and (node.args.get("ignore") or node.args.get("overwrite")):
        raise Refused("INSERT with IGNORE or OVERWRITE")


def _is_now(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.upper() == "NOW" and not node.expressions


def _adapt(node: exp.Expr, family: Family) -> None:
    if isinstance(node, (*_STORAGE_ONLY, *_COLLATIONS)):
        (node.parent if isinstance(node.parent, exp.ColumnConstraint) else node).pop()
    elif isinstance(node, exp.Properties) and not node.expressions:
        node.pop()
    elif isinstance(node, exp.AutoIncrementColumnConstraint):
        node.replace(exp.GeneratedAsIdentityColumnConstraint(this=False))
    elif isinstance(node, exp.DataType):
        _retype(node, family)
    elif isinstance(node, exp.CurrentTimestamp) or _is_now(node):
        if node.args.get("sysdate") or (family.clock_in_seconds and not node.args.get("this")):
            node.replace(exp.var(_IN_SECONDS))
        elif _is_now(node):
            node.replace(exp.var(_IN_SECONDS if family.clock_in_seconds else "current_timestamp"))
    elif isinstance(node, exp.From) and node.this.name.upper() == "DUAL":
        if node.parent and not node.parent.args.get("joins"):
            node.pop()
    elif isinstance(node, exp.StrToDate) and family.name == "oracle":
        # Its DATE has a time of day.
        node.replace(exp.StrToTime(this=node.this, format=node.args.get("format")))
    elif isinstance(node, exp.Like) and family.ignores_case:
        node.replace(exp.ILike(**node.args))
    elif family.empty_is_null:
        _adapt_empty_text(node)


def _adapt_empty_text(node: exp.Expr) -> None:
    if isinstance(node, exp.Literal) and node.is_string and not node.name:
        # Taking something out of a text is the one use in which it is no null.
        if not isinstance(node.parent, exp.Replace):
            node.replace(exp.null())
    elif isinstance(node, exp.DPipe | exp.Concat | exp.Trim | exp.Substring | exp.Replace):
        value = node.copy()
        if isinstance(node, exp.DPipe | exp.Concat):
            value = exp.Concat(expressions=list(value.iter_expressions()), coalesce=True, safe=True)
        node.replace(exp.Nullif(this=value, expression=exp.Literal.string("")))


def _retype(kind: exp.DataType, family: Family) -> None:
    is_unknown = kind.this is exp.DType.USERDEFINED
    if not isinstance(kind.this, exp.DType):
        return
    name = str(kind.args["kind"] if is_unknown else kind.this.name).upper()
    # Such as VARCHAR2(30 CHAR), and TIMESTAMP(9), whose last three digits are then refused.
    sizes = [each.name for each in kind.expressions if each.name.isdigit()]
    if name.startswith(("TIME", "DATETIME")) and sizes and int(sizes[0]) > 6:
        sizes = ["6"]
    if name in _RANGES and isinstance(column := kind.parent, exp.ColumnDef):
        test = _RANGES[name].format(column.this.sql("duckdb", identify=True))
        column.append("constraints", exp.var(f"CHECK ({test})"))
    written = family.types.get(name) or ("" if is_unknown else f"{name}(n)")
    found = re.fullmatch(r"(.*)\(n=?(.*)\)", written)
    if found and found[1] == name and not found[2]:
        kind.set("expressions", [exp.DataTypeParam(this=exp.Literal.number(n)) for n in sizes])
    elif written:
        if found:
            stated = ",".join(sizes) or found[2]
            written = f"{found[1]}({stated})" if stated else found[1]
        is_literal = isinstance(kind.parent, exp.Cast) and kind.parent.this.is_string
        if is_literal and written.startswith("TIME"):
            written = written.partition("(")[0]
        kind.replace(exp.DataType.build(written, dialect="postgres"))
