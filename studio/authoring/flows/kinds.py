"""Each kind of step: how it looks, what a new one says, and what its form has."""

from dataclasses import dataclass
from typing import Literal

from runner.dataflows.syntax import Step
from studio.authoring.flows.script import UNREADABLE


@dataclass(frozen=True)
class Rows:
    """Some of a statement's arguments, each as a row."""

    label: str
    shape: Literal["pair", "typed", "call", "key", "single", "branch"]
    """`a = b`, `a as type`, `f(a)`, `a == b` among `&&`, one expression, or a split's condition."""
    heads: tuple[str, str] = ("Column", "Expression")
    new: str = ""
    """`NAME` stands for a free name, and `COLUMN` for a column of the input."""
    clause: str = ""
    """They are inside this, such as `groupBy`."""
    calls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    reading: Literal["flag", "text", "words", "word", "lines", "source"] = "flag"
    """`words` is a list of texts, and `word` a list of one. `lines` is a long text."""
    default: bool = False
    choices: tuple[str, ...] = ()
    is_rare: bool = False


@dataclass(frozen=True)
class Argument:
    """Of a clause, such as the `orders` of `unroll(orders)`. All but the first may be left out."""

    label: str
    clause: str
    index: int = 0
    help: str = ""


@dataclass(frozen=True)
class StepKind:
    label: str
    icon: str
    new: str = ""
    """A new one's arguments. With none, it is not in the palette."""
    form: tuple[Rows | Option | Argument, ...] = ()
    inputs: int = 1


_DRIFT = (
    Option("allowSchemaDrift", "Allow schema drift", default=True),
    Option("validateSchema", "Validate schema"),
)
_OPEN = "allowSchemaDrift: true, validateSchema: false"
_KEYS = Rows("Keys", "key", ("Left", "Right"), "LEFT == RIGHT")
_ORDER = Rows("Order", "call", ("Direction", "Column"), "asc(COLUMN, true)", calls=("asc", "desc"))
_RULES = ("insertIf", "updateIf", "upsertIf", "deleteIf")
_TYPED = Rows("Columns", "typed", ("Column", "Type"), "NAME as string", "output")
_MAPPED = Rows("Columns", "pair", ("Name", "From"), "COLUMN", "mapColumn")
_IGNORES_CASE = Option("caseInsensitive", "Ignore case")
_GROUPS = Rows("Group by", "pair", new="COLUMN", clause="groupBy")
_TOTALS = Rows("Aggregates", "pair", new="NAME = count()")
_TEXT_FORMAT = (
    Option("format", "Format", "text", choices=("json", "delimited")),
    Option("columnDelimiter", "Delimiter", "text", is_rare=True),
)
_PARSED = "NAME = COLUMN ? (id as string)"
BRANCHES = Rows("Branches", "branch", ("Branch", "Condition"))

KINDS = {
    "source": StepKind(
        "Source",
        "database",
        _OPEN,
        (
            _TYPED,
            *_DRIFT,
            Option("inferDriftedColumnTypes", "Infer drifted columns' types", is_rare=True),
            Option("query", "Query", "lines", is_rare=True),
            Option("wildcardPaths", "Wildcard paths", "words", is_rare=True),
            Option("rowUrlColumn", "Column for the file's name", "text", is_rare=True),
            Option("ignoreNoFilesFound", "Allow no files", is_rare=True),
        ),
        inputs=0,
    ),
    "sink": StepKind(
        "Sink",
        "download",
        _OPEN,
        (
            _MAPPED,
            *_DRIFT,
            Option("partitionFileNames", "Write one file, named", "word", is_rare=True),
            Option("truncate", "Empty it first", is_rare=True),
            Option("insertable", "Allow insert", default=True, is_rare=True),
            Option("updateable", "Allow update", is_rare=True),
            Option("upsertable", "Allow upsert", is_rare=True),
            Option("deletable", "Allow delete", is_rare=True),
            Option("keys", "Key columns", "words", is_rare=True),
            Option("skipDuplicateMapOutputs", "Keep the first column of a name", is_rare=True),
            Option("saveOrder", "Save order", "source", is_rare=True),
        ),
    ),
    "derive": StepKind(
        "Derived column", "math-function", "NAME = ''", (Rows("Columns", "pair", new="NAME = ''"),)
    ),
    "select": StepKind("Select", "list-check", "mapColumn(EVERY)", (_MAPPED,)),
    "filter": StepKind("Filter", "filter", "true()", (Rows("Condition", "single"),)),
    "aggregate": StepKind("Aggregate", "chart-bar", _TOTALS.new, (_GROUPS, _TOTALS)),
    "join": StepKind(
        "Join",
        "git-branch",
        "LEFT == RIGHT, joinType: 'inner'",
        (
            Option(
                "joinType",
                "Join type",
                "text",
                choices=("inner", "left", "right", "outer", "cross"),
            ),
            _KEYS,
        ),
        inputs=2,
    ),
    "lookup": StepKind(
        "Lookup",
        "search",
        "LEFT == RIGHT, multiple: false, pickup: 'any'",
        (
            _KEYS,
            Option("multiple", "Keep every match", default=True),
            Option("pickup", "Or else keep", "text", choices=("any", "first", "last")),
            _ORDER,
        ),
        inputs=2,
    ),
    "exists": StepKind(
        "Exists",
        "circle-check",
        "LEFT == RIGHT, negate: false",
        (_KEYS, Option("negate", "Keep rows with no match")),
        inputs=2,
    ),
    "union": StepKind(
        "Union",
        "playlist-add",
        "byName: true",
        (Option("byName", "Match columns by name", default=True),),
        inputs=2,
    ),
    "split": StepKind(
        "Conditional split",
        "arrows-split",
        "true(), disjoint: false",
        (BRANCHES, Option("disjoint", "A row goes to every branch that it matches")),
    ),
    "sort": StepKind("Sort", "chevron-down", _ORDER.new, (_ORDER, _IGNORES_CASE)),
    "alterRow": StepKind(
        "Alter row",
        "pencil",
        "insertIf(true())",
        (Rows("Rules", "call", ("Rule", "Condition"), "updateIf(false())", calls=_RULES),),
    ),
    "keyGenerate": StepKind(
        "Surrogate key",
        "key",
        "output(NAME as long), startAt: 1L",
        (_TYPED, Option("startAt", "Start at", "source"), Option("stepValue", "Step", "source")),
    ),
    "cast": StepKind(
        "Cast",
        "variable",
        "output(COLUMN as string), errors: true",
        (Rows("Columns", "typed", _TYPED.heads, "COLUMN as string", "output"),),
    ),
    "rank": StepKind(
        "Rank",
        "activity",
        "asc(COLUMN, true), output(NAME as long)",
        (_ORDER, _TYPED, Option("dense", "Leave no gaps"), _IGNORES_CASE),
    ),
    "window": StepKind(
        "Window",
        "layout-sidebar",
        "asc(COLUMN, true), NAME = rowNumber()",
        (
            Rows("Over", "pair", new="COLUMN", clause="over"),
            _ORDER,
            Rows("Columns", "pair", new="NAME = rowNumber()"),
        ),
    ),
    "pivot": StepKind(
        "Pivot",
        "table",
        "pivotBy(COLUMN), NAME = count(), columnNaming: '$N$V', lateral: true",
        (
            _GROUPS,
            Argument("Pivot key", "pivotBy"),
            Argument("Its values", "pivotBy", 1, "As ['a', 'b']. With none, the data gives them."),
            _TOTALS,
            Option("columnNaming", "Column names ($N is the aggregate, $V the value)", "text"),
        ),
    ),
    "unpivot": StepKind(
        "Unpivot",
        "table",
        "output(name as string, value as string), ungroupBy(COLUMN)",
        (
            Rows("Columns that stay", "pair", new="COLUMN", clause="ungroupBy"),
            Rows("Name and value", "typed", _TYPED.heads, _TYPED.new, "output"),
            Option("ignoreNullPivots", "Drop rows with no value"),
        ),
    ),
    "foldDown": StepKind(
        "Flatten",
        "sitemap",
        "unroll(ARRAY), mapColumn(EVERY)",
        (
            Argument("Unroll by", "unroll", 0, "An array. Below, its name stands for one item."),
            Argument("Unroll root", "unroll", 1, "A row with nothing in this array is dropped."),
            _MAPPED,
        ),
    ),
    "parse": StepKind(
        "Parse",
        "braces",
        f"{_PARSED}, format: 'json'",
        (Rows("Columns", "pair", new=_PARSED), *_TEXT_FORMAT),
    ),
    "stringify": StepKind(
        "Stringify",
        "code",
        "NAME = COLUMN ? string, format: 'json'",
        (Rows("Columns", "pair", new="NAME = COLUMN ? string"), *_TEXT_FORMAT),
    ),
    "assert": StepKind("Assert", "flask", "expectTrue(true(), false, 'check1'), abort: true"),
    "compose": StepKind("Flowlet", "puzzle"),
    "input": StepKind("Input", "upload"),
    "output": StepKind("Output", "download"),
    UNREADABLE: StepKind("Cannot be read", "alert-triangle"),
}


def kind_of(step: Step) -> StepKind:
    return KINDS.get(step.operation) or StepKind(step.operation, "puzzle")
