import pytest

from factories.environments.environment import LIVE
from tests.support.documents import adopted, copy, csv, lake, pipeline, table


@pytest.fixture
def start_file_copy(world):
    """Starts a copy of `in/a.csv`, which the test supplies or not."""
    world.save(lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"))
    return lambda *others, **policy: world.start(pipeline("P", copy("C", policy=policy), *others))


@pytest.fixture
def database(postgres):
    database = postgres.new_database()
    database.run("CREATE TABLE sink (n int)")
    return database


@pytest.fixture
def start_query_copy(world, database):
    """Starts a copy of a query's rows into the table `sink`, on real PostgreSQL."""
    world.environment = LIVE
    world.save(adopted(database.linked_service()), table("In", "sink"), table("Out", "sink"))

    def start(query, **policy):
        source = {"type": "AzurePostgreSqlSource", "query": query}
        sink = {"type": "AzurePostgreSqlSink"}
        return world.start(pipeline("P", copy("C", source=source, sink=sink, policy=policy)))

    return start
