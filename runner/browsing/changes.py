"""What a person does to a store's files by hand."""

from collections.abc import Callable, Iterator
from functools import partial
from uuid import uuid4

from runner.browsing.listing import entry_at
from runner.browsing.opening import is_on_the_web
from runner.browsing.texts import MOST_EDITED, REFUSED, read_text
from runner.errors import Failure
from runner.stores.base import Store
from runner.stores.files import Entry, FileStore
from runner.stores.local.fixtures import Fixtures
from runner.stores.opening import Connector

BLOCK_SIZE = 1 << 20
TAKEN = "FileExists"


def child_of(folder: str, name: str) -> str:
    if name.strip() in ("", ".", "..") or "/" in name or "\\" in name or not name.isprintable():
        raise Failure(REFUSED, f"{name!r} cannot be a name. It needs some text, and no slash.")
    return f"{folder}/{name}".lstrip("/")


class Changer:
    """In local mode, what a person adds becomes a fixture, so that a reset does not lose it."""

    def __init__(self, store: Store, connector: Connector) -> None:
        if not isinstance(store, FileStore) or is_on_the_web(store):
            raise Failure(REFUSED, "This linked service has no files that can be changed.")
        self._store = store
        local, stand_in = connector.local or connector.stand_ins, store.stand_in
        self._fixtures = Fixtures(local, stand_in, connector.cancel) if local and stand_in else None

    def is_taken(self, path: str) -> bool:
        return bool(self._store.stat(path) or (self._fixtures and self._fixtures.has(path)))

    def is_fixture(self, entry: Entry) -> bool:
        """Not once a run has written over the working copy's file."""
        return bool(self._fixtures and self._fixtures.is_source_of(entry))

    def create_folder(self, path: str) -> bool:
        """Whether it is there now. In Blob storage a folder begins with its first file."""
        if self._store.stat(path):
            raise Failure(TAKEN, f"'{path}' is there already.")
        if self._fixtures:
            return self._fixtures.create_folder(path)
        self._store.create_folder(path)
        return self._store.stat(path) is not None

    def upload(self, path: str, read: Callable[[int], bytes], size: int, *, replaces: bool) -> None:
        def check() -> None:
            if (entry := self._store.stat(path)) and entry.is_folder:
                raise Failure(REFUSED, f"'{path}' is a folder.")
            if not replaces and self.is_taken(path):
                raise Failure(TAKEN, f"'{path}' is there already.")

        check()
        (self._fixtures or self._store).stage(path, uuid4().hex).put(_whole(read, size), check)

    def save_text(self, path: str, typed: str, encoding: str, digest: str) -> None:
        """`digest` is that of the text which was opened."""
        read = partial(read_text, self._store, entry_at(self._store, path), encoding, MOST_EDITED)

        def check() -> None:
            if read().digest != digest:
                raise Failure(
                    REFUSED,
                    f"'{path}' has changed since you opened it, so your text was not saved. "
                    "Open it in another tab to compare the two.",
                )

        text = read()
        if text.why_not_editable:
            raise Failure(REFUSED, f"'{path}' was not saved. {text.why_not_editable}")
        data = text.edited(typed)
        target = self._fixtures if self._fixtures and self.is_fixture(text.entry) else self._store
        staged = target.stage(path, uuid4().hex)
        staged.attributes = self._store.attributes(path)
        staged.put([data], check)

    def delete(self, path: str) -> None:
        """A file, or a folder that is empty."""
        entry = entry_at(self._store, path)
        if not entry.is_folder:
            if self._fixtures and self.is_fixture(entry):
                self._fixtures.delete(path)
            self._store.delete(path)
        elif not path or next(iter(self._store.list(path, recursive=False)), None):
            raise Failure(REFUSED, f"'{path}' is not empty. Delete what is in it first.")
        else:
            if self._fixtures:
                self._fixtures.delete_folder(path)
            self._store.delete_folder(path)
            if self._store.stat(path):
                raise Failure(REFUSED, f"'{path}' stays: Headrace does not delete containers.")


def _whole(read: Callable[[int], bytes], size: int) -> Iterator[bytes]:
    left = size
    while left:
        try:
            block = read(min(left, BLOCK_SIZE))
        except OSError:
            block = b""
        if not block:
            message = f"The upload broke off at {size - left:,} of {size:,} bytes. None were kept."
            raise Failure(REFUSED, message)
        left -= len(block)
        yield block
