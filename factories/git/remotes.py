"""Exchanging commits with a remote. No lock is held while it is being called."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from dulwich.objects import ObjectID, ShaFile, valid_hexsha
from dulwich.refs import Ref

from factories import clock
from factories.database import writing
from factories.git.errors import GitError
from factories.git.models import Repository
from factories.git.names import HEADS, is_branch_name
from factories.git.objects import Objects
from factories.git.trees import new_objects

Heads = dict[str, str]
"""Commits by branch name."""


class Remote(Protocol):
    """Both raise GitError, with no credential in it."""

    def fetch(
        self,
        wanted: Callable[[Heads], list[str]],
        held: list[str],
        receive: Callable[[Iterable[ShaFile]], None],
    ) -> Heads:
        """Hand over the wanted commits with all their objects, but for those of the held ones."""

    def push(self, branch: str, old: str, new: str, objects: list[ShaFile]) -> None:
        """Move the branch, if it is still at `old`. That is empty for a new branch."""


class MovedOn(GitError):
    def __init__(self, branch: str) -> None:
        super().__init__(
            f"The remote's '{branch}' has commits that are not here, so nothing was pushed. "
            "Pull first."
        )


def heads_in(refs: Mapping[Ref, ObjectID | None]) -> Heads:
    named = {
        ref.removeprefix(HEADS).decode(errors="surrogateescape"): sha
        for ref, sha in refs.items()
        if ref.startswith(HEADS) and sha and valid_hexsha(sha)
    }
    if any(len(sha) != 40 for sha in named.values()):
        raise GitError("The repository uses SHA-256. Headrace, like ADF, needs one with SHA-1.")
    return {name: sha.decode() for name, sha in named.items() if is_branch_name(name)}


def fetch(repository: Repository, remote: Remote, *also: str) -> Heads:
    """Only the branches that are worked on here, so ADF's `adf_publish` is left where it is."""
    objects = Objects(repository)
    local = dict(repository.branches.values_list("name", "head"))
    names = {*local, repository.collaboration_branch, *also}

    def wanted(heads: Heads) -> list[str]:
        return sorted({sha for name, sha in heads.items() if name in names} - set(objects.parents))

    known = {*repository.remote_heads.values(), *local.values()} & set(objects.parents)
    heads = remote.fetch(wanted, sorted(known), objects.receive)
    if wanted(heads):
        raise GitError("The remote did not send the commits that it listed.")
    return heads


def record_heads(repository: Repository, heads: Heads) -> None:
    repository.remote_heads, repository.fetched_at = heads, clock.now()
    with writing():
        repository.save(update_fields=["remote_heads", "fetched_at"])


def push(repository: Repository, remote: Remote, branch: str, commit: str) -> None:
    """After a fetch. It never overwrites a commit of the remote's."""
    objects, old = Objects(repository), repository.remote_heads.get(branch, "")
    history = objects.ancestors(commit)
    if old and old not in history:
        raise MovedOn(branch)
    if old == commit:
        return
    shas = history - objects.ancestors(*repository.remote_heads.values())
    for sha in list(shas):
        known = [objects.tree_of(parent) for parent in objects.parents[sha]]
        shas.update(new_objects(objects, objects.tree_of(sha), known))
    remote.push(branch, old, commit, list(objects.many(shas).values()))
    with writing():
        repository.factory.lock()
        repository.refresh_from_db(fields=["remote_heads"])
        record_heads(repository, repository.remote_heads | {branch: commit})
