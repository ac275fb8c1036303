"""Each database, from its starter: Test connection, Storage, Browse, preview and schema import."""

import pytest

from factories.definitions.resources import Kind
from factories.definitions.views import LinkedService
from runner.catalog import CATALOG
from runner.stores.dbapi.families import FAMILY_NAMES, family_named
from tests.runner.stores.support import open_store
from tests.support.documents import resource, service

PAGES = "/factories/test-factory/"
ORDERS = "CREATE TABLE orders (id int, total decimal(30,10))"
ROW = ["1", "12345678901234567890.0123456789"]
INSERT = f"INSERT INTO orders VALUES ({', '.join(ROW)})"
STARTERS = [
    pytest.param(version, each, id=f"{each.label}-{version}")
    for each in CATALOG.describing(LinkedService)
    if getattr(each, "sql_dialect", "") in FAMILY_NAMES
    for version in each.templates
]


@pytest.fixture
def look_around(client, desk, dialog, version):
    def look(table):
        assert "Connected" in client.post(f"{PAGES}manage/linked-services/Db/test/").text
        assert f"table={table}" in client.get(f"{PAGES}storage/Db/").text
        reference = {"referenceName": "Db", "type": "LinkedServiceReference"}
        properties = {"linkedServiceName": reference if version == 2 else "Db"}
        desk.open(resource(Kind.DATASET, "In", {"type": "RelationalTable", **properties}))
        dialog("browse-data").press(table)
        assert dialog("preview-data").rows == [ROW]
        dialog("import-schema").press("Import")
        stated = desk.document["properties"]
        columns = stated.get("schema") or stated["structure"]
        assert [each["name"].lower() for each in columns] == ["id", "total"]

    return look


@pytest.mark.parametrize(("version", "kind"), STARTERS)
def test_on_a_stand_in(world, look_around, version, kind):
    linked = resource(Kind.LINKED_SERVICE, "Db", kind.templates[version])
    world.save(linked, adf_version=version)
    name = kind.settings(LinkedService.of(linked).type_properties).stand_in_name("Db")
    (world.factory.files / "local/sql").mkdir(parents=True)
    (world.factory.files / f"local/sql/{name}.sql").write_text(f"{ORDERS}; {INSERT}")
    look_around("ORDERS" if family_named(kind.sql_dialect).folds_upper else "orders")


@pytest.mark.parametrize("version", [1, 2])
def test_on_a_real_server(world, look_around, version, settings, mariadb):
    settings.HEADRACE_LOCAL = False
    linked = service("Db", ["OnPremisesMySql", "MySql"][version - 1], **mariadb.new_database())
    open_store(linked.document).execute(f"{ORDERS}; {INSERT}")
    world.save(linked, adf_version=version)
    look_around("orders")
