import pytest

from factories.definitions.folder import read_folder
from factories.definitions.resources import Kind
from factories.drafts.base import DraftError
from factories.drafts.folder import FolderDraft, open_folder
from factories.models import Factory, Version
from factories.publishing import publish
from factories.versions import published_definitions
from runner.catalog import CATALOG
from studio.access.models import AuditEntry
from tests.support.api import GROUP, Api
from tests.support.documents import csv, lake, pipeline, service, text_of, wait, write_factory
from tests.support.triggers import schedule_trigger

DATABASE = service(
    "Db", "SqlServer", connectionString="Server=a;Database=x;User ID=u;Password=hunter2!"
)


def seconds(api, name="P"):
    activity = api("GET", f"/pipelines/{name}")["properties"]["activities"][0]
    return activity["typeProperties"]["waitTimeInSeconds"]


def test_a_factory_is_found_only_where_it_was_made(v2):
    assert v2("PATCH", body={"tags": {"team": "data"}})["location"] == "westeurope"
    assert v2("GET", v2.prefix.upper())["tags"] == {"team": "data"}
    assert [each["name"] for each in v2("GET", f"{GROUP}/factories")["value"]] == ["test-factory"]
    assert v2("GET", f"{GROUP}/datafactories")["value"] == []
    elsewhere = v2.prefix.replace("/group/", "/other/")
    assert v2.prefix in v2.refusal(404, "GET", elsewhere)
    assert "taken" in v2.refusal(409, "PUT", elsewhere, {})
    v2("DELETE", elsewhere, status=204)
    assert Factory.objects.exists()


def test_deleting_a_factory_takes_its_running_work_and_leaves_its_audit_trail(v2, world):
    v2.put(lake(), pipeline("P", wait("W", 60)))
    v2("POST", "/pipelines/P/createRun")
    v2("DELETE")
    v2("DELETE", status=204)
    world.settle(minutes=2)
    actions = AuditEntry.objects.filter(factory_name="test-factory").order_by("pk")
    assert [(each.actor, each.action) for each in actions][-2:] == [
        ("robot", "ran"),
        ("robot", "deleted the factory"),
    ]


@pytest.mark.parametrize(
    ("collection", "name", "properties"),
    [
        ("pipelines", "P one", {"activities": [wait("W")], "unknown": {"z": 1, "a": 2}}),
        ("linkedservices", "Db", DATABASE.document["properties"]),
        ("triggers", "T", schedule_trigger("T", "Day", starts=()).properties.value),
        ("dataflows", "F", {"type": "MappingDataFlow", "typeProperties": {}}),
        ("integrationRuntimes", "R", {"type": "SelfHosted"}),
        ("credentials", "C", {"type": "ManagedIdentity"}),
        ("globalParameters", "default", {"env": {"type": "String", "value": "dev"}}),
    ],
)
def test_a_put_of_its_own_get_changes_nothing(v2, collection, name, properties):
    path = f"/{collection}/{name}"
    created = v2("PUT", path, {"properties": properties})
    assert created["id"] == v2.prefix + path
    assert v2("PUT", path.upper(), v2("GET", path)) == created
    assert v2("GET", f"/{collection}")["value"] == [created]
    assert Version.objects.count() == 1
    v2("DELETE", path)
    v2("DELETE", path, status=204)
    assert name in v2.refusal(404, "GET", path)


def test_a_mask_keeps_the_secret_but_not_for_another_address(v2, world):
    got = v2.put(DATABASE)
    settings = got["properties"]["typeProperties"]
    settings["connectionString"] = settings["connectionString"].replace("Database=x", "Database=y")
    assert "hunter2" not in str(v2("PUT", "/linkedservices/Db", got))
    assert "Database=y;User ID=u;Password=hunter2!" in text_of(*world.draft().definitions())
    settings["connectionString"] = settings["connectionString"].replace("Server=a", "Server=b")
    assert "address has changed" in v2.refusal(400, "PUT", "/linkedservices/Db", got)


def test_etags(v2):
    old = v2.put(pipeline("P", wait("W", 1)))["etag"]
    v2("GET", "/pipelines/P", status=304, If_None_Match=old)
    new = v2("PUT", "/pipelines/P", pipeline("P", wait("W", 2)).document, If_Match=f'"{old}"')[
        "etag"
    ]
    late = pipeline("P", wait("W", 3)).document
    assert "has changed" in v2.refusal(412, "PUT", "/pipelines/P", late, If_Match=old)
    v2.refusal(412, "DELETE", "/pipelines/P", If_Match=old)
    v2.refusal(412, "PUT", "/pipelines/P", late, If_None_Match="*")
    v2.refusal(412, "PUT", "/pipelines/Q", {"properties": {}}, If_Match="*")
    v2.put(pipeline("Other"))
    assert (seconds(v2), v2("GET", "/pipelines/P")["etag"]) == (2, new)


def test_a_list_is_paged_without_gaps_while_it_changes(v2):
    v2.put(*(pipeline(f"P{number:02}") for number in range(60)))
    first = v2("GET", "/pipelines?api-version=2018-06-01")
    v2("DELETE", "/pipelines/P00")
    second = v2("GET", first["nextLink"])
    assert first["nextLink"].startswith("http://testserver/subscriptions/")
    assert len({each["name"] for each in first["value"] + second["value"]}) == 60
    assert "nextLink" not in second


def test_a_resource_in_use_is_not_deleted(v2):
    v2.put(lake(), csv("In", "in/a.csv"))
    assert "deleted since it is referenced by In." in v2.refusal(
        400, "DELETE", "/linkedservices/Lake"
    )


def test_a_put_neither_publishes_a_draft_nor_is_undone_by_one(v2, world):
    v2.put(pipeline("P", wait("W", 1)))
    world.save(pipeline("P", wait("W", 2)), pipeline("Mine"))
    v2.put(pipeline("P", wait("W", 3)), pipeline("Theirs"))
    v2.refusal(404, "GET", "/pipelines/Mine")
    with pytest.raises(DraftError):
        world.publish()
    world.draft().discard("pipeline/p")
    world.publish()
    assert [each["name"] for each in v2("GET", "/pipelines")["value"]] == ["Mine", "P", "Theirs"]
    assert seconds(v2) == 3


def test_nor_by_a_served_folder_whose_files_it_leaves_alone(world, settings, tmp_path):
    folder = write_factory(tmp_path / "test-factory", pipeline("P", wait("W", 1)), pipeline("Q"))
    settings.HEADRACE_SERVED_FOLDER = str(folder)

    def draft():
        return FolderDraft(open_folder(read_folder(folder)), CATALOG)

    def publish_folder():
        publish(draft(), author="author", environment=world.environment)

    publish_folder()
    api = Api()
    api.put(pipeline("P", wait("W", 2)))
    api("DELETE", "/pipelines/Q")
    publish_folder()
    assert [each.name for each in published_definitions(draft().factory)] == ["P"]
    assert (seconds(api), read_folder(folder).definitions.find(Kind.PIPELINE, "P")) == (
        2,
        pipeline("P", wait("W", 1)),
    )

    assert sorted(draft().overridden()) == ["pipeline/p", "pipeline/q"]
    assert draft().to_debug().find(Kind.PIPELINE, "P") == pipeline("P", wait("W", 1))

    write_factory(folder, pipeline("P", wait("W", 3)))
    with pytest.raises(DraftError):
        publish_folder()
    draft().keep_mine("pipeline/p")
    publish_folder()
    assert seconds(api) == 3

    write_factory(folder, pipeline("P", wait("W", 4)))
    api.put(pipeline("P", wait("W", 5)))
    draft().discard("pipeline/p")
    assert (draft().conflicts(), draft().changes()) == ([], [])
    assert '"waitTimeInSeconds": 5' in (folder / "pipeline/P.json").read_text()


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("PUT", "/pipelines/P", b'{"properties": ', 400, "line 1, column 16"),
        ("PUT", "/pipelines/P", b"\xff\xfa{}", 400, "cannot be read"),
        ("PUT", "/pipelines/P", b"[]", 400, "must be an object"),
        ("PUT", "/pipelines/P", b"[" * 100_000, 400, "levels deep"),
        ("PUT", "/pipelines/P", b" " * 9_000_000, 413, "over 8 MB"),
        ("PUT", "/pipelines/P", {}, 400, "'properties' must be there"),
        ("PUT", "/pipelines/P", {"name": "Q", "properties": {}}, 400, "not the address's"),
        ("PUT", "/pipelines/P", {"properties": {"activities": 5}}, 400, "must be a list"),
        (
            "PUT",
            "/pipelines/P",
            pipeline("P", {"name": "W", "type": "Container"}).document,
            400,
            "10.0.0",
        ),
        ("PUT", "/pipelines/P", pipeline("P", wait("\0")).document, 400, "NUL"),
        ("PUT", "/pipelines/a%3Cb", {"properties": {}}, 400, "cannot hold '<'"),
        ("PUT", "/pipelines/a%00b", {"properties": {}}, 400, "NUL"),
        ("PUT", f"/pipelines/{'a' * 300}", {"properties": {}}, 400, "at most 260"),
        ("PUT", "/datasets/In", csv("In", "in/a").document, 400, "no linked service named 'Lake'"),
        ("PUT", "/globalParameters/other", {"properties": {}}, 400, "named 'default'"),
        ("PUT", f"{GROUP}/factories/a_b", {}, 400, "letters and digits"),
        ("PUT", f"{GROUP}/factories/fresh", {"tags": 5}, 400, "'tags' must be an object"),
        ("POST", "/pipelines/P", {}, 405, "GET, PUT, DELETE"),
        ("GET", "/widgets", None, 404, "no GET at this address"),
        ("GET", "/pipelineruns/nonsense", None, 404, "no run 'nonsense'"),
        ("POST", "/queryPipelineRuns", {}, 400, "'lastUpdatedAfter' is missing"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_explained_and_changes_nothing(v2, method, path, body, status, cause):
    entries = AuditEntry.objects.count()
    assert cause in v2.refusal(status, method, path, body)
    assert (Factory.objects.count(), Version.objects.count(), AuditEntry.objects.count()) == (
        1,
        0,
        entries,
    )
