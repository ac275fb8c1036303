"""The query box."""

from django.http import HttpRequest, HttpResponse

from factories.definitions.masking import strike
from factories.models import Factory
from runner.browsing.queries import only_reads, run_query
from runner.errors import Failure
from runner.stores.tables import TableStore
from studio.storage.visit import Visit


def query(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    visit = Visit(request, factory, name)
    sql = visit.shown["sql"] = request.POST.get("sql", "").replace("\r\n", "\n")
    with visit.showing_failure(), visit.looking() as store:
        if not isinstance(store, TableStore):
            raise Failure("NoTables", "This linked service is not a database, so it takes no SQL.")
        # The person's word holds only for the text that they were asked about.
        is_confirmed = request.POST.get("confirmed", "").replace("\r\n", "\n") == sql
        if sql.strip() and not (only_reads(sql) or is_confirmed):
            visit.shown["may_write"] = True
        elif sql.strip():
            # Only its first word is kept, as SQL may hold a password or someone's data.
            visit.audit("ran a query" if only_reads(sql) else "ran SQL", _first_word(sql))
            answer = visit.shown["answer"] = run_query(store, sql, visit.connector.cancel)
            answer.messages = [strike(each, visit.connector.secrets) for each in answer.messages]
    return visit.page("query")


def _first_word(sql: str) -> str:
    word = sql.split()[0]
    return f"{word.upper() if word.isalpha() and len(word) < 12 else ''}… ({len(sql):,} characters)"
