"""A source's own SQL, for Copy and Lookup alike."""

import re
from contextlib import AbstractContextManager
from datetime import timedelta

from runner.copy.settings import Source
from runner.copy.table_settings import unpartitioned
from runner.rows.columns import Rows
from runner.stores.tables import TableStore

_QUERY_TIMEOUT = timedelta(hours=2)

_STARTS_A_READ = re.compile(r"(?is)(?>[\s;(]|--[^\r\n]*+|/\*.*?\*/)*+(?:select|with)\b")
# T-SQL needs no semicolon between statements, so any of these may begin another.
_MAY_CHANGE = re.compile(
    r"(?i)(?<![a-z_])(?:into|insert|update|delete|merge|truncate|create|alter|drop|exec|execute"
    r"|next\s+value|grant|revoke|deny|dbcc|kill|backup|restore|enable|disable|send|receive|throw"
    r"|updatetext|writetext|reconfigure|shutdown)\b|;\s*\S"
)
_BEFORE_BRACKET = re.compile(r"((?<![\w.])[\w.]++|[^\w\s])\s*+(?=\()")
# Any other word before a bracket may be a function that writes, as PostgreSQL's can.
_HARMLESS = re.compile(
    r"(?i)[-(,=<>+*|]|select|from|where|and|or|not|in|exists|any|all|as|on|join|over|by|when|then"
    r"|else|union|top|values|with|using|having|between|like|distinct|apply|count|count_big|sum|min"
    r"|max|avg|(?:try_)?(?:cast|convert)|coalesce|isnull|nullif|iif|concat|lower|upper|[lr]?trim"
    r"|len|length|left|right|substring|replace|round|abs|format|get(?:utc)?date|now|dateadd"
    r"|sys(?:utc)?datetime|datediff|datepart|date_trunc|extract|year|month|day|to_char|row_number"
    r"|rank|string_agg|n?(?:var)?char|decimal|numeric|datetime2"
)


def set_isolation(source: Source, store: TableStore) -> None:
    if source.isolation != "Unspecified":
        store.set_isolation(source.isolation)


def run_sql(source: Source, store: TableStore) -> AbstractContextManager[Rows]:
    timeout = (source.query_timeout or _QUERY_TIMEOUT).total_seconds()
    if source.procedure:
        return store.query_procedure(source.procedure, source.parameters, timeout=timeout)
    query = source.query or ""
    if source.partition_option != "None":
        query = unpartitioned(query, Source.query.find(source.node))
    return store.query(query, timeout=timeout)


def describe_sql(source: Source) -> str:
    return f"the procedure '{source.procedure}'" if source.procedure else "the source's query"


def is_plain_read(source: Source) -> bool:
    """Whether the SQL is known to change nothing. Words in strings and comments count against."""
    sql = (source.query or "").lstrip(";")
    if not _STARTS_A_READ.match(sql) or _MAY_CHANGE.search(sql):
        return False
    return all(map(_HARMLESS.fullmatch, _BEFORE_BRACKET.findall(sql)))
