import pytest
from django.db import connection

from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import JsonSyntaxError
from factories.definitions.resources import Kind
from factories.drafts.base import DraftError, EditConflict
from factories.models import Revision
from factories.publishing import publish
from factories.sealing import WrongKey
from factories.versions import definitions_of, published_definitions
from studio.home_files import new_key
from tests.support.documents import csv, lake, pipeline, service, text_of, wait


def publish_as(world, owner):
    return publish(world.draft(owner), author=owner, environment="local")


def seconds(definitions, name="P"):
    activity = definitions.require(Kind.PIPELINE, name).document["properties"]["activities"][0]
    return activity["typeProperties"]["waitTimeInSeconds"]


def test_a_document_keeps_its_unknown_keys_and_their_order(world):
    text = '{"zebra": 1, "name": "P", "$schema": "x", "properties": {"b": 1.5, "a": [true]}}'
    world.save().save(Kind.PIPELINE, text)
    stored = definitions_of(publish_as(world, "author").pk).require(Kind.PIPELINE, "p")
    assert "".join(text_of(stored).split()) == "".join(text.split())


def test_a_draft_is_private_until_published_and_versions_never_change(world):
    world.save(pipeline("P", wait("A", 1)), owner="first")
    assert list(world.draft("second").definitions()) == []
    one = publish_as(world, "first")
    world.save(pipeline("P", wait("A", 2)), owner="second")
    two = publish_as(world, "second")
    assert [(v.number, seconds(definitions_of(v.pk))) for v in (one, two)] == [(1, 1), (2, 2)]


def test_publishing_keeps_what_others_published_meanwhile(world):
    world.save(pipeline("P", wait("A")), owner="first")
    world.save(pipeline("Q", wait("A")), owner="second")
    publish_as(world, "first")
    assert {each.name for each in definitions_of(publish_as(world, "second").pk)} == {"P", "Q"}


def test_publishing_refuses_to_overwrite_and_loses_neither_side(world):
    world.publish(pipeline("P", wait("A", 0)), adf_version=2)
    world.save(pipeline("P", wait("A", 1)), owner="first")
    world.save(pipeline("P", wait("A", 2)), pipeline("Q", wait("A")), owner="second")
    publish_as(world, "first")
    with pytest.raises(DraftError, match="Someone else has published pipeline/p"):
        publish_as(world, "second")
    assert seconds(world.draft("second").definitions()) == 2
    assert [
        seconds(published_definitions(world.factory)),
        len(list(published_definitions(world.factory))),
    ] == [1, 1]


def test_a_factory_with_an_error_saves_but_does_not_publish(world):
    world.save(csv("In", "in/a.csv"), pipeline("P", wait("A")))
    with pytest.raises(DraftError, match=r"dataset/In at \$.properties.linkedServiceName"):
        publish_as(world, "author")
    assert world.draft().factory.published is None


def test_a_stale_tab_cannot_overwrite_a_newer_save(world):
    draft = world.save(pipeline("P", wait("A", 1)))
    opened = draft.definitions().require(Kind.PIPELINE, "P")
    text, tag = draft.text(opened), draft.tag(opened)
    world.save(pipeline("P", wait("A", 2)))
    with pytest.raises(EditConflict):
        draft.save(Kind.PIPELINE, text_of(pipeline("P", wait("A", 3))), opened_as="P", tag=tag)
    draft.save(Kind.PIPELINE, text, opened_as="P", tag=tag)
    assert seconds(world.draft().definitions()) == 2


def test_a_new_name_renames_unless_it_is_taken(world):
    draft = world.save(pipeline("P"), pipeline("Q"))
    opened = {"opened_as": "P", "tag": draft.tag(pipeline("P"))}
    with pytest.raises(DefinitionError, match="already a pipeline named 'Q'"):
        draft.save(Kind.PIPELINE, text_of(pipeline("q")), **opened)
    draft.save(Kind.PIPELINE, text_of(pipeline("R")), **opened)
    assert {each.name for each in draft.definitions()} == {"Q", "R"}


@pytest.mark.parametrize("text", ["{", '{"name": "../x"}', '{"name": "a/b"}', '{"properties": {}}'])
def test_text_with_no_usable_name_is_refused(world, text):
    with pytest.raises((JsonSyntaxError, DefinitionError)):
        world.save().save(Kind.PIPELINE, text)
    assert not Revision.objects.exists()


def test_a_resource_in_use_is_not_deleted(world):
    draft = world.save(lake(), csv("In", "in/a.csv"))
    with pytest.raises(DraftError, match="used by dataset 'In'"):
        draft.delete(Kind.LINKED_SERVICE, "Lake", tag=draft.tag(lake()))
    with pytest.raises(DraftError, match="changed elsewhere"):
        draft.delete(Kind.DATASET, "In", tag=draft.tag(csv("In", "in/older.csv")))
    draft.delete(Kind.DATASET, "In", tag=draft.tag(csv("In", "in/a.csv")))
    assert [change.resource.name for change in draft.changes()] == ["Lake"]


def test_secrets_are_encrypted_and_survive_a_masked_save(world, settings):
    database = service("Db", "SqlServer", connectionString="Server=a;Database=x;Password=hunter2!")
    draft = world.save(database)
    text = draft.text(database).replace("Database=x", "Database=y")
    saved = draft.save(database.kind, text, opened_as="Db", tag=draft.tag(database))
    assert "hunter2" not in text
    assert "Database=y;Password=hunter2!" in text_of(saved)
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM factories_revision")
        assert "hunter2" not in repr(cursor.fetchall())
    settings.HEADRACE_SECRETS_KEY = new_key()
    with pytest.raises(WrongKey):
        world.draft().definitions()


def test_a_new_password_alone_is_a_change(world):
    world.publish(
        service("Db", "PostgreSqlV2", server="a", database="d", username="u", password="one"),
        adf_version=2,
    )
    draft = world.save(
        service("Db", "PostgreSqlV2", server="a", database="d", username="u", password="two")
    )
    assert [change.action for change in draft.changes()] == ["edited"]
