import pytest

from runner.cancel import CancelToken
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local.files import open_storage
from runner.stores.local.sql import open_database


class Factory:
    """A factory's folder, with the warnings that its stand-ins have given."""

    def __init__(self, folder):
        self.folder = folder
        self.local = LocalFolders.under(folder)
        self.warnings = []

    def fixture(self, path, content):
        place = self.local.fixtures / path
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(content.encode() if isinstance(content, str) else content)
        return place

    def storage(self, name="acct"):
        return open_storage(name, self._context(None), self.local)

    def database(self, name="hr", dialect="tsql", cancel=None):
        return open_database(name, self._context(cancel), self.local, dialect)

    def _context(self, cancel):
        return StoreContext("Service", cancel or CancelToken(), warn=self.warnings.append)


@pytest.fixture
def factory(tmp_path):
    return Factory(tmp_path / "factory")
