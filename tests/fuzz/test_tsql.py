from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from runner.errors import Failure
from runner.tsql.errors import SqlError
from runner.tsql.grammar import parse
from tests.fuzz.mutating import corpus_texts, ending, examples, mutations
from tests.runner.tsql.table import CASES, answer


def cases():
    return [sql.replace(" GO ", "\nGO\n") for sql, _ in CASES]


def real():
    return corpus_texts("sqlReaderQuery", "preCopyScript", "query", "sqlWriterCleanupScript")


@examples(500)
@given(mutations(lambda: cases() + real()))
def test_any_text_is_read_or_gets_an_sql_error(text):
    with ending(), suppress(SqlError):
        assert isinstance(parse(text), list)


@examples(250)
@given(mutations(cases))
def test_any_script_runs_or_fails_and_the_database_lives(stand_in, text):
    # What it changes is rolled back. It has a timeout, because a loop may have lost its end.
    script = f"BEGIN TRANSACTION\nGO\n{text}\nGO\nSELECT 1"
    try:
        with ending(), stand_in.query(script, timeout=1) as rows:
            list(rows.batches)
    except Failure as failure:
        assert "INTERNAL" not in failure.message  # noqa: PT017
    assert answer(stand_in, "SELECT 1") == "1"


SUMS = st.recursive(
    st.integers(0, 9).map(str),
    lambda inner: (
        st.tuples(inner, st.sampled_from([" + ", " - ", " * ", " * - "]), inner).map("".join)
        | inner.map("({})".format)
    ),
    max_leaves=8,
)


@examples(40)
@given(SUMS, st.text("a'\"[]\\-/*;%\n\0é😀"))
def test_sums_agree_with_pythons_and_text_reads_back(stand_in, sums, text):
    literal = text.replace("'", "''")
    [batch] = stand_in.execute(f"SELECT {sums} AS n, N'{literal}' AS t").batches
    # In T-SQL a backslash at the end of a line joins it to the next.
    assert batch.to_pylist() == [{"n": eval(sums), "t": text.replace("\\\n", "")}]
