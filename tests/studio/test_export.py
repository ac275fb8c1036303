from tests.support.documents import pipeline, service, wait
from tests.support.owner import work_as_owner
from tests.support.templates import unzipped

EXPORT = "/factories/test-factory/manage/transfer/export/"


def test_the_draft_and_the_published_version_download_without_secrets(client, world):
    work_as_owner(client, world)
    world.publish(
        service("Db", "SqlServer", connectionString="Server=a;Password=hush"), adf_version=2
    )
    world.save(pipeline("Unpublished", wait("Pause")))
    draft, published = (
        unzipped(client.get(EXPORT, {"of": of}).content) for of in ("draft", "published")
    )
    assert list(draft) == ["linkedService/Db.json", "pipeline/Unpublished.json"]
    assert list(published) == ["linkedService/Db.json"]
    assert "Password=**********" in published["linkedService/Db.json"]
