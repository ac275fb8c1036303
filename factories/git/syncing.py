"""Pull, push, and the merges to and from the collaboration branch. Each says if it did anything."""

from factories.git import remotes
from factories.git.branches import collaboration_branch
from factories.git.drafts import BranchDraft
from factories.git.errors import GitError
from factories.git.merging import Choices, Conflicts, Side, merged
from factories.git.objects import Person
from factories.git.remotes import Remote
from factories.git.snapshots import snapshot
from factories.git.trees import differences, readable


def fetch(draft: BranchDraft, remote: Remote) -> None:
    remotes.record_heads(draft.repository, remotes.fetch(draft.repository, remote))
    draft.refresh()


def pull(draft: BranchDraft, remote: Remote, author: Person, choices: Choices) -> bool:
    fetch(draft, remote)
    return _take_fetched(draft, author, choices)


def push(draft: BranchDraft, remote: Remote) -> bool:
    fetch(draft, remote)
    branch = draft.current()
    is_new = branch.head != branch.remote_head
    remotes.push(draft.repository, remote, branch.name, branch.head)
    return is_new


def update(draft: BranchDraft, remote: Remote, author: Person, choices: Choices) -> bool:
    """Merge the collaboration branch into this one."""
    main = _pulled_collaboration_branch(draft, remote, author).current()
    return _take(draft, Side(main.name, main.head), author, choices)


def deliver(draft: BranchDraft, remote: Remote, author: Person, choices: Choices) -> bool:
    """Merge this branch into the collaboration branch, which moves only once the remote's has."""
    if draft.current().has_edits:
        raise GitError(f"'{draft.branch}' has changes that are not committed. Commit them first.")
    main = _pulled_collaboration_branch(draft, remote, author)
    theirs = Side(draft.current().name, draft.current().head)
    with main.changing():
        before, commit = main.current().head, _merged(main, theirs, author, choices)
    if commit == before:
        return False
    remotes.push(main.repository, remote, main.branch.name, commit)
    # A crash here leaves it one pull behind.
    return _take_fetched(main, author, Choices())


def _pulled_collaboration_branch(draft: BranchDraft, remote: Remote, author: Person) -> BranchDraft:
    if draft.branch.is_collaboration:
        raise GitError("This is the collaboration branch. Switch to the branch to be merged.")
    fetch(draft, remote)
    main = BranchDraft(collaboration_branch(draft.current().repository), draft.catalog)
    try:
        _take_fetched(main, author, Choices())
    except Conflicts:
        raise GitError(
            f"'{main.branch}' conflicts with the remote's. Switch to it, and pull."
        ) from None
    return main


def _take_fetched(draft: BranchDraft, author: Person, choices: Choices) -> bool:
    draft.refresh()
    branch = draft.current()
    theirs = Side(f"origin/{branch}", branch.remote_head)
    return bool(theirs.commit) and _take(draft, theirs, author, choices)


def _take(draft: BranchDraft, theirs: Side, author: Person, choices: Choices) -> bool:
    with draft.changing():
        branch = draft.current()
        before, branch.head = branch.head, _merged(draft, theirs, author, choices)
        branch.save(update_fields=["head"])
    return branch.head != before


def _merged(draft: BranchDraft, theirs: Side, author: Person, choices: Choices) -> str:
    """Uncommitted changes stay on top of it, so it is refused if it touches the same things."""
    branch, objects = draft.current(), draft.objects
    ours = Side(branch.name, branch.head)
    commit = merged(objects, ours, theirs, choices, author, draft.catalog)
    if branch.has_edits:
        edited = {change.resource.key for change in draft.uncommitted()}
        keys = snapshot(objects, branch.head).keys() | snapshot(objects, commit).keys()
        for path, *_ in differences(objects, objects.tree_of(branch.head), objects.tree_of(commit)):
            if path in branch.edits or keys.get(path) in edited:
                raise GitError(
                    f"{readable(path)} has changes on '{branch}' that are not committed, and "
                    f"'{theirs.name}' has changed it too. Commit or discard them first."
                )
    return commit
