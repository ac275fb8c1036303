import csv
import io
import re
from datetime import timedelta

import pytest

from runner.history import listing
from runner.models import Purpose
from tests.support.control import call
from tests.support.documents import copy, fail, lake, pipeline, wait
from tests.support.documents import csv as csv_file

TEXT = {"parameters": {"town": {"type": "String", "defaultValue": ""}}}


def ids(*runs):
    return [str(run.pk) for run in runs]


def all_pages(monitor, **query):
    pages, address = [], monitor.url("runs", **query)
    while address:
        page = monitor.follow(address)
        pages.append(re.findall(r'<tr id="run-([\w-]+)', page))
        older = re.search(r'id="older" class="button" href="([^"]+)', page)
        address = older and monitor.url("runs") + older[1]
    return pages


def exported(monitor, **query):
    reply = monitor.client.get(monitor.url("export-runs", **query))
    assert reply.streaming
    return list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"), newline="")))


def test_each_filter_narrows_the_list_and_they_combine(monitor):
    monitor.publish(pipeline("Load", wait("W")), pipeline("Break", fail("F")))
    first, second = monitor.run("Load"), monitor.run("Break")
    fired = monitor.run("Break", purpose=Purpose.TRIGGER, by="Nightly")
    namesake = monitor.run("Load", by="Nightly")
    assert monitor.listed() == ids(namesake, fired, second, first)
    assert monitor.listed(status="failed") == ids(fired, second)
    assert monitor.listed(pipeline="LOAD") == ids(namesake, first)
    assert monitor.listed(trigger="Nightly") == monitor.listed(kind="Trigger") == ids(fired)
    assert monitor.listed(pipeline="Break", kind="Manual", status="Failed") == ids(second)
    period = {"from": second.started_at.isoformat(), "to": "2024-01-02T01:00:04+01:00"}
    assert monitor.listed(**period) == ids(fired, second)
    debugged = monitor.run("Load", purpose=Purpose.DEBUG)
    assert ids(debugged) + monitor.listed(debug=0) == monitor.listed()
    assert monitor.listed(status="", q=" ", pipeline="") == monitor.listed()


def test_a_search_reads_names_ids_errors_and_parameters_but_no_secret(monitor):
    secure = {"parameters": {"key": {"type": "SecureString"}}}
    monitor.publish(pipeline("Load", **TEXT), pipeline("Break", fail("Pump"), **secure))
    plain, odd = monitor.run("Load", town="Bath"), monitor.run("Load", town='Zürich "100%"')
    broken = monitor.run("Break", key="hunter2!")
    assert monitor.listed(q="oad") == ids(odd, plain)
    assert monitor.listed(q="pump BROKE") == ids(broken)
    assert monitor.listed(q='zürich "1') == monitor.listed(q="%") == ids(odd)
    for form in (str(plain.pk), str(plain.pk)[:11], plain.pk.hex.upper(), f"{{{plain.pk}}}"):
        assert monitor.listed(q=form) == ids(plain)
    assert monitor.listed(q="hunter2") == []


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"status": "Broken"}, "'Broken' is not one of InProgress"),
        ({"kind": "Check"}, "'Check' is not one of Manual"),
        ({"from": "yesterday"}, "from: 'yesterday' is not a time"),
        ({"from": "2024-01-02", "to": "2024-01-02"}, "It must be later than 'from'"),
        ({"pipeline": "Laod"}, "Did you mean 'Load'?"),
        ({"trigger": "Never"}, "No trigger named 'Never'"),
        ({"stauts": "Failed"}, "Did you mean 'status'?"),
        ({"status": ["Failed", "Queued"]}, "Give one value"),
        ({"latest": "maybe"}, "'maybe' is not one of"),
        ({"before": "2024-01-02_x"}, "is not a place in the list"),
    ],
)
def test_a_bad_filter_is_explained_and_nothing_is_listed_or_exported(monitor, query, message):
    monitor.publish(pipeline("Load"))
    run = monitor.run("Load")
    for name in ("runs", "export-runs"):
        assert message in monitor.words(name, expect=400, **query)
        assert str(run.pk) not in monitor.get(name, expect=400, **query)


def test_paging_neither_skips_nor_repeats_runs_that_began_together(monitor, world):
    monitor.publish(pipeline("P"))
    runs = monitor.store(70) + monitor.store(60, started_at=world.now + timedelta(microseconds=1))
    pages = all_pages(monitor)
    assert list(map(len, pages)) == [50, 50, 30]
    assert sorted(each for page in pages for each in page) == sorted(ids(*runs))


def test_a_search_that_stops_says_so_and_goes_on_from_there(monitor, world, monkeypatch):
    monkeypatch.setattr(listing, "MOST_EXAMINED", 10)
    monitor.publish(pipeline("P"))
    needles = []
    for _ in range(9):
        world.tick(seconds=1)
        monitor.store(3)
        needles += monitor.store(1, message="A needle")
    assert "This search stopped at 2024-01-02 00:00:07" in monitor.words("runs", q="needle")
    assert [each for page in all_pages(monitor, q="needle") for each in page] == ids(*needles[::-1])
    assert [row["Run ID"] for row in exported(monitor, q="needle")] == ids(*needles[::-1])
    assert monitor.listed(q=str(needles[0].pk)) == ids(needles[0])


def test_two_filters_are_not_bounded_if_one_is_narrow(monitor, world, monkeypatch):
    monkeypatch.setattr(listing, "MOST_EXAMINED", 10)
    monitor.publish(pipeline("P"))
    old = monitor.store(1, status="Failed")
    world.tick(seconds=1)
    monitor.store(30)
    assert all_pages(monitor, pipeline="P", status="Failed") == [ids(*old)]


def test_other_environments_and_checks_are_never_listed(monitor):
    monitor.publish(pipeline("P"))
    [hidden] = monitor.store(1, environment="elsewhere")
    monitor.store(1, purpose=Purpose.CHECK)
    assert monitor.listed() == monitor.listed(q=str(hidden.pk)) == exported(monitor) == []


def test_the_export_holds_every_page_and_no_formula(monitor):
    monitor.publish(pipeline("P"))
    monitor.store(2100)
    texts = ["=1+1", "+x", "-x", "@SUM(A1)", "\t=x", " =x", "\n=x", "＝x"]
    for text in texts:
        monitor.store(1, status="Failed", message=text, invoked_by=text, pipeline_name=text)
    monitor.store(1, status="Failed", message='café;=x,"y"\r\nz', parameters={"a": "=é"})
    assert len({row["Run ID"] for row in exported(monitor)}) == 2109
    rows = {row["Error"]: row for row in exported(monitor, status="Failed")}
    assert rows.pop('café;=x,"y"\r\nz')["Parameters"] == '{"a": "=é"}'
    assert set(rows) == {f"'{text}" for text in texts}
    assert all(row["Pipeline"] == row["Started by"] == error for error, row in rows.items())


def test_rows_are_totalled_for_new_runs_and_read_for_old_ones(monitor, world):
    datasets = csv_file("In", "in/a.csv"), csv_file("Out", "out/a.csv")
    monitor.publish(lake(), *datasets, pipeline("P", copy("A"), copy("B")))
    world.put("in/a.csv", "n\n1\n2\n3\n")
    run = monitor.run("P")
    assert run.rows_copied == 6
    assert exported(monitor)[0]["Rows"] == "6"
    world.factory.runs.update(rows_copied=None)
    assert exported(monitor)[0]["Rows"] == "6"


def test_the_number_of_queries_does_not_grow_with_the_list(monitor):
    monitor.publish(pipeline("Child"), pipeline("P", call("Call", "Child")))
    filters = [{}, {"q": "p", "status": "Succeeded", "pipeline": "P"}]
    monitor.run("P")
    few = [monitor.queries("runs", **each) for each in filters]
    for _ in range(12):
        monitor.run("P")
    assert [monitor.queries("runs", **each) for each in filters] == few
