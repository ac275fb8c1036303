"""SQL that a person types into the query box."""

from dataclasses import dataclass, field

from factories.definitions.errors import Place
from factories.definitions.node import Node
from runner.browsing.samples import Sample, first_rows, query_sample
from runner.cancel import CancelToken
from runner.copy.settings import Source
from runner.copy.source_sql import is_plain_read
from runner.rows.columns import Rows
from runner.stores.scripts import Listener
from runner.stores.tables import TableStore

MOST_RESULTS = 10
MOST_MESSAGES = 100


@dataclass
class Answer(Listener):
    wants_rows = True

    results: list[Sample] = field(default_factory=list)
    results_left_out: int = 0
    rows_changed: int | None = None
    messages: list[str] = field(default_factory=list)

    def result(self, rows: Rows) -> None:
        if len(self.results) < MOST_RESULTS:
            self.results.append(first_rows(rows))
        else:
            self.results_left_out += 1

    def changed(self, count: int) -> None:
        self.rows_changed = (self.rows_changed or 0) + count

    def message(self, text: str) -> None:
        self.messages = [*self.messages, text][-MOST_MESSAGES:]


def only_reads(sql: str) -> bool:
    return is_plain_read(Source(Node({"query": sql}, Place("The query"))))


def run_query(store: TableStore, sql: str, cancel: CancelToken) -> Answer:
    """A plain read is dropped after its first rows. Anything else runs to its end, and commits."""
    answer = Answer()
    if only_reads(sql):
        answer.results.append(query_sample(store.query(sql), runs_to_its_end=False))
        cancel.check()
    else:
        with store.script_session(cancel) as run:
            run("the query", sql, (), answer)
    return answer
