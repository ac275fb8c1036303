import json
from datetime import timedelta

from runner.models import PipelineRun
from runner.monitoring.alerts import bodies
from runner.monitoring.models import Alert, Delivery
from tests.support.documents import fail, pipeline

BAD = pipeline("Bad", fail("F"))


def repeat(run, count, now):
    """Copies of a run that really failed, which the engine would take minutes to make."""
    fields = {
        "factory_id",
        "version_id",
        "environment",
        "pipeline_name",
        "purpose",
        "status",
        "message",
    }
    like = {name: getattr(run, name) for name in fields}
    PipelineRun.objects.bulk_create(PipelineRun(**like, ended_at=now) for _ in range(count))


def test_ten_thousand_failures_make_four_mails_that_count_them_all(world, ops, mailbox):
    ops.publish(BAD, pipeline("Rare", fail("F")))
    ops.rule(on_failure=True)
    first = ops.run("Bad")
    ops.send()
    for minute in range(11):
        repeat(first, 909, world.now)
        if minute == 8:
            ops.run("Rare")
        ops.upkeep()
        ops.send(minutes=1)
    ops.send(minutes=15)
    counts = [each.digest["count"] for each in Delivery.objects.order_by("created_at")]
    assert (counts, sum(counts)) == ([1, 909, 4545, 4546], 10_001)
    assert mailbox.subjects[1] == "[test-factory, local] Bad failed, and 908 more"
    last = mailbox.received[-1].get_content()
    assert "Bad failed, and 4,544 more like it" in last
    assert "Rare failed\n" in last
    assert Alert.objects.count() == 0


def test_after_a_calm_spell_an_alert_goes_at_once_again(world, ops):
    ops.publish(BAD)
    ops.rule(on_failure=True)
    began = world.now
    for minute in range(65):
        if minute in (0, 1, 2, 60, 61):
            ops.run("Bad")
        ops.keep()
        world.now += timedelta(minutes=1)
    sent = Delivery.objects.order_by("created_at").values_list("created_at", flat=True)
    assert [(each - began) // timedelta(minutes=1) for each in sent] == [0, 1, 6, 60, 61]


def test_a_message_stays_small_and_says_what_it_left_out(ops):
    noisy = {**fail("F"), "typeProperties": {"message": "€<" * 5000, "errorCode": "7"}}
    names = [f"{'P' * 130}{number}" for number in range(53)]
    ops.publish(*(pipeline(name, noisy) for name in names))
    ops.rule(on_failure=True)
    for name in names:
        ops.run(name)
    ops.keep()
    digest = Delivery.objects.get().digest
    assert "3 more did not fit" in bodies.plain_text(digest)
    teams = json.dumps(bodies.for_teams(digest), ensure_ascii=False)
    assert "43 more did not fit" in teams
    assert len(teams.encode()) < 28_000
    assert len(bodies.for_slack(digest)["blocks"]) <= 50


def test_links_use_the_public_url_or_else_the_best_known_address(ops, settings):
    ops.publish(BAD)
    rule = ops.rule(on_failure=True)
    settings.HEADRACE_OWN_URL = "http://localhost:9000"
    for public, authors in [
        ("https://adf.test", "http://a"),
        ("", "http://a"),
        ("", "http://127.0.0.1:1"),
    ]:
        settings.HEADRACE_PUBLIC_URL, rule.server_url = public, authors
        rule.save(update_fields=["server_url"])
        ops.run("Bad")
        ops.keep(hours=1)
    servers = [line["url"].partition("/factories/")[0] for line in ops.lines()]
    assert servers == ["https://adf.test", "http://a", "http://localhost:9000"]
