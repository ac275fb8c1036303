"""Reading CREATE, ALTER and DROP, with the storage clauses that SSMS and Synapse add."""

from runner.tsql.collation import DEFAULT_NAMES
from runner.tsql.errors import Refused
from runner.tsql.objects import name_parts
from runner.tsql.reader import Reader
from runner.tsql.schema import Identity, Kind, Rule
from runner.tsql.statements import (
    AddRules,
    AlterColumn,
    ColumnDefinition,
    CreateSchema,
    CreateTable,
    DropColumns,
    DropRule,
    DropSchema,
    DropTables,
    EnforceRules,
    Name,
    NoEffect,
    Reseed,
    RuleDefinition,
    Statement,
)
from runner.tsql.types import SqlType, declared, is_built_in

_RULE_WORDS = ("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "DEFAULT", "REFERENCES")
# Every other option of a table or index is about storage, locks or statistics.
_OPTIONS_THAT_MATTER = ("IGNORE_DUP_KEY", "SYSTEM_VERSIONING", "LEDGER", "DROP_EXISTING")
# A database project holds these. Whatever would read one is refused, so a fixture can pass them.
_UNUSED_OBJECTS = (
    "XML SCHEMA COLLECTION",
    "FULLTEXT",
    "PARTITION",
    "MASTER KEY",
    "DATABASE SCOPED CREDENTIAL",
    "EXTERNAL DATA SOURCE",
    "EXTERNAL FILE FORMAT",
)


def create(reader: Reader) -> Statement:
    reader.expect("CREATE")
    if reader.accept("TABLE"):
        return _table(reader)
    if reader.accept_one("USER", "ROLE", "LOGIN", "STATISTICS"):
        return without_effect(reader)
    if reader.in_fixture and any(reader.accept(*each.split()) for each in _UNUSED_OBJECTS):
        return without_effect(reader)
    if reader.in_fixture and reader.accept("EXTERNAL", "TABLE"):
        return _passed_table(reader, reader.dotted_name(), Refused("external tables"))
    if reader.accept("SCHEMA"):
        name = reader.name()
        if reader.accept("AUTHORIZATION"):
            reader.name()
        if not reader.at_end and reader.word() != ";":
            raise Refused("CREATE SCHEMA with more in its batch", "Put GO after it.")
        return CreateSchema(name)
    unique = reader.accept("UNIQUE")
    _layout(reader)
    if _xml_or_spatial_index(reader):
        return NoEffect()
    if not reader.accept("INDEX"):
        reader.accept("OR", "ALTER")
        raise Refused(f"CREATE {reader.word()}")
    name = reader.name()
    reader.expect("ON")
    table = reader.dotted_name()
    return AddRules(table, [_index(reader, name, unique)])


def _table(reader: Reader) -> CreateTable:
    name, start = reader.dotted_name(), reader.position
    if not (reader.in_fixture and reader.word() == "("):
        return table_body(reader, CreateTable(name))
    try:
        return table_body(reader, CreateTable(name))
    except Refused as refusal:
        reader.return_to(start)
        return _passed_table(reader, name, refusal)


def _passed_table(reader: Reader, name: Name, refusal: Refused) -> CreateTable:
    if reader.word() != "(":
        raise refusal
    reader.skip()
    _storage(reader, refusing=())
    return CreateTable(name, refusal=refusal)


def alter(reader: Reader) -> Statement:
    reader.expect("ALTER")
    if reader.accept("INDEX"):
        reader.skip()
        reader.expect("ON")
        reader.dotted_name()
        if not reader.accept_one("REBUILD", "REORGANIZE"):
            raise Refused(f"ALTER INDEX ... {reader.word()}")
        _storage(reader)
        return NoEffect()
    if reader.accept("ROLE"):
        reader.name()
        reader.accept_one("ADD", "DROP")
        return without_effect(reader)
    if reader.accept("AUTHORIZATION"):
        return permission(reader)
    if not reader.accept("TABLE"):
        raise Refused(f"ALTER {reader.word()}")
    table = reader.dotted_name()
    if reader.in_fixture and reader.accept("ENABLE", "CHANGE_TRACKING"):
        _storage(reader)
        return NoEffect()
    if reader.accept("WITH"):
        reader.accept_one("CHECK", "NOCHECK")
    if switch := reader.accept_one("CHECK", "NOCHECK"):
        reader.expect("CONSTRAINT")
        return EnforceRules(
            table, None if reader.accept("ALL") else reader.name(), switch == "CHECK"
        )
    if reader.accept("DROP", "CONSTRAINT"):
        if_exists = reader.accept("IF", "EXISTS")
        return DropRule(table, reader.name(), if_exists)
    if reader.accept("DROP", "COLUMN"):
        if_exists = reader.accept("IF", "EXISTS")
        return DropColumns(table, reader.listed(reader.name), if_exists)
    added = CreateTable(table)
    if reader.accept("ALTER", "COLUMN"):
        _column(reader, added)
        if added.rules or added.columns[0].identity:
            raise reader.syntax_error()
        return AlterColumn(table, added.columns[0])
    if not reader.accept("ADD"):
        raise Refused(f"ALTER TABLE ... {reader.word()} {reader.word(1)}".rstrip())
    while not (added.rules or added.columns) or reader.accept(","):
        if reader.word() in _RULE_WORDS:
            added.rules.append(_rule(reader, None))
        else:
            _column(reader, added)
    return AddRules(table, added.rules, added.columns)


def without_effect(reader: Reader) -> Statement:
    """Pass the rest of a statement about logins or statistics, of which the stand-in has none."""
    while not reader.at_next_statement:
        if reader.word() == "WITH" and reader.word(2) in ("AS", "("):
            break
        reader.skip()
    return NoEffect()


def dbcc(reader: Reader) -> Statement:
    reader.expect("DBCC")
    if not reader.accept("CHECKIDENT", "("):
        raise Refused(f"DBCC {reader.word()}")
    table = reader.dotted_name() if reader.at_name else name_parts(reader.simple_value().name)
    if not reader.accept(",", "RESEED", ",") or reader.word().startswith("@"):
        raise Refused("DBCC CHECKIDENT, except to RESEED with a number")
    value = reader.number()
    reader.expect(")")
    reader.accept("WITH", "NO_INFOMSGS")
    return Reseed(tuple(table), value)


def permission(reader: Reader) -> Statement:
    """GRANT, DENY, REVOKE or ALTER AUTHORIZATION. Whoever uses a stand-in owns it."""
    while not reader.accept_one("TO", "FROM"):
        reader.skip()
    if not reader.accept("SCHEMA", "OWNER"):
        reader.listed(reader.name)
    reader.accept("WITH", "GRANT", "OPTION")
    reader.accept("CASCADE")
    if reader.accept("AS"):
        reader.name()
    return NoEffect()


def drop(reader: Reader) -> Statement:
    reader.expect("DROP")
    kind = reader.accept_one("TABLE", "SCHEMA", "INDEX")
    if not kind:
        raise Refused(f"DROP {reader.word()}")
    if_exists = reader.accept("IF", "EXISTS")
    if kind == "SCHEMA":
        return DropSchema(reader.name(), if_exists)
    if kind == "INDEX":
        *table, index = reader.dotted_name()
        if not table:
            reader.expect("ON")
        return DropRule(tuple(table) or reader.dotted_name(), index, if_exists)
    return DropTables(reader.listed(reader.dotted_name), if_exists)


def table_body(reader: Reader, table: CreateTable) -> CreateTable:
    if reader.word() in ("AS", "WITH"):
        raise Refused("CREATE TABLE AS SELECT")
    reader.expect("(")
    while True:
        if reader.word() in _RULE_WORDS:
            table.rules.append(_rule(reader, None))
        elif reader.accept("INDEX"):
            name, unique = reader.name(), reader.accept("UNIQUE")
            _layout(reader)
            table.rules.append(_index(reader, name, unique))
        else:
            _column(reader, table)
        # SQL Server lets a comma follow the last column, and the last rule needs none before it.
        more = reader.accept(",") or reader.word() in _RULE_WORDS
        if reader.accept(")"):
            _storage(reader)
            return table
        if not more:
            raise reader.syntax_error()


def _column(reader: Reader, table: CreateTable) -> None:
    line, name = reader.line, reader.name()
    try:
        kind = reader.operand() if reader.accept("AS") else type_or_name(reader)
        column = ColumnDefinition(name, kind)
    except Refused as refusal:
        refusal.line = line
        raise
    table.columns.append(column)
    while True:
        if reader.accept("NULL"):
            column.nullable = True
        elif reader.accept("NOT", "NULL"):
            column.nullable = False
        elif reader.accept("IDENTITY"):
            numbers = reader.bracketed(reader.number) if reader.word() == "(" else [1, 1]
            if len(numbers) != 2 or not numbers[1]:
                raise reader.syntax_error()
            column.identity = Identity(*numbers)
        elif reader.accept("COLLATE"):
            if (collation := reader.name()).lower() not in DEFAULT_NAMES:
                raise Refused(f"the collation {collation}", line=line)
        elif reader.word() in _RULE_WORDS:
            table.rules.append(_rule(reader, name))
        elif reader.word() in ("GENERATED", "MASKED", "ENCRYPTED", "FILESTREAM"):
            raise Refused(f"{reader.word()} columns, such as {name}", line=line)
        elif not (
            reader.accept_one("ROWGUIDCOL", "SPARSE", "PERSISTED") or _not_for_replication(reader)
        ):
            return


def type_or_name(reader: Reader) -> SqlType | Name:
    """A built-in type, or the name of one of the database's own."""
    kind, sizes = reader.data_type()
    kind = kind[4:] if kind.lower().startswith("sys.") else kind
    return declared(kind, sizes) if sizes or is_built_in(kind) else tuple(kind.split("."))


def _rule(reader: Reader, column: str | None) -> RuleDefinition:
    name = reader.name() if reader.accept("CONSTRAINT") else ""
    if reader.accept("DEFAULT"):
        value = reader.operand()
        if column is None:
            reader.expect("FOR")
        rule = Rule(Kind.DEFAULT, name, [column or reader.name()])
        return RuleDefinition(rule, value, fills=reader.accept("WITH", "VALUES"))
    if reader.accept("CHECK"):
        _not_for_replication(reader)
        reader.expect("(")
        condition = reader.scalar()
        reader.expect(")")
        return RuleDefinition(Rule(Kind.CHECK, name), condition)
    primary = reader.accept("PRIMARY", "KEY")
    if primary or reader.accept("UNIQUE"):
        _layout(reader)
        rule = Rule(Kind.PRIMARY_KEY if primary else Kind.UNIQUE, name, _keys(reader, column))
        rule.enforced = not reader.accept("NOT", "ENFORCED")
        _storage(reader)
        return RuleDefinition(rule)
    if not reader.accept("FOREIGN", "KEY") and column is None:
        raise reader.syntax_error()
    rule = Rule(Kind.FOREIGN_KEY, name, _keys(reader, column))
    reader.expect("REFERENCES")
    target = reader.dotted_name()
    rule.target_columns = reader.bracketed(reader.name) if reader.word() == "(" else []
    while reader.accept("ON"):
        event = reader.accept_one("DELETE", "UPDATE")
        if (
            reader.accept("CASCADE")
            or reader.accept("SET", "NULL")
            or reader.accept("SET", "DEFAULT")
        ):
            rule.acts_on.append(event)
        else:
            reader.expect("NO", "ACTION")
    _not_for_replication(reader)
    return RuleDefinition(rule, references=target)


def _xml_or_spatial_index(reader: Reader) -> bool:
    """Pass one. It changes no answer, and no table with such a column can be used."""
    kinds = (("PRIMARY", "XML"), ("XML",), ("SPATIAL",))
    if not any(reader.accept(*kind, "INDEX") for kind in kinds):
        return False
    while reader.word() != "(":
        reader.skip()
    reader.skip()
    if reader.accept("USING", "XML", "INDEX"):
        reader.name()
        reader.expect("FOR")
        reader.skip()
    elif reader.accept("USING"):
        reader.skip()
    _storage(reader)
    return True


def _index(reader: Reader, name: str, unique: bool) -> RuleDefinition:
    columns = _keys(reader, None) if unique or reader.word() == "(" else []
    if reader.accept("INCLUDE"):
        reader.bracketed(reader.name)
    condition = reader.scalar() if reader.accept("WHERE") else None
    _storage(reader)
    return RuleDefinition(
        Rule(Kind.UNIQUE_INDEX if unique else Kind.INDEX, name, columns), condition
    )


def _keys(reader: Reader, column: str | None) -> list[str]:
    def ordered_name() -> str:
        name = reader.name()
        reader.accept_one("ASC", "DESC")
        return name

    return [column] if column and reader.word() != "(" else reader.bracketed(ordered_name)


def _layout(reader: Reader) -> None:
    reader.accept_one("CLUSTERED", "NONCLUSTERED")
    reader.accept("COLUMNSTORE")


def _not_for_replication(reader: Reader) -> bool:
    return reader.accept("NOT", "FOR", "REPLICATION")


def _storage(reader: Reader, refusing: tuple[str, ...] = _OPTIONS_THAT_MATTER) -> None:
    """Pass over where and how the data is kept."""
    while True:
        if reader.accept_one("ON", "TEXTIMAGE_ON"):
            reader.skip()
            if reader.word() == "(":
                reader.skip()
        elif reader.accept("WITH", "FILLFACTOR", "="):
            reader.number()
        elif reader.accept("WITH", "("):
            while not reader.accept(")"):
                if reader.word() in refusing and reader.word(2) != "OFF":
                    raise Refused(f"the option {reader.word()}", line=reader.line)
                reader.skip()
        else:
            return
