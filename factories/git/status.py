"""How a branch stands against the remote and the collaboration branch."""

from dataclasses import dataclass
from datetime import UTC, datetime

from dulwich.objects import Commit

from factories.git.branches import collaboration_branch
from factories.git.drafts import BranchDraft

_COMMITS_SHOWN = 15
_LAST_SECOND = 253402300799


@dataclass(frozen=True)
class Logged:
    sha: str
    subject: str
    author: str
    at: datetime
    is_pushed: bool
    is_published: bool


@dataclass(frozen=True)
class Status:
    """Counts of commits, as of the last fetch."""

    to_push: int
    to_pull: int
    ahead: int
    behind: int
    log: list[Logged]


def status_of(draft: BranchDraft) -> Status:
    branch, objects = draft.current(), draft.objects
    main = collaboration_branch(draft.repository)
    mine, remote = objects.ancestors(branch.head), objects.ancestors(branch.remote_head)
    shared = objects.ancestors(main.head, main.remote_head)
    pushed = objects.ancestors(*draft.repository.remote_heads.values())
    to_push = mine - (remote or pushed)
    log: list[Logged] = []
    waiting = {branch.head}
    while waiting and len(log) < _COMMITS_SHOWN:
        # Clocks differ and seconds tie, so a commit waits for its children.
        older = objects.ancestors(*(parent for sha in waiting for parent in objects.parents[sha]))
        sha = max(waiting - older, key=lambda each: (objects.get(each, Commit).commit_time, each))
        waiting = waiting - {sha} | set(objects.parents[sha]) & mine
        commit = objects.get(sha, Commit)
        log.append(
            Logged(
                sha,
                commit.message.decode(errors="replace").strip().partition("\n")[0][:200],
                commit.author.decode(errors="replace").partition(" <")[0],
                datetime.fromtimestamp(min(max(commit.commit_time, 0), _LAST_SECOND), UTC),
                sha not in to_push,
                sha == draft.repository.published_commit,
            )
        )
    return Status(len(to_push), len(remote - mine), len(mine - shared), len(shared - mine), log)
