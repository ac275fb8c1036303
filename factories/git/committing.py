"""Committing what was saved on a branch, or discarding it."""

import json

from django.utils.crypto import salted_hmac

from factories.git.drafts import BranchDraft
from factories.git.errors import GitError
from factories.git.models import Branch, Note
from factories.git.objects import Person
from factories.git.snapshots import snapshot
from factories.git.trees import PLAIN_FILE, Entry, entry_at, with_changes
from factories.models import DraftRename

LONGEST_MESSAGE = 10_000


def mark_of(draft: BranchDraft) -> str:
    """Stands for the uncommitted changes as they were shown."""
    branch = draft.current()
    state = json.dumps([branch.pk, branch.edits, branch.secret_edits])
    return salted_hmac("uncommitted", state, algorithm="sha256").hexdigest()


def _as_shown(draft: BranchDraft, mark: str) -> Branch:
    if mark != mark_of(draft):
        raise GitError("Someone has saved on this branch meanwhile. Look at the changes again.")
    return draft.current()


def commit(draft: BranchDraft, author: Person, message: str, mark: str) -> str:
    """Gives the commit. A change of secrets alone is an empty one, which a merge carries.

    On the collaboration branch it is none at all, as the remote may take no pushes there.
    """
    if not 0 < len(message.strip()) <= LONGEST_MESSAGE:
        raise GitError(f"A commit needs a message, of up to {LONGEST_MESSAGE:,} characters.")
    with draft.changing():
        branch, made = _as_shown(draft, mark), ""
        if not branch.has_edits:
            raise GitError("There are no changes to commit.")
        notes, secrets = Note.objects.filter(repository=draft.repository), draft.secrets()
        if branch.is_collaboration and not branch.edits:
            notes.filter(commit=branch.head).update(secrets=secrets)
        else:
            tree = _edited_tree(draft)
            made = draft.objects.commit(tree, [branch.head], author, message)
            # Two branches can make the very same commit within one second, with other secrets.
            while notes.filter(commit=made).exists():
                made = draft.objects.commit(tree, [made], author, message)
            renames = draft.uncommitted_renames() or None
            notes.create(repository=draft.repository, commit=made, secrets=secrets, renames=renames)
            branch.head = made
        drop_edits(branch)
    return made


def _edited_tree(draft: BranchDraft) -> str:
    tree, changes = draft.objects.tree_of(draft.branch.head), {}
    for path, sha in draft.branch.edits.items():
        held = entry_at(draft.objects, tree, path)
        changes[path] = Entry(held.mode if held else PLAIN_FILE, sha) if sha else None
    return with_changes(draft.objects, tree, changes)


def revert(draft: BranchDraft, resource_key: str, mark: str) -> None:
    """Back to the last commit: one resource or, with no key, everything."""
    with draft.changing():
        branch = _as_shown(draft, mark)
        if not resource_key:
            drop_edits(branch)
            return
        if resource_key in draft.uncommitted_renames().values():
            raise GitError("A rename changes others too. Rename it back, or discard all.")
        sides = (draft.files.keys(), snapshot(draft.objects, branch.head).keys())
        paths = {path for side in sides for path, key in side.items() if key == resource_key}
        branch.edits = {path: sha for path, sha in branch.edits.items() if path not in paths}
        branch.secret_edits.pop(resource_key, None)
        branch.save()


def drop_edits(branch: Branch) -> None:
    branch.edits, branch.secret_edits = {}, {}
    branch.save()
    DraftRename.objects.filter(factory=branch.repository.factory, draft=branch.draft_name).delete()
