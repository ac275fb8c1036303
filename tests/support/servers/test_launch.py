import psycopg
import pytest
from redis import Redis

from tests.support.servers.launch import ProgramMissing, find_program


def test_postgres_gives_separate_databases_and_asks_for_the_password(postgres):
    first, second = postgres.new_database(), postgres.new_database()
    first.run("CREATE TABLE only_here (n int)")
    assert second.run("SELECT to_regclass('only_here')") == [(None,)]
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(first.url.replace(first.password, "wrong"))


def test_redis_answers(redis):
    with Redis.from_url(redis) as client:
        assert client.ping()


def test_azurite_keeps_a_container(azurite):
    name = azurite.new_container()
    with azurite.client() as client:
        assert client.get_container_client(name).exists()


def test_a_missing_program_is_named_with_the_way_to_get_it():
    with pytest.raises(ProgramMissing, match=r"no-such-server.*install-test-servers"):
        find_program("no-such-server")
