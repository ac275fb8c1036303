"""The checks object to each planted fault, and to nothing else."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from chaos.checks import Evidence, broken_promises
from chaos.faults import Blow
from chaos.plan import Fault, Kind
from chaos.state import Attempt, Span
from chaos.stores import OLD_ROWS, PARTS, ROWS, TABLE
from chaos.workloads import Order

THEN = Span(*(datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (1, 2)))
LATER = Span(*(datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (3, 4)))
GOOD = Attempt("k", "run/", "Succeeded", "", {"rowsCopied": len(ROWS)}, 0, THEN, "Succeeded", "run")
FAILED = replace(GOOD, status="Failed", error="2200: no room", run_status="Failed")
UNKNOWN = replace(FAILED, error="2200: ErrorCode=CommitOutcomeUnknown")
LOADED = {"postgres/k": {TABLE: ROWS}}
ONE_PART = {"disk/k": {"part0.csv": PARTS["part0.csv"]}}
CUT = Blow(Fault(Kind.CUT, "append"), THEN)
RESTART = Blow(Fault(Kind.RESTART, "append", target="store"), THEN)


def evidence(attempts=(GOOD,), contents=LOADED, workload="append", blows=(CUT,), **rest):
    return Evidence([Order("k", workload)], attempts, contents, blows, **rest)


def saying(words):
    return [replace(FAILED, error=f"2200: {words}")]


@pytest.mark.parametrize(
    "kept",
    [
        evidence(),
        evidence([FAILED, GOOD]),
        evidence([FAILED], {}),
        evidence([FAILED], {"postgres/k": {TABLE: OLD_ROWS}}, "replace"),
        evidence([UNKNOWN], blows=[RESTART]),
        evidence([replace(UNKNOWN, times_lost=1)], {}, "stand-in", blows=[]),
        evidence(saying("These files were already written: 'k/part0.csv'."), ONE_PART, "bytes"),
        evidence(contents={"disk/k": PARTS}, workload="move"),
        Evidence([Order("k", "append", is_certain=False)], [], {}),
    ],
)
def test_what_is_allowed_passes(kept):
    assert list(broken_promises(kept)) == []


@pytest.mark.parametrize(
    ("planted", "objection"),
    [
        (evidence(unended=["the run 7"]), "Never ended"),
        (evidence(unswept=["a.csv"]), "Never swept"),
        (evidence([], {}), "was missed"),
        (evidence([FAILED, replace(GOOD, activity="other/")]), "run 2 times"),
        (evidence([GOOD, replace(GOOD, key="x")]), "nothing asked for it"),
        (evidence([UNKNOWN, GOOD]), "tried again"),
        (evidence(contents={"postgres/k": {TABLE: ROWS * 2}}), "1800 rows (900 distinct)"),
        (evidence(contents={"postgres/k": {TABLE: ROWS[1:]}}), "899 rows"),
        (evidence(contents={}), "is as it was"),
        (evidence([UNKNOWN], {"postgres/k": {TABLE: ROWS[:9]}}, blows=[RESTART]), "9 rows"),
        (evidence([FAILED], {}, "replace"), "has nothing"),
        (evidence([FAILED]), "does not say that the table"),
        (evidence(saying("cannot write 'k/part0.csv'"), ONE_PART, "bytes"), "does not say"),
        (evidence([FAILED], {}, "move"), "is not in the sink"),
        (evidence(contents={"disk/k": PARTS, "source/k": PARTS}, workload="move"), "as it was"),
        (evidence([replace(GOOD, output={"rowsCopied": 0})]), "reports 0 rows"),
        (evidence(contents=LOADED | {"disk/.": {".staged": ()}}), "Left behind"),
        (evidence(contents={"disk/k": PARTS | {".staged": ()}}, workload="bytes"), "left behind"),
        (evidence([UNKNOWN]), "could be known"),
        (evidence([FAILED], {}, blows=[replace(CUT, span=LATER)]), "stores were sound"),
        (evidence([replace(FAILED, error="InternalError: x"), GOOD]), "taken for a bug"),
        (evidence([replace(GOOD, run_status="Failed")]), "none of its copies did"),
    ],
)
def test_a_planted_fault_is_found(planted, objection):
    found = list(broken_promises(planted))
    assert found
    assert all(objection in each for each in found), found
