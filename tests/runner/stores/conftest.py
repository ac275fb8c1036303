import os

import pytest

from tests.runner.stores.support import service


@pytest.fixture
def sql_server():
    """No registry has a SQL Server, so without one this skips in CI too."""
    connection_string = os.environ.get("HEADRACE_TEST_SQL_SERVER")
    if not connection_string:
        pytest.skip("HEADRACE_TEST_SQL_SERVER does not name a SQL Server")
    return service("SqlServer", connectionString=connection_string)
