"""The emulators of record stores. A variable puts a real server in the place of each."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.needs import PROJECT, unavailable
from tests.support.servers import launch

HOST, TOOLS = launch.HOST, PROJECT / ".tools"
KEY = launch.Azurite.key


@contextmanager
def _started(installed, command, variables=None):
    """`command` is given a free port."""
    if not installed.exists():
        unavailable(str(launch.ProgramMissing(installed.name)))
    port = launch.free_port()
    with (
        tempfile.TemporaryDirectory(prefix="headrace-records-") as folder,
        launch._running(
            command(port), Path(folder), lambda: launch._knock(port), variables=variables
        ),
    ):
        yield port


@pytest.fixture(scope="session")
def table_account():
    """A connection string."""
    if real := os.environ.get("HEADRACE_TEST_TABLE_STORAGE"):
        yield real
        return
    program = TOOLS / "node_modules/.bin/azurite-table"
    options = ["--silent", "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
    with _started(
        program,
        lambda port: [str(program), "--tableHost", HOST, "--tablePort", str(port), *options],
        {"AZURITE_ACCOUNTS": f"tables:{KEY}"},
    ) as port:
        yield f"AccountName=tables;AccountKey={KEY};TableEndpoint=http://{HOST}:{port}/tables"


@pytest.fixture(scope="session")
def cosmos_account():
    """A connection string, with no database."""
    if real := os.environ.get("HEADRACE_TEST_COSMOS_DB"):
        yield real.rstrip(";")
        return
    program = TOOLS / "cosmos/node_modules/.bin/cosmosdb-server"
    with _started(program, lambda p: [str(program), "--host", HOST, "-p", str(p), "--no-ssl"]) as p:
        yield f"AccountEndpoint=http://{HOST}:{p}/;AccountKey={KEY}"


@pytest.fixture(scope="session")
def mongo_server():
    """A connection string."""
    if real := os.environ.get("HEADRACE_TEST_MONGODB"):
        yield real
        return
    program = TOOLS / "mongo/bin/secantusd-py"
    options = ["--host", HOST, "--storage-path", ":memory:"]
    with _started(
        program,
        lambda port: [sys.executable, str(program), "--port", str(port), *options],
        {"PYTHONPATH": str(TOOLS / "mongo")},
    ) as port:
        yield f"mongodb://{HOST}:{port}/"
