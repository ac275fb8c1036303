import pytest

from factories.definitions.masking import mask
from factories.definitions.resources import Kind, Resource
from runner.browsing.listing import entry_at, list_folder
from runner.browsing.opening import browsable
from runner.browsing.texts import read_text
from runner.errors import Failure
from runner.stores.base import FileAccess, LocalFolders
from tests.runner.stores.support import CATALOG, open_store, service
from tests.support.web import reply

pytestmark = pytest.mark.parametrize("kind", ["HttpServer", "RestService"])


def test_the_connection_test_minds_a_refusal_but_not_an_empty_base(web, kind):
    url = web.serve().on("/api", reply(404), reply(401))
    with open_store(service(kind, url=url)) as store:
        store.test()
        with pytest.raises(Failure, match="answered 401"):
            store.test()


def text_at(store, path):
    return read_text(store, entry_at(store, path)).text


def test_storage_shows_what_the_url_gives_and_reaches_nothing_else(web, kind):
    server = web.serve()
    store = browsable(open_store(service(kind, url=server.on("/api/a.csv", reply(200, "n\n")))))
    assert [entry.path for entry in list_folder(store, "").entries] == ["a.csv"]
    assert text_at(store, "a.csv") == text_at(store, "../other") == "n\n"
    assert set(server.calls) == {"GET /api/a.csv"}


def test_storage_shows_a_stand_ins_fixtures(tmp_path, kind):
    local = LocalFolders.under(tmp_path)
    store = open_store(service(kind, url="https://api.test/v1"), local=local, access=FileAccess())
    with pytest.raises(Failure, match=r"api\.test"):
        list_folder(browsable(store), "")
    (local.fixtures / "http/api.test/v1").mkdir(parents=True)
    (local.fixtures / "http/api.test/v1/a").write_text("{}")
    assert text_at(browsable(store), "v1/a") == "{}"


def test_every_sign_in_header_is_masked(kind):
    headers = {"X-Plain": "first", "X-Secure": {"type": "SecureString", "value": "second"}}
    resource = Resource(Kind.LINKED_SERVICE, "S", service(kind, authHeaders=headers))
    assert mask(resource, CATALOG).document["properties"]["typeProperties"]["authHeaders"] == {
        "X-Plain": "*" * 10,
        "X-Secure": {"type": "SecureString", "value": "*" * 10},
    }
