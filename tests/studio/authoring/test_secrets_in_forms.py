import json

import pytest

from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from tests.support.documents import pipeline, resource, service, table, text_of

PASSWORD = ["properties", "activities", 0, "typeProperties", "authentication", "password"]


def secure(text):
    return {"type": "SecureString", "value": text}


def call(**settings):
    settings = {"url": "https://a.example/", "method": "GET", **settings}
    return {"name": "Call", "type": "WebActivity", "typeProperties": settings}


def signing_in(password):
    authentication = {"type": "Basic", "username": "me", "password": password}
    return pipeline("P", call(authentication=authentication))


@pytest.mark.parametrize("typed", ["@ssw0rd-canary", "p@{canary", "@Winter(canary)"])
def test_a_new_password_with_an_at_sign_stays_a_secret(world, desk, typed):
    desk.open(signing_in(secure("old"))).select("Call").tab("Settings").set("Password", typed)
    assert desk.document == signing_in(secure(typed)).document
    assert "canary" not in desk.html + desk.answer["withoutSecrets"]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (MASK, secure("old")),
        ("new", secure("new")),
        ("@ssw0rd", secure("@ssw0rd")),
        ("@variables('v')", secure("@variables('v')")),
    ],
)
def test_the_builder_leaves_a_secure_string_secure(world, desk, typed, stored):
    desk.open(signing_in(secure("old"))).send(
        {"op": "set", "as": "text"}, path=PASSWORD, value=typed
    )
    assert desk.document == signing_in(stored).document


@pytest.mark.parametrize(
    ("name", "default"),
    [("password", "canary"), ("address", "https://a.example/?sig=canary")],
)
def test_a_secret_default_is_not_shown_where_its_parameter_is_passed(world, desk, name, default):
    properties = service("Postgres", "PostgreSqlV2", server="db", database="d").properties.value
    declared = {name: {"type": "String", "defaultValue": default}}
    world.publish(resource(Kind.LINKED_SERVICE, "Postgres", properties | {"parameters": declared}))
    desk.open(table("Table", "t"))
    assert name in desk.labels
    assert "canary" not in json.dumps(desk.answer)


@pytest.mark.parametrize(("old", "new"), [("Authorization", "X-Auth"), ("SecureString", "String")])
def test_a_mask_that_would_stop_being_a_secret_is_not_saved_in_its_place(world, old, new):
    world.save()
    declared = {"key": {"type": "SecureString", "defaultValue": "canary"}}
    original = pipeline("P", call(headers={"Authorization": "Bearer canary"}), parameters=declared)
    draft = world.draft()
    saved = draft.save(Kind.PIPELINE, text_of(original))
    edited = draft.text(saved).replace(old, new)
    with pytest.raises(DefinitionError, match="Type the secret again"):
        draft.save(Kind.PIPELINE, edited, opened_as="P", tag=draft.tag(saved))


def test_a_row_of_stars_in_other_text_does_not_keep_a_secret_from_being_removed(world):
    world.save()
    draft = world.draft()
    saved = draft.save(Kind.PIPELINE, text_of(signing_in(secure("old"))))
    edited = pipeline("P", call(), description=f"/{MASK}/")
    assert draft.save(Kind.PIPELINE, text_of(edited), opened_as="P", tag=draft.tag(saved)) == edited
