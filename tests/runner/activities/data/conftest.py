"""Each store, behind the real engine. Paths are below the container, or below the host."""

import pytest

from factories.definitions.resources import Kind
from factories.environments.environment import LIVE
from factories.versions import definitions_of
from runner.environments import connector_for
from tests.runner.activities.data.documents import dataset
from tests.runner.stores.support import get, put
from tests.support.documents import adopted, lake, service


class Place:
    def __init__(self, world, linked_service, container, environment=None):
        self.world, self.container = world, container
        world.environment = environment or world.environment
        self.definitions = definitions_of(world.save(linked_service).snapshot("author").pk)

    def store(self):
        connector = connector_for(self.world.factory, self.world.environment, self.definitions)
        return connector.open(self.definitions.of_kind(Kind.LINKED_SERVICE)[0])

    def path(self, below):
        return f"{self.container}/{below}".strip("/")

    def put(self, *paths, content="x"):
        with self.store() as store:
            for path in paths:
                data = content.encode() if isinstance(content, str) else content
                put(store, self.path(path), data)

    def read(self, path):
        with self.store() as store:
            return get(store, self.path(path)).decode()

    def stat(self, path):
        with self.store() as store:
            return store.stat(self.path(path))

    def files(self):
        with self.store() as store:
            found = store.list(self.container, recursive=True)
            return [each.path.removeprefix(f"{self.container}/") for each in found]

    def dataset(self, folder=None, name=None, *, kind="DelimitedText", parameters=(), **settings):
        location = {"type": "FileServerLocation", "folderPath": folder, "fileName": name}
        if self.container:
            location |= {"type": "AzureBlobStorageLocation", "container": self.container}
        return dataset(kind, "Lake", {"location": location, **settings}, parameters=parameters)

    def older_dataset(self, folder, name=None, **settings):
        kind = "AzureBlob" if self.container else "FileShare"
        path = {"folderPath": self.path(folder), "fileName": name}
        return dataset(kind, "Lake", path | settings)


@pytest.fixture
def stand_in(world):
    return Place(world, lake(), "box")


@pytest.fixture
def blob(world, azurite):
    return Place(world, adopted(azurite.linked_service("Lake")), azurite.new_container(), LIVE)


@pytest.fixture
def disk(world, settings, tmp_path):
    root = tmp_path / "share"
    root.mkdir()
    settings.HEADRACE_FILE_ROOTS = (root,)
    place = Place(world, service("Lake", "FileServer", host=str(root)), "", LIVE)
    place.root = root
    return place


@pytest.fixture(params=["stand_in", "blob", "disk"])
def place(request, world):
    return request.getfixturevalue(request.param)


class Database(Place):
    def __init__(self, world, linked_service, table_type, environment=None):
        super().__init__(world, linked_service, "", environment)
        self.table_type = table_type

    def run(self, sql):
        with self.store() as store:
            rows = store.execute(sql)
            return rows and [
                tuple(row.values()) for each in rows.batches for row in each.to_pylist()
            ]

    def table(self, name=None, **settings):
        return dataset(self.table_type, "Db", {"table": name, **settings})


@pytest.fixture
def tsql(world):
    linked = service("Db", "AzureSqlDatabase", connectionString="Server=a.invalid;Database=shop")
    return Database(world, linked, "AzureSqlTable")


@pytest.fixture
def postgresql(world, postgres):
    linked = adopted(postgres.new_database().linked_service("Db"))
    return Database(world, linked, "AzurePostgreSqlTable", LIVE)


@pytest.fixture(params=["tsql", "postgresql"])
def database(request, world):
    return request.getfixturevalue(request.param)
