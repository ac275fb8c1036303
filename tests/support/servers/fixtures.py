"""Each server starts once, when a test first asks for it."""

import socket
from contextlib import ExitStack

import pytest

from tests.support.needs import unavailable
from tests.support.servers import launch


def _serve(launcher):
    with ExitStack() as stack:
        try:
            server = stack.enter_context(launcher())
        except launch.ProgramMissing as missing:
            unavailable(str(missing))
        yield server


@pytest.fixture(scope="session")
def postgres():
    """`postgres.new_database()` has `.url`, `.linked_service(name)` and `.run(sql)`."""
    yield from _serve(launch.running_postgres)


@pytest.fixture(scope="session")
def mariadb():
    """It has `.new_database()`, which gives a linked service's properties, and `.run(sql)`."""
    from tests.support.servers.mariadb import running_mariadb

    yield from _serve(running_mariadb)


@pytest.fixture(scope="session")
def redis():
    """Its URL."""
    yield from _serve(launch.running_redis)


@pytest.fixture(scope="session")
def azurite():
    """It has `.connection_string`, `.linked_service(name)`, `.new_container()` and `.client()`."""
    yield from _serve(launch.running_azurite)


@pytest.fixture
def closed_port():
    """A loopback port that refuses connections. It is held, so no other program can take it."""
    with socket.socket() as held:
        held.bind((launch.HOST, 0))
        yield held.getsockname()[1]
