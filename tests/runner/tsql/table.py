"""The table of statements and answers in `answers/`.

A line is `SQL => answer`. In an answer, ` | ` parts columns and `; ` parts rows. In the SQL,
` GO ` parts batches, and the last one gives the answer. The answers are model-labelled: no SQL
Server has confirmed them.
"""

from pathlib import Path

from runner.errors import Failure
from tests.runner.stores.support import texts

FOLDER = Path(__file__).with_name("answers")
SETUP = (FOLDER / "setup.sql").read_text(encoding="utf-8")
CASES = [
    tuple(line.split(" => "))
    for path in sorted(FOLDER.glob("*.txt"))
    for line in path.read_text(encoding="utf-8").splitlines()
    if line and not line.startswith("#")
]


def answer(store, sql):
    try:
        *_, result = [store.execute(batch) for batch in sql.split(" GO ")]
        rows = texts(result) if result else []
    except Failure as failure:
        # A server that is down agrees with nothing.
        if failure.code == "SqlFailedToConnect":
            raise
        return f"error: {failure.message}"
    finally:
        if " PROC" in sql:
            store.execute("; ".join(f"DROP PROCEDURE IF EXISTS {p}" for p in ("p", "p2", "w")))
        for kind, name in (("VIEW", "v"), ("FUNCTION", "f"), ("TYPE", "list")):
            if f"CREATE {kind}" in sql:
                store.execute(f"DROP {kind} IF EXISTS {name}")
        if "CREATE TABLE" in sql or "INTO w" in sql:
            store.execute("DROP TABLE IF EXISTS w2; DROP TABLE IF EXISTS w")
    cells = (("NULL" if value is None else value for value in row) for row in rows)
    return "; ".join(map(" | ".join, cells)) if rows else "no rows"
