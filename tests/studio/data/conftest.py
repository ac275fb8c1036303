import html
import json
import re

import pytest

from factories.definitions.resources import Kind
from tests.support.desk import AUTHOR
from tests.support.documents import lake, resource, service
from tests.support.owner import work_as_owner


class Dialog:
    def __init__(self, desk, action, **form):
        reply = desk.client.post(f"{AUTHOR}{action}/", desk.form | form)
        assert reply.status_code == 200
        self.desk, self.shown, self.text = desk, reply.context, html.unescape(reply.text)
        self._html = reply.text

    @property
    def rows(self):
        assert "sample" in self.shown, self.text
        return self.shown["sample"].rows

    def press(self, words):
        buttons = re.findall(r'<button [^>]*data-op="([^"]*)"(.*?)</button>', self._html, re.S)
        asked = [each for each, rest in buttons if words in html.unescape(rest)]
        assert asked, self.text
        return self.desk.send(json.loads(html.unescape(asked[0])))


@pytest.fixture(autouse=True)
def _as_owner(desk, client, world):
    work_as_owner(client, world)


@pytest.fixture
def dialog(desk):
    return lambda action, **form: Dialog(desk, action, **form)


@pytest.fixture
def stores(world):
    """Call it with the script of the database `Db`. The files are in `Lake`."""

    def add(script="", adf_version=2):
        database = service(
            "Db",
            "AzureSqlDatabase",
            connectionString="Server=s;Database=db;User ID=u;Password=pw-of-db",
        )
        world.save(lake(), database, adf_version=adf_version)
        (world.factory.files / "local/sql").mkdir(parents=True, exist_ok=True)
        (world.factory.files / "local/sql/db.sql").write_text(script, encoding="utf-8")

    return add


@pytest.fixture
def dataset():
    def build(name, type_name, settings, service_name="Lake", **rest):
        reference = {"referenceName": service_name, "type": "LinkedServiceReference"}
        properties = {"type": type_name, "linkedServiceName": reference, "typeProperties": settings}
        return resource(Kind.DATASET, name, properties | rest)

    return build
