"""Making, choosing and removing branches."""

from factories.catalog import Catalog
from factories.database import writing
from factories.git.committing import drop_edits
from factories.git.drafts import BranchDraft, definitions_at
from factories.git.errors import GitError
from factories.git.models import Branch, Checkout, Repository
from factories.git.names import check_branch_name
from factories.git.notes import ensure_note
from factories.git.objects import Objects
from factories.git.remotes import Remote, fetch, record_heads
from factories.models import DraftRename, Factory


def repository_of(factory: Factory) -> Repository | None:
    if repository := Repository.objects.filter(factory=factory, is_connected=True).first():
        repository.factory = factory
    return repository


def collaboration_branch(repository: Repository) -> Branch:
    return repository.branches.get(name=repository.collaboration_branch)


def branch_of(repository: Repository, user_id: int) -> Branch:
    chosen = repository.branches.filter(checkout__user=user_id).first()
    return chosen or collaboration_branch(repository)


def branch_names(repository: Repository) -> list[str]:
    """Ours and the remote's, with the collaboration branch first."""
    names = {*repository.branches.values_list("name", flat=True), *repository.remote_heads}
    return sorted(names, key=lambda name: (name != repository.collaboration_branch, name.lower()))


def check_out(branch: Branch, user_id: int) -> None:
    with writing():
        Checkout.objects.update_or_create(
            repository=branch.repository, user_id=user_id, defaults={"branch": branch}
        )


def open_branch(repository: Repository, remote: Remote, name: str, catalog: Catalog) -> Branch:
    """One that only the remote has is fetched first."""
    if branch := repository.branches.filter(name=name).first():
        return branch
    record_heads(repository, fetch(repository, remote, name))
    if name not in repository.remote_heads:
        raise GitError(f"There is no branch named '{name}'.")
    return track(repository, name, catalog)


def track(repository: Repository, name: str, catalog: Catalog) -> Branch:
    """Begin to work on a branch that has been fetched."""
    with writing():
        repository.factory.lock()
        head = repository.remote_heads[name]
        ensure_note(Objects(repository), head, catalog)
        return repository.branches.get_or_create(name=name, defaults={"head": head})[0]


def create_branch(draft: BranchDraft, name: str, *, moves_work: bool = False) -> Branch:
    """From the draft's last commit.

    With `moves_work`, it takes all that is not pushed, and the draft's branch goes back to the
    remote's. That is the way out when the remote refuses a push to a protected branch.
    """
    with draft.changing():
        source, repository = draft.current(), draft.repository
        check_branch_name(name, branch_names(repository))
        branch = repository.branches.create(name=name, head=source.head)
        if moves_work:
            branch.edits, branch.secret_edits = source.edits, source.secret_edits
            branch.save()
            renames = DraftRename.objects.filter(factory=draft.factory, draft=source.draft_name)
            renames.update(draft=branch.draft_name)
            source.head = source.remote_head or source.head
            ensure_note(draft.objects, source.head, draft.catalog)
            drop_edits(source)
    return branch


def remove_branch(draft: BranchDraft) -> None:
    """From Headrace, and only if all its work is elsewhere. The remote's stays."""
    with draft.changing():
        branch, repository = draft.current(), draft.repository
        if branch.is_collaboration:
            raise GitError("The collaboration branch cannot be removed.")
        main = collaboration_branch(repository).head
        is_elsewhere = branch.head in draft.objects.ancestors(main, branch.remote_head)
        if branch.has_edits or not (is_elsewhere or _says_the_same(draft, main)):
            raise GitError(f"'{branch}' has work that is nowhere else. Push or merge it first.")
        drop_edits(branch)
        branch.delete()


def _says_the_same(draft: BranchDraft, commit: str) -> bool:
    """As after a pull request that was squashed."""
    heads = (draft.branch.head, commit)
    first, second = (list(definitions_at(draft.objects, sha, draft.catalog)) for sha in heads)
    return len({draft.objects.tree_of(sha) for sha in heads}) == 1 and first == second
