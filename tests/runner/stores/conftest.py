import json
import os

import pytest

from tests.runner.stores.support import service
from tests.support.needs import unavailable


@pytest.fixture
def sql_server():
    """No registry has a SQL Server, so without one this skips in CI too."""
    connection_string = os.environ.get("HEADRACE_TEST_SQL_SERVER")
    if not connection_string:
        pytest.skip("HEADRACE_TEST_SQL_SERVER does not name a SQL Server")
    return service("SqlServer", connectionString=connection_string)


@pytest.fixture(scope="session")
def mysql_service(request):
    if stated := os.environ.get("HEADRACE_TEST_MYSQL"):
        return service("MySql", **json.loads(stated))
    return service("MySql", **request.getfixturevalue("mariadb").new_database())


@pytest.fixture(scope="session")
def odbc_drivers():
    try:
        import pyodbc
    except ImportError:
        unavailable("unixODBC is not installed. Run scripts/install-test-servers.")
    if missing := {"PostgreSQL Unicode", "FreeTDS"} - set(pyodbc.drivers()):
        unavailable(f"ODBC lacks the drivers {missing}. Run scripts/install-test-servers.")


@pytest.fixture(scope="session")
def odbc_service(postgres, odbc_drivers):
    own = postgres.new_database()
    return service(
        "Odbc",
        connectionString="Driver={PostgreSQL Unicode};Server=127.0.0.1;"
        f"Port={own.port};Database={own.name}",
        authenticationType="Basic",
        userName=own.user,
        password=own.password,
    )
