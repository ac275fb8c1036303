import pytest

from factories.environments.environment import LIVE
from tests.runner.activities.data.documents import attempt, dataset, error_of, output_of
from tests.support.documents import service
from tests.support.web import reply


@pytest.fixture
def server(world, web):
    server = web.serve()
    world.environment = LIVE
    world.save(
        service("Http", "HttpServer", url=server.url),
        service("Rest", "RestService", url=server.url),
    )
    return server


def on_http(name):
    location = {"type": "HttpServerLocation", "relativeUrl": name}
    return dataset("DelimitedText", "Http", {"location": location, "firstRowAsHeader": True})


def test_lookup_reads_a_file_with_the_sources_request(world, server):
    server.on("/a", reply(200, "n\n1\n"))
    source = {"type": "DelimitedTextSource", "storeSettings": {"requestMethod": "POST"}}
    assert output_of(attempt(world, on_http("a"), "Lookup", source=source)) == {
        "firstRow": {"n": "1"}
    }
    assert server.calls == ["POST /a"]


def test_lookup_reads_every_page_and_get_metadata_refuses_rest(world, server):
    server.on("/a", reply(200, [{"n": 1.5}], Link="<?2>; rel=next"), reply(200, {"n": [2]}))
    data = dataset("RestResource", "Rest", {"relativeUrl": "a"})
    source = {"type": "RestSource", "requestInterval": "00:00:00"}
    ended = attempt(world, data, "Lookup", source=source, firstRowOnly=False)
    assert output_of(ended) == {"count": 2, "value": [{"n": 1.5}, {"n": [2]}]}
    ended = attempt(world, data, "GetMetadata", fieldList=["exists"])
    assert "REST dataset" in error_of(ended)


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        (reply(200, "n\n1\n"), {"exists": True, "size": 4, "itemName": "a"}),
        (
            lambda handler: handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nn\n"),
            {"exists": True, "size": 2, "itemName": "a"},
        ),
        (reply(404), {"exists": False}),
    ],
)
def test_get_metadata_asks_the_server(world, server, answer, found):
    server.on("/a", answer)
    fields = ["exists", "size", "itemName"]
    assert output_of(attempt(world, on_http("a"), "GetMetadata", fieldList=fields)) == found


def test_delete_fails_and_sends_no_change(world, server):
    server.on("/a", reply(200, "n\n"))
    assert "read-only" in error_of(attempt(world, on_http("a"), "Delete"))
    assert set(server.calls) == {"GET /a"}
