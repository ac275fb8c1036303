from hypothesis import given
from hypothesis import strategies as st

from factories.changes import in_turn
from factories.definitions.resources import Kind
from factories.drafts.restoring import mark_of, plan_restoring, restore
from factories.history import changes_in, summary_of
from tests.support.documents import csv, pipeline, service, text_of, wait
from tests.support.drafts import change, contents, describe, release, rename

FIRST = [
    service("Lake", "AzureStorage", connectionString="AccountName=lake;AccountKey=first-key"),
    csv("In", "in/a.csv"),
    pipeline("P", wait("W")),
]


def with_history(draft_with):
    draft = draft_with(*FIRST)
    first = release(draft)
    settings = {"connectionString": "AccountName=other;AccountKey=second-key"}
    change(draft, "linkedService/lake", lambda d: d["properties"].update(typeProperties=settings))
    rename(draft, "linkedService/lake", "Sea")
    describe(draft, "dataset/in", "second")
    draft.delete(Kind.PIPELINE, "P", tag=draft.tag(FIRST[2]))
    draft.save(Kind.PIPELINE, text_of(pipeline("Q", wait("W"))))
    return draft, first, release(draft)


def test_a_version_says_what_it_changed(draft_with):
    _, first, second = with_history(draft_with)
    assert [(each.resource.name, each.action) for each in changes_in(second)] == [
        ("In", "edited"),
        ("Sea", "renamed"),
        ("P", "deleted"),
        ("Q", "new"),
    ]
    summary = summary_of(second, first)
    assert (summary.names, summary.more) == (["In", "Q", "Sea"], 1)


def test_a_version_comes_back_with_its_secrets_and_its_names(draft_with):
    draft, first, second = with_history(draft_with)
    restore(draft, first)
    assert contents(draft.definitions()) == contents(FIRST)
    assert draft.factory.published == second
    assert release(draft).renames == {"linkedService/sea": "linkedService/lake"}


def test_one_resource_comes_back_with_the_names_of_today(draft_with):
    draft, first, _ = with_history(draft_with)
    restore(draft, first, "dataset/in")
    restore(draft, first, "linkedService/lake")
    assert [(each.resource.name, each.action) for each in draft.changes()] == [
        ("In", "edited"),
        ("Sea", "edited"),
    ]
    assert draft.definitions().get("dataset/in") == csv("In", "in/a.csv", "Sea")
    assert "first-key" in text_of(draft.definitions().get("linkedService/sea"))


def test_unpublished_work_stays_unless_it_was_seen_and_given_up(draft_with):
    draft, first, _ = with_history(draft_with)
    describe(draft, "pipeline/q", "mine")
    [seen] = map(mark_of, plan_restoring(draft, first).at_risk)
    describe(draft, "pipeline/q", "mine, written after the page was drawn")
    _, [left_out] = restore(draft, first, giving_up=[seen])
    assert "after the page" in text_of(draft.definitions().get("pipeline/q"))
    restore(draft, first, giving_up=[mark_of(left_out)])
    assert contents(draft.definitions()) == contents(FIRST)


@given(st.lists(st.permutations("abcde")))
def test_renames_in_turn_come_to_where_each_resource_ends_up(orders):
    names, steps = {each: each for each in "abc"}, []
    for order in orders:
        moves = dict(zip(names.values(), order, strict=False))
        steps.append({old: new for old, new in moves.items() if old != new})
        names = {first: moves[now] for first, now in names.items()}
    assert in_turn(steps) == {old: new for old, new in names.items() if old != new}
