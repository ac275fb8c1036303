from urllib.parse import urlencode

import pytest

from tests.support.documents import adopted, lake, service
from tests.support.owner import work_as_owner


class Storage:
    """One linked service's pages."""

    def __init__(self, client, name):
        self.client, self.address = client, f"/factories/test-factory/storage/{name}/"

    def url(self, action, path, **asked):
        return f"{self.address}{action}{'/' * bool(action)}?{urlencode({'path': path, **asked})}"

    def get(self, path="", action="", **asked):
        return self.client.get(self.url(action, path, **asked))

    def post(self, action, path="", asked=None, **form):
        return self.client.post(self.url(action, path, **asked or {}), form, follow=True)

    def upload(self, path, data, **asked):
        folder, _, name = path.rpartition("/")
        url = self.url("upload", folder, name=name, **asked)
        return self.client.put(url, data, "application/octet-stream", CONTENT_LENGTH=str(len(data)))

    def content(self, path):
        return b"".join(self.get(path, "download").streaming_content)

    def names(self, path, **asked):
        return [each.name for each in self.get(path, **asked).context["folder"].entries]


@pytest.fixture
def storage(client, world):
    def open_storage(resource):
        work_as_owner(client, world)
        world.save(resource)
        return Storage(client, resource.name)

    return open_storage


@pytest.fixture(params=["stand-in", "azurite", "disk"])
def files(request, storage, settings, tmp_path):
    """With an empty container, `files.top`."""
    settings.HEADRACE_LOCAL = request.param == "stand-in"
    if request.param == "azurite":
        found = storage(adopted(request.getfixturevalue("azurite").linked_service("Lake")))
    elif request.param == "disk":
        (tmp_path / "disk").mkdir()
        settings.HEADRACE_FILE_ROOTS = (tmp_path / "disk",)
        found = storage(service("Lake", "FileServer", host=str(tmp_path / "disk")))
    else:
        found = storage(lake())
    found.top = "c" + tmp_path.name.lower().replace("_", "")
    found.post("folder", name=found.top)
    return found
