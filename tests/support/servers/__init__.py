"""Real servers on loopback. This package is a pytest plugin; `launch` works without pytest."""

pytest_plugins = ["tests.support.servers.fixtures"]
