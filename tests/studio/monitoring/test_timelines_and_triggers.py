from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from factories.calendars.windows import Window
from runner.models import EventKey, SliceRun
from runner.scheduling.ledger import Mark
from runner.scheduling.triggers.control import started_keys
from runner.scheduling.triggers.events import factory_of_key
from studio.access.links import owner_sign_in_path
from studio.access.models import AuditEntry
from tests.support.documents import lake, pipeline, slice_copy, sliced
from tests.support.triggers import (
    blob_trigger,
    custom_trigger,
    depends_on,
    failing_on,
    publish_and_start,
    schedule_trigger,
    taking_a_value,
    trigger_runs,
    tumbling_trigger,
    values,
)

FACTORY = "/factories/test-factory/"
MONITOR = FACTORY + "monitor/"
MARKUP = "<img src=x onerror=alert(1)>"


def at(hour):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=hour)


@pytest.fixture
def owner(client, world):
    client.get(owner_sign_in_path())
    return client


def save_slices(world, hours=4):
    chain = [slice_copy("A", writes="Mid"), slice_copy("B", reads="Mid")]
    datasets = [
        sliced("In", "in/{Hour}", external=True),
        sliced("Mid", "m/{Hour}"),
        sliced("Out", "o/{Hour}"),
    ]
    period = {"start": at(0).isoformat(), "end": at(hours).isoformat()}
    world.save(lake(), *datasets, pipeline("P", *chain, **period), adf_version=1)
    for hour in range(4):
        world.put(f"in/01-{hour:02}", "1\n")


def test_publishing_can_mark_part_of_a_backlog_done(world, owner):
    save_slices(world)
    world.save(*world.draft().definitions(), owner=f"user/{User.objects.get().pk}")
    assert 'name="done-until/Mid"' in owner.post(FACTORY + "author/review/").text
    refused = owner.post(FACTORY + "author/publish/", {"done-until/Mid": "soon"})
    assert (refused.status_code, world.draft().factory.published) == (422, None)
    times = {"done-until/Mid": "2024-01-01T03:00", "done-until/Out": "2024-01-01T03:00"}
    owner.post(FACTORY + "author/publish/", times)
    world.settle()
    assert [row.start.hour for row in SliceRun.objects.all()] == [3, 3]
    assert world.states("Out") == ["Ready"] * 4


def test_a_new_period_shows_its_backlog_before_it_is_published(world, owner):
    save_slices(world, 2)
    world.publish()
    world.settle()
    address, form = (
        MONITOR + "pipelines/P/period/",
        {"start": "2024-01-01T00:00", "end": "2024-01-01T04:00"},
    )
    assert "<strong>2 slices</strong> of Mid are due" in owner.post(address, form).text
    assert len(world.states("Out")) == 2
    assert owner.post(address, form | {"end": "2020-01-01T00:00"}).status_code == 422
    owner.post(address, form | {"apply": ""})
    world.settle()
    assert world.states("Out") == ["Ready"] * 4


def test_a_range_is_counted_with_its_upstream_and_then_rerun(world, owner):
    save_slices(world)
    world.publish()
    world.settle()
    form = {"from": "2024-01-01T01:00", "to": "2024-01-01T03:00", "action": "rerun", "upstream": ""}
    page = owner.get(MONITOR + "ranges/Out/", form).text
    assert ("Rerun 2 slices?" in page, "Upstream, 2 slices of <strong>Mid" in page) == (True, True)
    assert world.states("Mid") == ["Ready"] * 4
    assert "Backfill: 0 of 2 done" in owner.post(MONITOR + "ranges/Out/", form, follow=True).text
    world.settle()
    assert SliceRun.objects.filter(number=2).count() == 4
    assert "2 slices of Out" in AuditEntry.objects.get(action="reran").subject


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("slices/Out/?zoom=2024-13", "month must be in 1..12"),
        ("slices/Out/?zoom=9999", "edge of the calendar"),
        ("slices/Out/?zoom=0001-01-01", "No slice starts in this time"),
        ("slices/Out/?before=then", "is not a time"),
        ("slices/Out/9999-12-31T23:59:59Z/", "outside the active period"),
        ("ranges/Out/?from=2024-01-02&to=2024-01-01&action=skip", "ends before it starts"),
        ("ranges/Out/?from=0001-01-01&to=9999-12-31&action=skip", "Skip 4 slices?"),
        ("ranges/Out/?from=2020-01-01&to=2020-01-02&action=skip", "Nothing to skip"),
    ],
)
def test_an_odd_address_gets_a_message(world, owner, path, words):
    save_slices(world)
    world.publish()
    assert words in owner.get(MONITOR + path, follow=True).text


def queries_for(client, path):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(MONITOR + path).status_code == 200
    return len(queries)


def test_the_queries_for_slices_do_not_grow_with_them(world, owner):
    save_slices(world, 2000)
    world.publish()
    world.now = at(6)
    world.settle()
    paths = ["slices/", "slices/Out/", "slices/Out/?state=Waiting", "slices/Mid/?state=Failed"]
    world.slices("Mid").put(Mark.FAILED, [Window(at(0), at(1))])
    few = [queries_for(owner, path) for path in paths]
    world.slices("Mid").put(Mark.FAILED, [Window(at(h), at(h + 1)) for h in range(10, 2000, 3)])
    world.now = at(2000)
    assert all(queries_for(owner, path) <= before for path, before in zip(paths, few, strict=True))


def test_starting_in_bulk_shows_the_backlog_first_and_reports_each_refusal(world, owner):
    triggers = [
        tumbling_trigger("W"),
        schedule_trigger("S", "Day"),
        schedule_trigger("Idle", "Day", starts=()),
    ]
    world.publish(taking_a_value(), *triggers, adf_version=2)
    page = owner.post(MONITOR + "switch-triggers/", {"all": ""}).text
    assert ("<strong>24 windows</strong>" in page, started_keys(world.factory, "local")) == (
        True,
        set(),
    )
    form = {"trigger": ["W", "S", "Idle"], "confirmed": "", "done-until/W": "2024-01-01T22:00"}
    page = owner.post(MONITOR + "switch-triggers/", form, follow=True).text
    assert ("Started 2 triggers" in page, "It names no pipeline" in page) == (True, True)
    world.settle()
    assert [value[8:13] for value in values()] == ["01T22", "01T23", "02T00"]
    owner.post(MONITOR + "switch-triggers/", {"all": "w", "stop": ""})
    assert started_keys(world.factory, "local") == {"trigger/s"}


@pytest.mark.parametrize(
    ("trigger", "words"),
    [
        (schedule_trigger("T", "Day", timeZone="Tokyo Standard Time"), "Every day at 09:00 (Tokyo"),
        (schedule_trigger("T", "Minute", interval=15), "Every 15 minutes (UTC)"),
        (schedule_trigger("T", "Day", schedule={"minutes": [5]}), "at minute 5 of each hour"),
        (schedule_trigger("T", "Week"), "Every week on Monday at 00:00"),
        (
            schedule_trigger("T", "Month", schedule={"monthDays": [22, -1]}),
            "the 22nd, the last day",
        ),
        (blob_trigger("T", "/in/", blobPathEndsWith=".csv"), "When /in/*.csv is written in lake"),
        (custom_trigger("T", subjectEndsWith=MARKUP), "On Loaded about *&lt;img"),
    ],
)
def test_a_trigger_says_in_words_when_it_fires(world, owner, trigger, words):
    world.publish(taking_a_value(), trigger, adf_version=2)
    assert all(words in owner.get(MONITOR + path).text for path in ("triggers/", "triggers/T/"))


def test_a_waiting_window_links_to_the_one_that_failed(world, owner):
    after = tumbling_trigger("B", starts="Q", interval=24, dependsOn=[depends_on("A")])
    publish_and_start(
        world, failing_on("T12"), taking_a_value("Q"), tumbling_trigger("A", interval=12), after
    )
    world.settle()
    for path in ("triggers/B/", "triggers/B/2024-01-01T00:00:00Z/"):
        page = owner.get(MONITOR + path).text
        assert f'href="{MONITOR}triggers/A/2024-01-01T12:00:00Z/"' in page
        assert "Load broke" in page


def test_trigger_runs_are_paged_without_a_gap_where_their_times_are_equal(world, owner):
    trigger = tumbling_trigger("T", frequency="Minute", interval=20, maxConcurrency=50)
    publish_and_start(world, taking_a_value(), trigger)
    world.settle()
    first = owner.get(MONITOR + "trigger-runs/").context
    second = owner.get(MONITOR + "trigger-runs/", {"at": first["older"]}).context
    listed = [each.pk for each in [*first["trigger_runs"], *second["trigger_runs"]]]
    assert (len(listed), set(listed)) == (72, {each.pk for each in trigger_runs()})


def test_an_event_key_is_shown_once_and_can_be_revoked(world, owner):
    world.save()
    key = owner.post(MONITOR + "events/").context["new_key"]
    assert factory_of_key(key, "local") == world.factory
    assert key not in owner.get(MONITOR + "events/").text + str(list(EventKey.objects.values()))
    owner.post(MONITOR + "events/", {"revoke": EventKey.objects.get().pk})
    assert factory_of_key(key, "local") is None


@pytest.mark.parametrize("start", ["0001-01-01T00:00:00Z", "9999-12-31T22:30:00Z"])
def test_windows_at_the_edges_of_the_calendar_have_a_page(world, owner, start):
    world.publish(taking_a_value(), tumbling_trigger("T", startTime=start), adf_version=2)
    assert owner.get(MONITOR + "triggers/T/").status_code == 200
