import re
from datetime import timedelta

import pytest

from runner.engine.leases import Lease
from runner.engine.runs import cancel_run
from runner.history import detail_of
from runner.history.log import Level, log_of
from runner.history.timeline import spans_of
from studio.monitoring.drawing.gantt import gantt_of
from tests.support.control import activity, branch, call, for_each
from tests.support.documents import after, copy, csv, fail, lake, pipeline, wait

STORES = lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv")


def chart(run):
    run.refresh_from_db()
    return gantt_of(spans_of(detail_of(run), with_run=True))


def rows(run):
    return [
        (
            "  " * bar.span.depth
            + (bar.line.attempt.name if bar.line else bar.span.subject.pipeline_name),
            bar.waited.total_seconds(),
            bar.worked.total_seconds(),
        )
        for bar in chart(run).bars
    ]


def story(run, **filters):
    run.refresh_from_db()
    return [
        f"{event.at:%M:%S} {event.attempt.name if event.attempt else '-'} {event.text}".strip()
        for event in log_of(run, **filters).events
    ]


def test_time_in_the_queue_is_apart_from_time_at_work_and_each_retry_has_a_bar(world):
    policy = {"retry": 1, "retryIntervalInSeconds": 30}
    run = world.start(*STORES, pipeline("P", copy("Copy", policy=policy)))
    world.now += timedelta(seconds=4)
    world.work()
    world.put("in/a.csv", "n\n1\n")
    assert rows(run) == [("P", 0, 4), ("  Copy", 4, 0), ("  Copy", 0, 0)]
    world.tick(seconds=30)
    world.settle(seconds=6)
    assert rows(run) == [("P", 0, 40), ("  Copy", 4, 0), ("  Copy", 6, 0)]
    retry = chart(run).bars[2]
    assert (retry.wait_x, retry.wait_width, retry.work_x + retry.work_width) == (85, 15, 100)
    assert [label for _, label in chart(run).ticks] == ["0", "10 s", "20 s", "30 s"]
    assert [re.sub(r"worker .*|(?<=retried\.).*", "", line) for line in story(run)] == [
        "00:00 - The run started.",
        "00:00 Copy Queued.",
        "00:04 Copy Claimed by the ",
        "00:04 Copy Failed, and is retried.",
        "00:34 Copy Queued as attempt 2.",
        "00:40 Copy Claimed by the ",
        "00:40 Copy Succeeded. Rows copied: 1.",
        "00:40 - The run succeeded.",
    ]


def test_inner_activities_and_child_runs_stand_under_what_holds_them(world):
    child = pipeline("Child", wait("Nap", 10), concurrency=1)
    run = world.start(child, pipeline("P", for_each("Loop", [1], call("Call", "Child"))))
    world.settle(seconds=10)
    assert [(name, worked) for name, _, worked in rows(run)] == [
        ("P", 10),
        ("  Loop", 10),
        ("    Call", 10),
        ("      Child", 10),
        ("        Nap", 10),
    ]


def test_what_was_cancelled_in_the_queue_never_counts_as_having_run(world):
    run = world.start(*STORES, pipeline("P", copy("Copy"), wait("Nap", 60)))
    world.now += timedelta(seconds=5)
    cancel_run(run.pk)
    assert sorted(rows(run)[1:]) == [("  Copy", 5, 0), ("  Nap", 0, 5)]


@pytest.mark.parametrize("seconds", [0, 0.003, 1.7, 59, 4000, 86_400 * 400])
def test_every_bar_and_tick_lies_on_the_axis(world, seconds):
    run = world.start(pipeline("P", wait("Quick"), wait("Slow", 604_800)))
    world.now += timedelta(seconds=seconds)
    drawn = chart(run)
    assert all(0 <= bar.work_x < bar.work_x + bar.work_width <= 100 for bar in drawn.bars)
    assert 1 <= len({label for _, label in drawn.ticks}) == len(drawn.ticks) <= 8


def test_the_log_names_a_lost_worker_and_when_it_was_lost(monitor, world):
    run = world.start(*STORES, pipeline("P", copy("Copy")))
    world.put("in/a.csv", "n\n1\n")
    world.tick(seconds=2)
    Lease.claim(run.attempts.get().pk, "doomed:1")
    world.settle(seconds=31)
    lost = "00:33 Copy The worker doomed:1 stopped answering, and its lease was taken back."
    assert story(run, text="DOOMED") == ["00:02 Copy Claimed by the worker doomed:1.", lost]
    assert story(run, least=Level.WARNING) == [lost]
    assert story(run, least=Level.ERROR) == []
    assert sum("Claimed" in line for line in story(run)) == 2
    assert "stopped answering" in monitor.words("run", run.pk, view="log", level="warning")
    assert "'loud' is not one of" in monitor.words("run", run.pk, view="log", level="loud")


def test_a_warning_is_found_by_its_level_and_by_its_words(world):
    reference = {"referenceName": "Gone", "type": "DatasetReference"}
    tidy = activity("Tidy", "Delete", dataset=reference)
    world.save(lake())
    world.put("in/other.csv", "")
    run = world.run(csv("Gone", "in/Zürich.csv"), pipeline("P", wait("Other"), tidy))
    [warning] = story(run, least=Level.WARNING)
    assert "nothing was deleted" in warning
    assert story(run, text="zürich") == [warning]


def test_events_of_one_moment_keep_their_order(world):
    run = world.run(pipeline("P", for_each("Loop", [1], wait("In")), wait("Next", **after("Loop"))))
    assert [line[6:] for line in story(run)][1:-1] == [
        "Loop Started.",
        "In Started.",
        "In Succeeded.",
        "Loop Succeeded.",
        "Next Started.",
        "Next Succeeded.",
    ]


def test_the_pages_of_a_long_log_hold_each_event_once(world):
    inner = branch("If", "@equals(item(), 140)", [fail("F")])
    run = world.run(pipeline("P", for_each("Loop", "@range(0, 250)", inner)))
    pages = [log_of(run)]
    while pages[-1].has_more:
        pages.append(log_of(run, after=pages[-1].last))
    assert sum(len(page.events) for page in pages) == 2 + 2 * run.attempts_begun
    errors = log_of(run, Level.ERROR)
    assert not errors.has_more
    assert [(e.attempt.name, e.iteration) for e in errors.events[:-1]] == [
        ("F", 0),
        ("If", 141),
        ("Loop", 0),
    ]
