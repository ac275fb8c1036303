from contextlib import ExitStack

import pytest

from runner.outbound.permissions import Permissions
from tests.runner.stores.support import open_store, service
from tests.support.file_stores import new_name


@pytest.fixture
def name():
    """Of a folder that is the test's own."""
    return new_name()


@pytest.fixture
def connect():
    """Opens a test server's store. A property that is given as None is left out."""
    with ExitStack() as stack:

        def opened(type_name, server, options=None, **changes):
            document = service(type_name, **server.properties | changes)
            trusting = {"permissions": Permissions(ca_file=getattr(server, "ca_file", None))}
            return stack.enter_context(open_store(document, **trusting | (options or {})))

        yield opened
