"""A bare repository on this server. Only its objects and refs are used: no config, and no hook."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from dulwich.file import FileLocked
from dulwich.object_store import DiskObjectStore, MissingObjectFinder
from dulwich.objects import ZERO_SHA, ObjectID, ShaFile
from dulwich.refs import DiskRefsContainer

from factories.git.errors import GitError
from factories.git.names import HEADS, ref_of
from factories.git.objects import object_id
from factories.git.remotes import Heads, MovedOn, heads_in
from runner.stores.base import FileAccess
from runner.stores.filesystem.confinement import Confinement
from studio.git.transports.wire import BAD_DATA


class FolderRemote:
    def __init__(self, path: Path) -> None:
        self._path = path

    def _check(self) -> None:
        path = self._path
        roots = Confinement(FileAccess(settings.HEADRACE_FILE_ROOTS, (settings.HEADRACE_HOME,)))
        if not roots.permits(path):
            raise GitError(
                f"{path} is, or leads, outside the folders that this server may use. The "
                "administrator lists them in HEADRACE_FILE_ROOTS."
            )
        is_bare = path.name.casefold() != ".git" and not (path / "index").exists()
        if not (is_bare and (path / "objects").is_dir() and (path / "refs").is_dir()):
            raise GitError(f"{path} is not a bare repository. `git init --bare` makes one.")
        for name in ("objects/info/alternates", "reftable", "shallow"):
            if os.path.lexists(path / name):
                raise GitError(f"{path} has {name}, which Headrace does not read.")
        for each in _all_in(path):
            if not roots.permits(each):
                raise GitError(f"{each} leads outside the folders that this server may use.")

    @contextmanager
    def _opened(self) -> Iterator[tuple[DiskObjectStore, DiskRefsContainer]]:
        try:
            self._check()
            with closing(DiskObjectStore(self._path / "objects")) as store:
                yield store, DiskRefsContainer(self._path)
        except FileLocked:
            raise GitError(f"Someone else is writing to {self._path}. Try again.") from None
        except BAD_DATA as error:
            cause = error.strerror if isinstance(error, OSError) else "It is damaged"
            raise GitError(f"{self._path} cannot be used: {cause}.") from None

    def fetch(
        self,
        wanted: Callable[[Heads], list[str]],
        held: list[str],
        receive: Callable[[Iterable[ShaFile]], None],
    ) -> Heads:
        with self._opened() as (store, refs):
            names = (each for each in refs.allkeys() if each.startswith(HEADS))
            heads = heads_in({each: ObjectID(refs.read_ref(each) or b"") for each in names})
            if wants := [object_id(each) for each in wanted(heads)]:
                haves = [sha for sha in map(object_id, held) if sha in store]
                receive(store[sha] for sha, _ in MissingObjectFinder(store, haves, wants))
        return heads

    def push(self, branch: str, old: str, new: str, objects: list[ShaFile]) -> None:
        ref, expected = ref_of(branch), object_id(old) or ZERO_SHA
        with self._opened() as (store, refs):
            # A ref that names another would be followed.
            if (refs.read_ref(ref) or ZERO_SHA) != expected:
                raise MovedOn(branch)
            store.add_objects([(each, None) for each in objects])
            if not refs.set_if_equals(ref, expected, object_id(new)):
                raise MovedOn(branch)


def _all_in(folder: Path) -> Iterator[Path]:
    """Each is given before it is entered. A link to a folder is refused, as it could loop."""
    for each in folder.iterdir():
        yield each
        if each.is_dir():
            if each.resolve() != folder.resolve() / each.name:
                raise GitError(f"{each} is a link, which Headrace does not follow.")
            yield from _all_in(each)
