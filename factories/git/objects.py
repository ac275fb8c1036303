"""Git's objects, kept in the database."""

import base64
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeVar

from dulwich.objects import Commit, ObjectID, ShaFile

from factories import clock
from factories.database import writing
from factories.git.errors import GitError
from factories.git.models import Repository, StoredObject
from factories.sealing import seal, unseal

T = TypeVar("T", bound=ShaFile)

LARGEST_OBJECT = 64 * 2**20
MOST_BYTES_FETCHED = 4 * 2**30
_IN_A_QUERY = 200
_BYTES_IN_A_BATCH = 8 * 2**20


@dataclass(frozen=True)
class Person:
    name: str
    email: str

    def __bytes__(self) -> bytes:
        name, email = (
            "".join(each for each in text if each.isprintable() and each not in "<>").strip()
            for text in (self.name, self.email)
        )
        return f"{name or 'Someone'} <{email}>".encode()


def object_id(sha: str) -> ObjectID:
    return ObjectID(sha.encode())


class Objects:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._rows = StoredObject.objects.filter(repository=repository)
        self._read: dict[str, ShaFile] = {}

    def get(self, sha: str, kind: type[T]) -> T:
        """Others get the same object, so copy it before changing it."""
        if sha not in self._read:
            self._read |= self.many([sha])
        if not isinstance(found := self._read[sha], kind):
            raise GitError(f"The repository is damaged: {sha} is no {kind.type_name.decode()}.")
        return found

    def many(self, shas: Iterable[str]) -> dict[str, ShaFile]:
        wanted, found = set(shas), {}
        for batch in _batches(wanted):
            rows = self._rows.filter(sha__in=batch).values_list("sha", "type_number", "sealed_data")
            for sha, type_number, sealed in rows:
                data = zlib.decompress(base64.b64decode(unseal(sealed)))
                found[sha] = ShaFile.from_raw_string(type_number, data)
        for sha in wanted - found.keys():
            raise GitError(f"The repository is damaged: the remote never sent the object {sha}.")
        return found

    def add(self, *objects: ShaFile) -> None:
        self._insert([self._row(each) for each in objects])

    def receive(self, objects: Iterable[ShaFile]) -> None:
        """In short transactions. Commits come last and together, so a crash leaves none broken."""
        batch: list[StoredObject] = []
        commits: list[StoredObject] = []
        total = stored = 0
        for each in objects:
            total += each.raw_length()
            if each.raw_length() > LARGEST_OBJECT or total > MOST_BYTES_FETCHED:
                raise GitError(
                    f"The repository has a file of over {LARGEST_OBJECT // 2**20} MB, or over "
                    f"{MOST_BYTES_FETCHED // 2**30} GB of history. Give the factory its own."
                )
            (commits if isinstance(each, Commit) else batch).append(self._row(each))
            if total - stored > _BYTES_IN_A_BATCH:
                self._insert(batch)
                batch, stored = [], total
        self._insert(batch + commits)

    def _row(self, each: ShaFile) -> StoredObject:
        return StoredObject(
            repository=self.repository,
            sha=each.id.decode(),
            type_number=each.type_num,
            parents=b" ".join(each.parents).decode() if isinstance(each, Commit) else "",
            sealed_data=seal(base64.b64encode(zlib.compress(each.as_raw_string())).decode()),
        )

    def _insert(self, rows: list[StoredObject]) -> None:
        new = {row.sha: row for row in rows}
        with writing():
            self.repository.factory.lock()
            for batch in _batches(list(new)):
                held = set(self._rows.filter(sha__in=batch).values_list("sha", flat=True))
                StoredObject.objects.bulk_create(new[sha] for sha in batch if sha not in held)
        if any(row.type_number == Commit.type_num for row in rows):
            vars(self).pop("parents", None)

    def commit(self, tree: str, parents: list[str], author: Person, message: str) -> str:
        commit = Commit()
        commit.tree, commit.parents = object_id(tree), [object_id(each) for each in parents]
        commit.author = commit.committer = bytes(author)
        commit.author_time = commit.commit_time = int(clock.now().timestamp())
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.replace("\r\n", "\n").replace("\0", "").strip().encode() + b"\n"
        self.add(commit)
        return commit.id.decode()

    def tree_of(self, commit: str) -> str:
        """Empty for no commit."""
        return self.get(commit, Commit).tree.decode() if commit else ""

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        """Of every commit that is held."""
        rows = self._rows.filter(type_number=Commit.type_num).values_list("sha", "parents")
        return {sha: parents.split() for sha, parents in rows}

    def ancestors(self, *heads: str) -> set[str]:
        """With the heads themselves, as far as they are held."""
        found: set[str] = set()
        waiting = list(heads)
        while waiting:
            if (sha := waiting.pop()) not in found and sha in self.parents:
                found.add(sha)
                waiting += self.parents[sha]
        return found

    def merge_bases(self, first: str, second: str) -> list[str]:
        shared = self.ancestors(first) & self.ancestors(second)
        return sorted(shared - {parent for sha in shared for parent in self.parents[sha]})


def _batches(shas: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(shas)
    while batch := list(islice(rest, _IN_A_QUERY)):
        yield batch
