import secrets

import pytest

from runner.stores.tables import TableName
from tests.runner.stores.support import open_store


@pytest.fixture
def make():
    """Makes a table in a store, from what follows its name."""

    def table(store, definition):
        name = TableName(None, f"t{secrets.token_hex(4)}")
        store.execute(f"CREATE TABLE {name} {definition}")
        return name

    return table


@pytest.fixture
def mysql(mysql_service):
    return open_store(mysql_service)


@pytest.fixture
def odbc(odbc_service):
    return open_store(odbc_service)
