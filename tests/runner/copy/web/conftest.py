import pytest

from runner.cancel import CancelToken
from tests.runner.copy.harness import Bench, csv


class Site(Bench):
    """A folder, and a web server as the linked service 'Site'."""

    def __init__(self, root, server):
        super().__init__(root)
        self.server = server

    def link(self, kind, **properties):
        settings = {"type": kind, "typeProperties": {"url": self.server.url, **properties}}
        self.services[1:] = [{"name": "Site", "properties": settings}]

    def rest(self, relative_url="items", **older):
        properties = {"relativeUrl": relative_url, **older}
        return {"type": "RestResource", "linkedServiceName": "Site", "typeProperties": properties}

    def http(self, relative_url, kind="DelimitedText", **settings):
        location = {"type": "HttpServerLocation", "relativeUrl": relative_url}
        header = {"firstRowAsHeader": True} if kind == "DelimitedText" else {}
        properties = {"location": location, **header, **settings}
        return {"type": kind, "linkedServiceName": "Site", "typeProperties": properties}

    def paged(self, rules=None, relative_url="items", **source):
        """Arguments for a copy of each page's `n`."""
        return {
            "reads": self.rest(relative_url),
            "writes": csv("out/n.csv", firstRowAsHeader=False),
            "source": {"type": "RestSource", "paginationRules": rules, **source},
            "translator": {"mappings": [{"source": {"path": "$.n"}, "sink": {"name": "n"}}]},
        }

    def numbers(self, *arguments, **source):
        self.copy(**self.paged(*arguments, **source))
        return [int(line) for line in self.files("out")["n.csv"].split()]


@pytest.fixture
def site(tmp_path, web):
    site = Site(tmp_path, web.serve())
    site.link("RestService")
    return site


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Pauses are noted in place of being waited for."""
    noted, pause = [], CancelToken.pause
    monkeypatch.setattr(CancelToken, "pause", lambda self, s: (noted.append(s), pause(self, 0)))
    return noted
