"""Putting a factory in a repository, and taking it out again."""

from dataclasses import dataclass, field, replace

from factories.catalog import Catalog
from factories.database import writing
from factories.drafts.base import Write
from factories.git.branches import branch_of, repository_of, track
from factories.git.committing import commit, mark_of
from factories.git.drafts import BranchDraft
from factories.git.errors import GitError
from factories.git.models import Checkout, Repository
from factories.git.names import check_branch_name, root_folder
from factories.git.notes import ensure_note
from factories.git.objects import Objects, Person
from factories.git.personal import hand_over, personal_draft
from factories.git.remotes import Remote, fetch, record_heads
from factories.git.trees import with_changes
from factories.models import Factory
from factories.sealing import seal, unseal
from factories.versions import published_definitions, published_ids

_BRANCHES_NAMED = 5


@dataclass(frozen=True)
class Address:
    url: str
    username: str = ""
    credential: str = field(default="", repr=False)
    host_key: str = ""


def address_of(repository: Repository) -> Address:
    sealed = repository.sealed_credential
    credential = unseal(sealed) if sealed else ""
    return Address(repository.url, repository.username, credential, repository.host_key)


def with_stored_credential(address: Address, repository: Repository) -> Address:
    """In place of an empty one. Else whoever may change the URL could have it sent to them."""
    if address.credential or not repository.sealed_credential:
        return address
    if address.url != repository.url:
        raise GitError("The URL has changed, so the stored credential is not sent. Type it again.")
    return replace(address, credential=address_of(repository).credential)


def _set_address(repository: Repository, address: Address) -> None:
    repository.url, repository.username = address.url, address.username
    repository.host_key = address.host_key
    repository.sealed_credential = seal(address.credential) if address.credential else ""


def connect(
    factory: Factory,
    address: Address,
    remote: Remote,
    *,
    branch: str,
    root: str,
    author: Person,
    catalog: Catalog,
) -> Repository:
    """It pushes nothing and publishes nothing."""
    if factory.folder:
        raise GitError("This factory is a folder that is being served. Use git in that folder.")
    check_branch_name(branch)
    root = root_folder(root)
    with writing():
        _require_unconnected(factory)
        place = {"factory": factory, "url": address.url, "root": root}
        repository = Repository.objects.filter(**place).first() or Repository.objects.create(
            **place
        )
    repository.factory, repository.collaboration_branch = factory, branch
    is_first_time = not repository.branches.exists()
    try:
        heads = fetch(repository, remote)
        with writing():
            _require_unconnected(factory)
            _set_address(repository, address)
            repository.is_connected = True
            repository.save()
            record_heads(repository, heads)
            if heads or not is_first_time:
                _require_collaboration_branch(repository, catalog)
            if is_first_time:
                _begin(repository, author, catalog)
            else:
                factory.set_folder_base(repository.base_when_left)
    except GitError:
        with writing():
            factory.lock()
            Repository.objects.filter(pk=repository.pk, branches=None).delete()
        raise
    return repository


def _require_unconnected(factory: Factory) -> None:
    factory.lock()
    if repository_of(factory):
        raise GitError("This factory is connected already. Disconnect it first.")


def _require_collaboration_branch(repository: Repository, catalog: Catalog) -> None:
    name, heads = repository.collaboration_branch, repository.remote_heads
    if name in heads:
        track(repository, name, catalog)
    elif not repository.branches.filter(name=name).exists():
        known = sorted(heads or repository.branches.values_list("name", flat=True))
        raise GitError(
            f"The repository has no branch '{name}'. It has {', '.join(known[:_BRANCHES_NAMED])}."
        )


def _begin(repository: Repository, author: Person, catalog: Catalog) -> None:
    """A root folder that holds no factory gets the published one, in one commit."""
    factory, objects = repository.factory, Objects(repository)
    name, published = repository.collaboration_branch, published_definitions(factory)
    message = f"Add the factory {factory}"
    is_empty = name not in repository.remote_heads
    if is_empty:
        head = objects.commit(with_changes(objects, "", {}), [], author, "Begin the repository")
        ensure_note(objects, head, catalog)
        repository.branches.create(name=name, head=head)
    draft = BranchDraft(repository.branches.get(name=name), catalog)
    held = draft.files.folder.definitions
    if held.adf_version != factory.adf_version:
        raise GitError(
            f"The repository is for ADF version {held.adf_version}, and this factory is version "
            f"{factory.adf_version}."
        )
    if list(published) and not list(held):
        with draft.changing():
            draft.apply([Write(each, None) for each in published])
        commit(draft, author, message, mark_of(draft))
    # What only the factory has stays published, as if it had come through the API.
    ids = published_ids(factory)
    factory.set_folder_base({key: ids[key] for key in ids if draft.definitions().get(key)})


def reconfigure(
    repository: Repository, address: Address, remote: Remote, *, branch: str, catalog: Catalog
) -> None:
    """Another credential or collaboration branch, or the same repository at a new address."""
    check_branch_name(branch)
    heads = fetch(repository, remote, branch)
    with writing():
        repository.factory.lock()
        repository.refresh_from_db()
        objects = Objects(repository)
        ours = objects.ancestors(*repository.branches.values_list("head", flat=True))
        is_other = heads and not ours & objects.ancestors(*heads.values())
        if address.url != repository.url and is_other:
            raise GitError("That is another repository. Disconnect from this one first.")
        _set_address(repository, address)
        repository.collaboration_branch = branch
        repository.save()
        record_heads(repository, heads)
        _require_collaboration_branch(repository, catalog)


def disconnect(repository: Repository, user_id: int, catalog: Catalog) -> None:
    """Each person's draft gets their branch's unpublished work. The credential is erased."""
    factory = repository.factory
    with writing():
        factory.lock()
        repository.refresh_from_db(fields=["is_connected", "published_commit"])
        if not repository.is_connected:
            return
        people = Checkout.objects.filter(repository=repository).values_list("user", flat=True)
        for each in {user_id, *people}:
            draft = BranchDraft(branch_of(repository, each), catalog)
            hand_over(draft, personal_draft(factory, each, catalog))
        repository.is_connected, repository.sealed_credential = False, ""
        repository.base_when_left = factory.folder_base
        repository.save(update_fields=["is_connected", "sealed_credential", "base_when_left"])
        factory.set_folder_base({})
