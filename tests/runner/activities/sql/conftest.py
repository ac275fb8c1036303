from tests.runner.activities.data.conftest import database, postgresql, tsql  # noqa: F401
