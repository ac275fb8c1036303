"""The studio says when a store's code has met no real server."""

from factories.definitions.resources import Kind, Resource

CAVEAT = "not tried against a real server"
MOCKED, EMULATED = (
    Resource(Kind.LINKED_SERVICE, name, {"name": name, "properties": {"type": name}})
    for name in ("AzureFileStorage", "AzureBlobStorage")
)


def test_the_form_says_so(desk):
    assert CAVEAT in desk.open(MOCKED).html
    assert CAVEAT not in desk.open(EMULATED).html


def test_the_list_says_so(desk, world):
    world.publish(MOCKED, EMULATED, adf_version=2)
    page = desk.client.get("/factories/test-factory/manage/").text
    assert page.count(CAVEAT) == 1
    assert f"AzureFileStorage · used by 0 resources · {CAVEAT}" in page
