"""Moving work between a branch and a person's own draft, as git is connected or disconnected."""

from factories.catalog import Catalog
from factories.changes import Change, changes_between, is_same
from factories.definitions.resources import Definitions
from factories.drafts.base import Write
from factories.drafts.personal import PersonalDraft
from factories.git.drafts import BranchDraft, definitions_at
from factories.git.errors import GitError
from factories.models import DraftChange, DraftRename, Factory
from factories.versions import published_definitions, revealed, store_revisions


def personal_draft(factory: Factory, user_id: int, catalog: Catalog) -> PersonalDraft:
    return PersonalDraft(factory, catalog, f"user/{user_id}")


def hand_over(draft: BranchDraft, personal: PersonalDraft) -> None:
    """Only what the branch itself changed, so that what was published since is not undone."""
    factory, catalog = draft.factory, draft.catalog
    forks = draft.objects.merge_bases(draft.branch.head, draft.repository.published_commit)
    base = Definitions(factory.version_of_adf, revealed(factory.folder_base).values())
    if forks and not draft.branch.is_collaboration:
        base = definitions_at(draft.objects, forks[0], catalog)
    rows = DraftChange.objects.filter(factory=factory, draft=personal.owner)
    begun, published = (
        set(rows.values_list("resource_key", flat=True)),
        published_definitions(factory),
    )
    for change in changes_between(base, draft.definitions(), {}):
        key = change.resource.key
        if key not in begun and not is_same(change.after, published.get(key)):
            before, after = (
                store_revisions(factory, [each], catalog)[key] if each else None
                for each in (change.before, change.after)
            )
            rows.create(
                factory=factory,
                draft=personal.owner,
                resource_key=key,
                base_id=before,
                revision_id=after,
            )
    for old, new in draft.renames().items():
        DraftRename.objects.get_or_create(
            factory=factory, draft=personal.owner, old_key=old, defaults={"new_key": new}
        )


def left_behind(draft: BranchDraft, user_id: int) -> list[Change]:
    """A person's changes from before the factory was connected, as changes to that branch."""
    personal = personal_draft(draft.factory, user_id, draft.catalog)
    rows = DraftChange.objects.filter(factory=draft.factory, draft=personal.owner)
    keys = set(rows.values_list("resource_key", flat=True))
    if not keys:
        return []
    old, new = (
        Definitions(draft.factory.version_of_adf, (r for r in each.definitions() if r.key in keys))
        for each in (draft, personal)
    )
    return changes_between(old, new, personal.renames())


def bring_along(draft: BranchDraft, user_id: int) -> list[Change]:
    """They become uncommitted changes, and leave the person's own draft."""
    with draft.changing():
        changes = left_behind(draft, user_id)
        touched = {r.key for each in changes for r in (each.before, each.after) if r}
        for each in draft.uncommitted():
            if touched & {r.key for r in (each.before, each.after) if r}:
                raise GitError(f"Commit the changes to '{each.resource.name}' first.")
        draft.apply([Write(each.after, each.before) for each in changes])
        personal_draft(draft.factory, user_id, draft.catalog).mark_published()
    return changes
