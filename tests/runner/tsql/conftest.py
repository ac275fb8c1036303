import pytest

from runner.cancel import CancelToken
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local.sql import open_database
from tests.runner.tsql.table import SETUP


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    local = LocalFolders.under(tmp_path_factory.mktemp("factory"))
    with open_database("hr", StoreContext("Sql", CancelToken()), local, "tsql") as store:
        store.execute(SETUP)
        yield store
