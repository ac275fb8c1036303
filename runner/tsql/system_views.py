"""INFORMATION_SCHEMA and the views of `sys`, written out from the catalog when a query names one.

A column or a value that the stand-in cannot tell is refused when a query reads it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from runner.tsql import objects
from runner.tsql.catalog import Catalog
from runner.tsql.duck import fail, text
from runner.tsql.errors import REFUSAL, Refused, SqlError
from runner.tsql.objects import number, schema_number
from runner.tsql.schema import KEYS, Kind, Module, ModuleKind, Rule, Table, table_key
from runner.tsql.scope import Relation, Source
from runner.tsql.types import BIT, DATETIME, EXACT, INT, TIMES, Family, SqlType, Value, declared

Row = tuple[object, ...]
_UNKNOWN = object()
_COLLATION = "SQL_Latin1_General_CP1_CI_AS"
_COLUMN_TYPES = {
    "": declared("sysname"),
    "i": declared("int"),
    "l": declared("bigint"),
    "s": declared("smallint"),
    "t": declared("tinyint"),
    "b": declared("bit"),
    "c": declared("char", [2]),
    "v": declared("varchar", [20]),
    "n": declared("nvarchar", [4000]),
}
# Each type's id, and its size in bytes if that is fixed.
_TYPE_FACTS = {
    "image": (34, 16),
    "text": (35, 16),
    "uniqueidentifier": (36, 16),
    "date": (40, 3),
    "time": (41, 3),
    "datetime2": (42, 6),
    "datetimeoffset": (43, 8),
    "tinyint": (48, 1),
    "smallint": (52, 2),
    "int": (56, 4),
    "smalldatetime": (58, 4),
    "real": (59, 4),
    "money": (60, 8),
    "datetime": (61, 8),
    "float": (62, 8),
    "ntext": (99, 16),
    "bit": (104, 1),
    "decimal": (106, 0),
    "numeric": (108, 0),
    "smallmoney": (122, 4),
    "bigint": (127, 8),
    "varbinary": (165, 0),
    "varchar": (167, 0),
    "binary": (173, 0),
    "char": (175, 0),
    "nvarchar": (231, 0),
    "nchar": (239, 0),
}
_LARGE = {"text": 2**31 - 1, "image": 2**31 - 1, "ntext": 2**30 - 1}
_FLOAT_BITS = {"float": 53, "real": 24}
_TIME_WIDTHS = {"date": 10, "time": 8, "smalldatetime": 16, "datetimeoffset": 26}
_CONSTRAINTS: dict[str, str] = {
    Kind.PRIMARY_KEY: "PRIMARY KEY",
    Kind.UNIQUE: "UNIQUE",
    Kind.FOREIGN_KEY: "FOREIGN KEY",
    Kind.CHECK: "CHECK",
}
_DESCRIPTIONS = {
    "U": "USER_TABLE",
    "V": "VIEW",
    "P": "SQL_STORED_PROCEDURE",
    "FN": "SQL_SCALAR_FUNCTION",
    "IF": "SQL_INLINE_TABLE_VALUED_FUNCTION",
    "TF": "SQL_TABLE_VALUED_FUNCTION",
    "PK": "PRIMARY_KEY_CONSTRAINT",
    "UQ": "UNIQUE_CONSTRAINT",
    "F": "FOREIGN_KEY_CONSTRAINT",
    "C": "CHECK_CONSTRAINT",
    "D": "DEFAULT_CONSTRAINT",
    "TR": "SQL_TRIGGER",
    "SN": "SYNONYM",
    "SO": "SEQUENCE_OBJECT",
}


@dataclass(frozen=True)
class Database:
    catalog: Catalog
    view: Callable[[Module], Relation]

    def modules(self, *kinds: ModuleKind) -> list[Module]:
        return [each for each in self.catalog.modules() if each.kind in kinds]

    def rules(self, *kinds: str) -> list[tuple[Table, Rule]]:
        return [(t, rule) for t in self.catalog.tables() for rule in t.rules if rule.kind in kinds]

    def view_columns(self) -> Iterator[tuple[Module, int, str, SqlType | None]]:
        """A view that cannot be translated has one column, of no type. So has an unusable table."""
        for table in self.modules(ModuleKind.UNUSABLE_TABLE):
            yield table, 0, "", None
        for view in self.modules(ModuleKind.VIEW):
            try:
                rows = self.view(view)
            except SqlError:
                yield view, 0, "", None
                continue
            for at, (name, kind) in enumerate(zip(rows.names, rows.types, strict=True), 1):
                yield view, at, name, kind


@dataclass(frozen=True)
class _Sql:
    text: str


def _tables(db: Database) -> Iterator[Row]:
    for table in db.catalog.tables():
        yield db.catalog.database, table.schema, table.name, "BASE TABLE"
    for unusable in db.modules(ModuleKind.UNUSABLE_TABLE):
        yield db.catalog.database, unusable.schema, unusable.name, "BASE TABLE"
    for view in db.modules(ModuleKind.VIEW):
        yield db.catalog.database, view.schema, view.name, "VIEW"


def _columns(db: Database) -> Iterator[Row]:
    for table in db.catalog.tables():
        defaults = {
            r.columns[0]: r.written or _UNKNOWN for r in table.rules if r.kind == Kind.DEFAULT
        }
        for at, each in enumerate(table.columns, 1):
            nullable = _UNKNOWN if each.computed else "YES" if each.nullable else "NO"
            own = (each.name, at, defaults.get(each.name), nullable, *_described(each.type))
            yield db.catalog.database, table.schema, table.name, *own
    for view, at, name, kind in db.view_columns():
        rest = (name, at, None, _UNKNOWN, *_described(kind)) if kind else (_UNKNOWN,) * 20
        yield db.catalog.database, view.schema, view.name, *rest


def _described(kind: SqlType) -> Row:
    length = octets = None
    if kind.family in (Family.TEXT, Family.BINARY):
        length = _LARGE.get(kind.name) or kind.length or -1
        octets = length * 2 if kind.is_unicode and length > 0 else length
    digits: Row = (None, None, None)
    if kind.family is Family.FLOAT:
        digits = (_FLOAT_BITS[kind.name], 2, None)
    elif kind.family in EXACT - {Family.BIT}:
        digits = (kind.precision, 10, kind.scale)
    is_text = kind.family is Family.TEXT
    return (
        *(_type_name(kind), length, octets, *digits, kind.scale if kind.family in TIMES else None),
        *(None, None, ("UNICODE" if kind.is_unicode else "iso_1") if is_text else None),
        *(None, None, _COLLATION if is_text else None, None, None, None),
    )


def _type_name(kind: SqlType) -> str:
    return "int" if kind.family is Family.NULL else kind.name


def _constraints(db: Database) -> Iterator[Row]:
    for table, rule in db.rules(*_CONSTRAINTS):
        home = (db.catalog.database, table.schema)
        yield *home, rule.name, *home, table.name, _CONSTRAINTS[rule.kind], "NO", "NO"


def _key_columns(db: Database) -> Iterator[Row]:
    for table, rule in db.rules(Kind.PRIMARY_KEY, Kind.UNIQUE, Kind.FOREIGN_KEY):
        home = (db.catalog.database, table.schema)
        for at, column in enumerate(rule.columns, 1):
            yield *home, rule.name, *home, table.name, column, at


def _routines(db: Database) -> Iterator[Row]:
    for each in db.catalog.modules():
        if each.kind.word in ("procedure", "function"):
            name = (db.catalog.database, each.schema, each.name)
            yield *name, *name, each.kind.word.upper()


def _schemas(db: Database) -> list[str]:
    return list(dict.fromkeys([*objects.BUILT_IN_SCHEMAS, *db.catalog.schemas()]))


def _objects(*types: str) -> Callable[[Database], Iterator[Row]]:
    def rows(db: Database) -> Iterator[Row]:
        for each in objects.entries(db.catalog):
            if each.type in (types or _DESCRIPTIONS):
                kind = (each.type.ljust(2), _DESCRIPTIONS[each.type])
                yield each.name, each.id, schema_number(each.schema), each.parent, *kind, False

    return rows


def _sys_columns(db: Database) -> Iterator[Row]:
    for table in db.catalog.tables():
        for at, each in enumerate(table.columns, 1):
            nullable = _UNKNOWN if each.computed else each.nullable
            marks = (nullable, bool(each.identity), bool(each.computed))
            yield number(table.key), each.name, at, *_sized(each.type), *marks
    for view, at, name, kind in db.view_columns():
        rest = (name, at, *_sized(kind), _UNKNOWN, _UNKNOWN, False) if kind else (_UNKNOWN,) * 10
        yield number(view.key), *rest


def _sized(kind: SqlType) -> Row:
    """Its ids, bytes, precision and scale."""
    own, size = _TYPE_FACTS[_type_name(kind)]
    precision = _FLOAT_BITS.get(kind.name, kind.precision)
    if kind.family is Family.DECIMAL:
        size = 5 + 4 * sum(precision > edge for edge in (9, 19, 28))
    elif kind.family in TIMES:
        precision = _TIME_WIDTHS.get(kind.name, 19) + kind.scale + bool(kind.scale)
        size += 0 if kind.is_old_datetime else (kind.scale > 2) + (kind.scale > 4)
    elif not size:
        size = kind.length * (1 + kind.is_unicode) if kind.length else -1
    return own, own, size, precision, kind.scale


def _types(db: Database) -> Iterator[Row]:
    for name, (own, _) in _TYPE_FACTS.items():
        yield name, own, own, schema_number("sys"), False, False
    yield "sysname", _TYPE_FACTS["nvarchar"][0], 256, schema_number("sys"), False, False
    for each in db.modules(ModuleKind.TABLE_TYPE):
        yield each.name, 243, number(each.key), schema_number(each.schema), True, True
    for each in db.modules(ModuleKind.ALIAS_TYPE):
        yield each.name, _UNKNOWN, number(each.key), schema_number(each.schema), True, False


def _foreign_keys(db: Database) -> Iterator[Row]:
    for table, rule in db.rules(Kind.FOREIGN_KEY):
        own = (rule.name, number(table_key(table.schema, rule.name)), schema_number(table.schema))
        yield *own, number(table.key), number(rule.target), not rule.enforced


def _foreign_key_columns(db: Database) -> Iterator[Row]:
    def place(table: Table, column: str) -> Row:
        return number(table.key), table.columns.index(table.column(column)) + 1

    for table, rule in db.rules(Kind.FOREIGN_KEY):
        parent, own = db.catalog.by_key(rule.target), number(table_key(table.schema, rule.name))
        for at, (ours, theirs) in enumerate(zip(rule.columns, rule.target_columns, strict=True), 1):
            yield own, at, *place(table, ours), *place(parent or table, theirs)


def _indexes(db: Database) -> Iterator[Row]:
    for table, rule in db.rules(*KEYS, Kind.INDEX):
        marks = (rule.kind in KEYS, rule.kind == Kind.PRIMARY_KEY, rule.kind == Kind.UNIQUE)
        yield number(table.key), rule.name, *marks


def _partitions(db: Database) -> Iterator[Row]:
    """One for each table, as the index that a primary key would cluster, or else as a heap."""
    for table in db.catalog.tables():
        keyed = any(rule.kind == Kind.PRIMARY_KEY for rule in table.rules)
        yield number(table.key), int(keyed), 1, _Sql(f"(SELECT count(*) FROM {table.sql})")


@dataclass(frozen=True)
class _View:
    columns: str
    """Each name may end in a colon and a key of `_COLUMN_TYPES`."""
    rows: Callable[[Database], Iterator[Row]]
    is_partial: bool = True


_TABLE = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME"
_CONSTRAINT = f"CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME {_TABLE}"
_OBJECT = "name object_id:i schema_id:i parent_object_id:i type:c type_desc is_ms_shipped:b"
_VIEWS = {
    "information_schema.tables": _View(f"{_TABLE} TABLE_TYPE:v", _tables, is_partial=False),
    "information_schema.columns": _View(
        f"{_TABLE} COLUMN_NAME ORDINAL_POSITION:i COLUMN_DEFAULT:n IS_NULLABLE:v DATA_TYPE "
        "CHARACTER_MAXIMUM_LENGTH:i CHARACTER_OCTET_LENGTH:i NUMERIC_PRECISION:t "
        "NUMERIC_PRECISION_RADIX:s NUMERIC_SCALE:i DATETIME_PRECISION:s CHARACTER_SET_CATALOG "
        "CHARACTER_SET_SCHEMA CHARACTER_SET_NAME COLLATION_CATALOG COLLATION_SCHEMA "
        "COLLATION_NAME DOMAIN_CATALOG DOMAIN_SCHEMA DOMAIN_NAME",
        _columns,
        is_partial=False,
    ),
    "information_schema.table_constraints": _View(
        f"{_CONSTRAINT} CONSTRAINT_TYPE:v IS_DEFERRABLE:v INITIALLY_DEFERRED:v",
        _constraints,
        is_partial=False,
    ),
    "information_schema.key_column_usage": _View(
        f"{_CONSTRAINT} COLUMN_NAME ORDINAL_POSITION:i", _key_columns, is_partial=False
    ),
    "information_schema.views": _View(
        _TABLE, lambda db: (row[:3] for row in _tables(db) if row[3] == "VIEW")
    ),
    "information_schema.routines": _View(
        "SPECIFIC_CATALOG SPECIFIC_SCHEMA SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA "
        "ROUTINE_NAME ROUTINE_TYPE",
        _routines,
    ),
    "information_schema.schemata": _View(
        "CATALOG_NAME SCHEMA_NAME", lambda db: ((db.catalog.database, s) for s in _schemas(db))
    ),
    "sys.schemas": _View(
        "name schema_id:i", lambda db: ((each, schema_number(each)) for each in _schemas(db))
    ),
    "sys.objects": _View(_OBJECT, _objects()),
    "sys.tables": _View(_OBJECT, _objects("U")),
    "sys.views": _View(_OBJECT, _objects("V")),
    "sys.procedures": _View(_OBJECT, _objects("P")),
    "sys.columns": _View(
        "object_id:i name column_id:i system_type_id:t user_type_id:i max_length:s precision:t "
        "scale:t is_nullable:b is_identity:b is_computed:b",
        _sys_columns,
    ),
    "sys.types": _View(
        "name system_type_id:t user_type_id:i schema_id:i is_user_defined:b is_table_type:b", _types
    ),
    "sys.foreign_keys": _View(
        "name object_id:i schema_id:i parent_object_id:i referenced_object_id:i is_disabled:b",
        _foreign_keys,
    ),
    "sys.foreign_key_columns": _View(
        "constraint_object_id:i constraint_column_id:i parent_object_id:i parent_column_id:i "
        "referenced_object_id:i referenced_column_id:i",
        _foreign_key_columns,
    ),
    "sys.indexes": _View(
        "object_id:i name is_unique:b is_primary_key:b is_unique_constraint:b", _indexes
    ),
    "sys.partitions": _View("object_id:i index_id:i partition_number:i rows:l", _partitions),
}


def is_system(name: Sequence[str]) -> bool:
    return len(name) > 1 and name[-2].lower() in ("sys", "information_schema")


def source(db: Database, name: Sequence[str], alias: str, exposed: str) -> tuple[str, Source]:
    """SQL for FROM, and what a query sees of it."""
    db.catalog.split([*name[:-2], "", name[-1]])
    written = ".".join(name[-2:])
    if (view := _VIEWS.get(written.lower())) is None:
        raise Refused(f"the system view {written}")
    heads = [each.partition(":") for each in view.columns.split()]
    rows, columns = list(view.rows(db)), []
    for at, (column, _, code) in enumerate(heads):
        kind = _COLUMN_TYPES[code]
        sql = f"CAST({alias}.c{at} AS {kind.storage})"
        if any(row[at] is _UNKNOWN for row in rows):
            refusal = fail(
                f"{REFUSAL}{column} of {written} for a view, a computed column or a default that "
                "it cannot describe. Leave out that column or those rows."
            )
            sql = f"CASE WHEN contains({alias}.unknown, ' {at} ') THEN {refusal} ELSE {sql} END"
        columns.append((column, Value(sql, kind)))
    values = ", ".join(map(_tuple, rows or [(None,) * len(heads)]))
    names = ", ".join(f"c{at}" for at in range(len(heads)))
    sql = f"(FROM (VALUES {values}) AS v({names}, unknown) WHERE {bool(rows)}) AS {alias}"
    schema = None if exposed else name[-2]
    everything = _whole_object(columns) if written.lower() == "sys.objects" else None
    return sql, Source(
        exposed or name[-1], columns, schema, is_partial=view.is_partial, everything=everything
    )


def _whole_object(known: list[tuple[str, Value]]) -> list[tuple[str, Value]]:
    """The stand-in keeps no dates of its objects, so only `*` shows those, and as null."""
    name, object_id, *middle, is_shipped = known
    no_date, no = Value("CAST(NULL AS BIGINT)", DATETIME), Value("false", BIT)
    return [
        *(name, object_id, ("principal_id", Value("CAST(NULL AS INTEGER)", INT)), *middle),
        *(("create_date", no_date), ("modify_date", no_date), is_shipped),
        *(("is_published", no), ("is_schema_published", no)),
    ]


def _tuple(row: Row) -> str:
    def cell(value: object) -> str:
        if isinstance(value, _Sql):
            return value.text
        if value is None or value is _UNKNOWN:
            return "NULL"
        return text(value) if isinstance(value, str) else str(value)

    unknown = "".join(f" {at} " for at, value in enumerate(row) if value is _UNKNOWN)
    return f"({', '.join(map(cell, row))}, '{unknown}')"
