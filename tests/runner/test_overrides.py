"""An override takes effect, or is refused."""

import pytest

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions
from factories.environments.environment import Environment
from runner.catalog import CATALOG
from runner.stores.base import FileAccess
from runner.stores.opening import Connector
from tests.support.documents import service
from tests.support.web import in_vault

WRITTEN = "Host=prod.test;Database=prod;UID=prod;Password=**********"


def database(string=WRITTEN):
    return service("Db", "AzurePostgreSql", connectionString=string)


def environment_with(override):
    return Environment("test", {"linked_services": {"Db": override}}, {"SECRET": "YTti"})


def target_of(written, override):
    environment, definitions = environment_with(override), Definitions(2, [written])
    connector = Connector(CATALOG, definitions, None, FileAccess(()), environment=environment)
    bound = connector.with_secrets(written)
    return CATALOG.find(bound).settings(bound.type_properties).target()


@pytest.mark.parametrize("string", [WRITTEN, {"type": "SecureString", "value": WRITTEN}])
def test_a_database_user_and_password_replace_those_in_the_connection_string(string):
    override = {"database": "test", "username": "tester", "password": "${SECRET}"}
    target = target_of(database(string), override)
    assert (target.database, target.user, target.password) == ("test", "tester", "YTti")


def test_a_key_in_the_given_connection_string_replaces_a_separate_one():
    lake = service("Db", "AzureBlobStorage", connectionString="AccountName=a", accountKey="b2xk")
    given = {"connectionString": "AccountName=b;AccountKey=${SECRET}"}
    assert target_of(lake, given).key == "YTti"


@pytest.mark.parametrize(
    ("written", "override", "reason"),
    [
        (database(), {"server": "test.test"}, "'connectionString' would be used"),
        (database(in_vault("a")), {"database": "test"}, "'connectionString' would be used"),
        (
            service("Db", "AzureBlobStorage", sasUri="https://prod.test/?sig=a"),
            {"connectionString": "AccountName=test"},
            "'sasUri' would be used",
        ),
        (database(), {"databse": "test"}, "no setting of AzurePostgreSql. Did you mean 'database'"),
        (database(), {"type": "Postgress"}, "no linked service of this type"),
    ],
)
def test_one_that_would_leave_the_written_store_in_use_is_refused(written, override, reason):
    with pytest.raises(DefinitionError, match=reason):
        environment_with(override).require_fit(Definitions(2, [written]), CATALOG)
    with pytest.raises(DefinitionError):
        target_of(written, override)
