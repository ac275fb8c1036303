import json

import pytest

from factories.definitions.connection_strings import MASK
from factories.definitions.sources import read_uploads
from factories.drafts.base import DraftError
from factories.drafts.importing import PlanChanged, import_into, plan_import
from tests.support.documents import csv, lake, pipeline, service, sliced, wait
from tests.support.drafts import describe
from tests.support.templates import entry_of, template


def uploaded(*resources):
    return read_uploads(
        {f"{each.name}.json": json.dumps(each.document).encode() for each in resources}
    )


def take(draft, source, replace=True):
    return import_into(draft, source, plan_import(draft, source).mark, replace=replace)


def database(server, password):
    return service("Db", "SqlServer", connectionString=f"Server={server};Password={password}")


@pytest.mark.parametrize("replace", [True, False])
def test_what_differs_is_replaced_only_if_asked_and_nothing_is_deleted(draft_with, replace):
    mine, theirs = pipeline("P", wait("Mine")), pipeline("P", wait("Theirs"))
    draft = draft_with(mine, pipeline("Other"))
    take(draft, uploaded(theirs, lake()), replace)
    assert {each.name: each for each in draft.definitions()} == {
        "P": theirs if replace else mine,
        "Other": pipeline("Other"),
        "Lake": lake(),
    }
    assert draft.factory.published_id is None


def test_work_done_after_the_plan_was_shown_is_not_replaced(draft_with):
    draft, source = draft_with(pipeline("P")), uploaded(pipeline("P", wait("Theirs")))
    mark = plan_import(draft, source).mark
    describe(draft, "pipeline/p", "Later")
    with pytest.raises(PlanChanged):
        import_into(draft, source, mark, replace=True)


def test_a_mask_keeps_the_secret_only_for_the_same_address(draft_with, tmp_path):
    draft = draft_with()
    take(draft, uploaded(database("a", "hush")))
    assert not any("hush" in file.read_text() for file in tmp_path.rglob("*.json"))
    assert take(draft, uploaded(database("a", MASK))) == []
    assert list(draft.definitions()) == [database("a", "hush")]
    take(draft, uploaded(database("elsewhere", MASK)))
    assert list(draft.definitions()) == [database("elsewhere", MASK)]


def test_a_gallery_templates_connection_leaves_a_real_one_alone(draft_with):
    draft = draft_with(lake("Store"))
    asks = template(entry_of(csv("In", "a/b", "[parameters('Store')]")), Store={"type": "string"})
    made = take(draft, read_uploads({"a.json": json.dumps(asks).encode()}))
    assert [each.resource.name for each in made] == ["In"]


def test_the_other_adf_version_is_refused(draft_with):
    with pytest.raises(DraftError, match="for ADF version 1"):
        plan_import(draft_with(csv("In", "a/b")), uploaded(sliced("Old", "a/b")))
