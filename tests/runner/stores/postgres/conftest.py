import pytest

from tests.runner.stores.support import open_store


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def store(database):
    return open_store(database.linked_service())
