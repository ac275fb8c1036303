"""The nodes that T-SQL needs beside sqlglot's own."""

from typing import ClassVar

from sqlglot import exp

COMPOUND: dict[str, type[exp.Expr]] = {
    "+": exp.Add,
    "-": exp.Sub,
    "*": exp.Mul,
    "/": exp.Div,
    "%": exp.Mod,
    "&": exp.BitwiseAnd,
    "|": exp.BitwiseOr,
    "^": exp.BitwiseXor,
}
"""The operation in `+=` and the like."""


class Conversion(exp.Expression):
    """CAST or CONVERT. `to` is the type's name, and `sizes` what follows it in brackets."""

    arg_types: ClassVar = {"this": True, "to": True, "sizes": False, "style": False, "safe": False}


class JsonRows(exp.Expression, exp.Func):
    """OPENJSON. Each of `columns` is a name, a type's name and sizes, a path, and AS JSON."""

    arg_types: ClassVar = {"expressions": True, "columns": False}


class NestedChange(exp.Expression):
    """In FROM, the rows of a change's OUTPUT."""

    arg_types: ClassVar = {"alias": True}


class XmlText(exp.Expression):
    """FOR XML PATH(''), by which rows are joined into one text.

    With TYPE, it has the path and the type that `.value()` reads.
    """

    arg_types: ClassVar = {"path": False, "to": False}
